"""The gateway's endpoints. IAM lets only the tenant's own Pub/Sub, Tasks and workflow call them."""

import asyncio
import base64
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated

from fastapi import FastAPI, Header, Response
from fastapi.responses import JSONResponse
from structlog.contextvars import bind_contextvars

from recast.gcp.session import CONNECTIONS
from recast.ledger.lines import Ticket
from recast.ledger.records import Job, Tombstone
from recast.messages.waves import WaveAnswer, WaveQuestion
from recast.messages.work import Ending, Ref, StartedJob
from recast_gateway.actions import customer_erasure
from recast_gateway.actions.erase import Sweep, sweep
from recast_gateway.capacity import shares
from recast_gateway.core import indexing
from recast_gateway.core.context import Gateway
from recast_gateway.core.push import Message, Push
from recast_gateway.core.queues import TICKET_HEADER, Tending
from recast_gateway.running.dispatch import Busy, Move, dispatch
from recast_gateway.running.waves import next_move
from recast_gateway.settling.folder_deletion import DeletionStep, delete_converted
from recast_gateway.settling.settle import settle_execution
from recast_gateway.taking_in.inboxes import take_notification
from recast_gateway.taking_in.intake import intake
from recast_gateway.taking_in.turns import NoTurn, Turns
from recast_service.app import new_app, refusal

INTAKES_AT_ONCE = CONNECTIONS // 4  # about fills one CPU, and leaves threads for settle and dispatch
INTAKE_PATIENCE_SECONDS = 300  # half of the ack deadline


def create_app(gateway: Gateway) -> FastAPI:
    app = new_app()
    turns = Turns(INTAKES_AT_ONCE, patience=INTAKE_PATIENCE_SECONDS)

    async def widen_thread_pool() -> None:
        # Google's clients block, and the default pool has five threads on one CPU.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(CONNECTIONS))

    app.router.on_startup.append(widen_thread_pool)
    app.router.on_startup.append(partial(indexing.at_start, gateway))

    async def in_turn(take: Callable[[Gateway, Message], None], push: Push) -> Response:
        bind_contextvars(message_id=push.message.id)
        try:
            async with turns.take():
                await asyncio.to_thread(take, gateway, push.message)
        except NoTurn:
            return refusal(429, "intake is behind")  # a refusal also slows the subscription down
        return Response(status_code=204)

    @app.post("/intake")
    async def take_in(push: Push) -> Response:
        return await in_turn(intake, push)

    @app.post("/inbox")
    async def take_new_file(push: Push) -> Response:
        return await in_turn(take_notification, push)

    @app.post("/dispatch")
    async def start_and_watch(
        ref: Ref,
        due: bool = False,
        moved_to: Move | None = None,
        ticket: Annotated[str | None, Header(alias=TICKET_HEADER)] = None,
    ) -> Response:
        bind_contextvars(request_key=ref.key)
        if due:
            await asyncio.to_thread(shares.line_up, gateway, ref)
            return Response(status_code=204)
        try:
            await dispatch(gateway, ref, moved_to)
        except Busy:
            return refusal(429, "no converter is free")  # a 429 also slows the queue down
        if ticket:
            await asyncio.to_thread(shares.leave, gateway, Ticket.parse(ticket))
        return Response(status_code=204)

    @app.post("/tend", status_code=204)
    async def tend_line(order: Tending) -> None:
        await asyncio.to_thread(shares.tend, gateway, order.line)

    @app.post("/job", status_code=204)
    async def record_job(job: StartedJob) -> None:
        bind_contextvars(request_key=job.ref.key)
        record = Job(name=job.name, began=job.began)
        await asyncio.to_thread(gateway.ledger.add_job, job.ref, record, job.wave)

    @app.post("/wave")
    async def plan_wave(question: WaveQuestion) -> WaveAnswer:
        bind_contextvars(request_key=question.work.ref.key, execution_id=question.work.execution_id)
        return await asyncio.to_thread(next_move, gateway, question)

    @app.post("/settle")
    async def settle(ending: Ending) -> Response:
        """Answers with the body of the publish call that the workflow makes next."""
        bind_contextvars(request_key=ending.work.ref.key, execution_id=ending.work.execution_id)
        outcome = await asyncio.to_thread(settle_execution, gateway, ending)
        if isinstance(outcome, Tombstone):
            return refusal(410, "erased")
        data = base64.b64encode(outcome.result.model_dump_json().encode()).decode()
        return JSONResponse({"messages": [{"data": data, "attributes": outcome.result.attributes()}]})

    @app.post("/sweep", status_code=204)
    async def sweep_again(order: Sweep) -> None:
        bind_contextvars(request_key=order.key)
        await asyncio.to_thread(sweep, gateway, order)

    @app.post("/delete", status_code=204)
    async def delete_sources(step: DeletionStep) -> None:
        bind_contextvars(request_key=step.ref.key)
        await asyncio.to_thread(delete_converted, gateway, step)

    @app.post(customer_erasure.PATH, status_code=204)
    async def erase_more(order: customer_erasure.Order) -> None:
        bind_contextvars(message_id=order.message_id)
        await asyncio.to_thread(customer_erasure.carry_on, gateway, order)

    @app.post(indexing.PATH, status_code=204)
    async def index_more(order: indexing.Check) -> None:
        await asyncio.to_thread(indexing.check, gateway, order)

    return app
