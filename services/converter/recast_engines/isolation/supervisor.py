"""Keep one worker going: give it tasks, hold it to its time and memory, and replace it when in doubt."""

import math
import os
import shutil
import signal
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from recast.errors import ErrorCode, RecastError, RequestError
from recast.messages.limits import Limits
from recast_engines.families import (
    LIST_PROCESSES,
    PROGRAMS,
    RUN_SCRIPTS,
    SILENT_WHEN_SHORT_OF_DISK,
    UNHARMED_BY_DAMAGE,
)
from recast_engines.interruptions import OutOfTime, StepNeeded, Stopped, TooHeavy, Unconfirmed
from recast_engines.isolation import disk, exchange, programs, traces
from recast_engines.isolation.assignments import Answer, Assignment, Constraints
from recast_engines.isolation.commands import Command
from recast_engines.isolation.folders import Folders, empty
from recast_engines.isolation.memory import Usage, sum_of
from recast_engines.isolation.process import Died, WorkerProcess
from recast_engines.meter import Gauge
from recast_engines.slices import Offered
from recast_engines.task import MEGA, limit_exceeded

TICK_SECONDS = 0.05
START_SECONDS = 120
TIDY_SECONDS = 10
# The time budget is `base_seconds`, plus this much a megabyte, plus a multiple of the engine's forecast.
SECONDS_PER_MEGABYTE = 5
FORECAST_MARGIN = 10
# Engines leak, so a worker is replaced after this many tasks.
TASKS_PER_WORKER = 500
# Verdicts that no lack of space could have caused.
SURE_CODES = (ErrorCode.PASSWORD_REQUIRED, ErrorCode.WRONG_PASSWORD, ErrorCode.LIMIT_EXCEEDED)
MORE_TIME = "raise `baseSeconds` in recast:limits if it needs longer"


class Crashed(Exception):
    """The worker ended with no verdict on the file. `verdict` stands if a new worker does the same."""

    def __init__(self, verdict: RecastError) -> None:
        self.verdict = verdict


class Supervisor:
    def __init__(
        self,
        module: str,
        folders: Folders,
        limits: Limits,
        environment: Mapping[str, str],
        log_output: bool,
        command: Command | None = None,
    ) -> None:
        """`command` is the stack's own converter that the module is to run."""
        self.closing = False
        self._command = command
        self._log_output = log_output
        self._module = module
        self._name = module.rpartition(".")[2]
        self._folders = folders
        self._limits = limits
        self._environment = environment
        self._worker: WorkerProcess | None = None
        self._successor: WorkerProcess | None = None  # started while a spent worker finishes its task
        self._spent = False
        self._keep_warm = False
        self._ready = False
        self._tasks = 0
        self._least_free = math.inf  # megabytes of disk, during the current task

    def start(self, *, warm: bool = False) -> WorkerProcess:
        """Start the worker unless it is running. Once asked to be warm, it is replaced ahead of need."""
        if self.closing:
            raise Stopped("The engines are closed.")
        self._keep_warm |= warm
        if self._worker is None:
            self._worker, self._successor = self._successor or self._new_worker(warm), None
            self._ready, self._spent, self._tasks = False, False, 0
        return self._worker

    def _new_worker(self, warm: bool) -> WorkerProcess:
        user = self._folders.lone_user() if self._name in RUN_SCRIPTS else self._folders.user
        environment, readable = self._command.for_worker() if self._command else (dict(self._environment), [])
        if (program := PROGRAMS.get(self._name)) and (path := programs.find(program)):
            environment[program.setting] = str(path)
            readable.append(str(programs.files_of(program, path)))
        arguments = {
            "module": self._module,
            "user": user,
            "list_processes": self._name in LIST_PROCESSES,
            "readable": readable,
            "warm": warm,
            "limits": vars(self._limits),
        }
        return WorkerProcess(self._folders.for_worker(user), environment, arguments)

    def stop(self) -> None:
        self._end_worker()
        self.stop_successor()

    def stop_successor(self) -> None:
        successor, self._successor = self._successor, None
        _end(successor)

    def _end_worker(self) -> int | None:
        worker, self._worker = self._worker, None
        return _end(worker)

    def usage(self) -> Usage:
        running = [worker.usage(bool(self._command)) for worker in (self._worker, self._successor) if worker]
        return sum_of(running) if running else Usage()

    def run(self, assignment: Assignment, constraints: Constraints) -> Answer:
        try:
            with suppress(Crashed):  # earlier files may have worn the worker out
                return self._try(assignment, constraints)
            if not all(path.stat().st_size for _, path in assignment.slices):  # it has released some
                _release(assignment.slices)
                assignment = assignment._replace(slices=())
            return self._try(assignment, constraints)
        except Crashed as crash:
            raise crash.verdict from None
        finally:
            _release(assignment.slices)

    def _try(self, assignment: Assignment, constraints: Constraints) -> Answer:
        try:
            return self._assign(self._ready_worker(constraints), assignment, constraints)
        finally:
            if self._spent:  # whatever it answered, it may no longer be ours
                self.replace()

    def _assign(self, worker: WorkerProcess, assignment: Assignment, constraints: Constraints) -> Answer:
        self._ready = False
        self._tasks += 1
        self._least_free = math.inf
        reply: dict[str, Any] = {}
        try:
            with constraints.meter.gauge() as gauge:
                reply = self._await_reply(worker, assignment, constraints, gauge)
            self._least_free = min(self._least_free, float(reply.get("free", math.inf)))
            doubted = self._name in SILENT_WHEN_SHORT_OF_DISK and "done" in reply
            needed = disk.NEARLY_FULL_MEGABYTES if doubted else disk.FULL_MEGABYTES
            if "crashed" in reply or self._least_free < needed:
                raise Died
            result = exchange.read_reply(worker, reply, assignment, self._folders)
            for name in "in", "out":
                empty(f"{worker.folder}/{name}")
        except (Died, OSError, ValueError, LookupError, TypeError) as error:
            raise self._failure(worker, constraints, reply, error) from None
        except BaseException as error:
            self._log("engine killed", self._output(worker, constraints), trace=traces.trace(error))
            self.replace()
            raise
        if isinstance(result, StepNeeded | Offered | Unconfirmed):
            raise result
        if isinstance(result, Answer):
            if (output := self._output(worker, constraints)) and self._command:
                _record("info", "converter succeeded", converter=self._command.name, output=output)
            if self._tasks >= TASKS_PER_WORKER:
                self.replace()
            return result
        code = result.code if isinstance(result, RequestError) else None
        trace = traces.checked(reply.get("trace"))
        output, shortage = self._output(worker, constraints), _shortage(self._least_free)
        self._log("engine refused the file", output, code=code or "heavy", trace=trace, **shortage)
        if code and code not in SURE_CODES and shortage:
            self._end_worker()
            raise disk.disk_full(self._folders.parent)
        harmed = code == ErrorCode.CORRUPT_INPUT and self._name not in UNHARMED_BY_DAMAGE
        if harmed or code == ErrorCode.CONVERSION_FAILED:
            self.replace()
        raise result

    def _failure(
        self, worker: WorkerProcess, constraints: Constraints, reply: dict[str, Any], error: Exception
    ) -> Exception:
        """End a worker that gave no usable answer, and work out why it did not."""
        output = self._output(worker, constraints)
        free = min(self._least_free, disk.free_megabytes(worker.folder))
        status = self._end_worker()
        trace = traces.checked(reply.get("trace"))
        # A worker that still ran was killed by us, so its status says nothing.
        status = status if isinstance(error, Died) and not reply else None
        self._log(
            "engine failed", output, trace=trace or traces.trace(error), **_ending(status), **_shortage(free)
        )
        statuses = {status, *(cause.get("returncode") for cause in trace)}
        if -signal.SIGXFSZ in statuses:
            limit = self._limits.output_megabytes
            return limit_exceeded("output_megabytes", limit + 1, limit)
        if _shortage(free) or disk.says_no_space(error):
            return disk.disk_full(self._folders.parent)
        if -signal.SIGKILL in statuses:  # the kernel's way of finding memory
            if constraints.refuse_heavy:
                return TooHeavy("The engine ran out of memory.")
            if constraints.memory:
                return Crashed(constraints.memory.exhausted())
        self.replace()
        message = "The file could not be converted; check that it opens, and save it again."
        if self._command:
            ending = "signal 9" if -signal.SIGKILL in statuses else "no verdict"
            message = f"The converter {self._command.name} ended with {ending}."
        return Crashed(RequestError(ErrorCode.CONVERSION_FAILED, message))

    def _ready_worker(self, constraints: Constraints) -> WorkerProcess:
        """What goes wrong between tasks is not the next file's fault, so that gets a new worker."""
        self._raise_if_interrupted(constraints)
        for _ in range(2):
            worker, said = self.start(), dict[str, Any]()
            give_up = time.monotonic() + (TIDY_SECONDS if self._tasks else START_SECONDS)
            with suppress(Died):
                while not self._ready and time.monotonic() < give_up:
                    self._raise_if_interrupted(constraints)
                    said = worker.receive(TICK_SECONDS) or said
                    self._ready = "ready" in said
                    if self._ready and not self._tasks:
                        _record("info", "engine ready", engine=self._name, sandbox=said["ready"])
            if self._ready and worker.alive():
                return worker
            output, free = self._output(worker, constraints), disk.free_megabytes(worker.folder)
            trace, status = traces.checked(said.get("trace")), self._end_worker()
            self._log(
                "engine did not become ready",
                output,
                trace=trace,
                **_ending(None if said else status),
                **_shortage(free),
            )
        if _shortage(free):
            raise disk.disk_full(self._folders.parent)
        message = f"The {self._name} engine or its sandbox could not start; `recast doctor` says why."
        raise RequestError(ErrorCode.UNAVAILABLE, message)

    def _await_reply(
        self, worker: WorkerProcess, assignment: Assignment, constraints: Constraints, gauge: Gauge
    ) -> dict[str, Any]:
        told = replace(constraints, password=None) if self._command else constraints
        exchange.hand_over(worker, assignment, told)
        paths = [file.path for file in assignment.inputs] + [path for _, path in assignment.slices]
        megabytes = sum(path.stat().st_size for path in paths) / MEGA
        stopwatch = worker.stopwatch()
        budget = self._limits.base_seconds + megabytes * SECONDS_PER_MEGABYTE
        forecast = 0.0
        while True:
            message = worker.receive(TICK_SECONDS)
            if message and not message.keys() & {"expect", "spent", "released", "progress"}:
                return message | {"forecast": forecast}
            self._raise_if_interrupted(constraints)
            if not message:
                self._measure(worker, constraints)
            elif "progress" in message:
                gauge.reading = exchange.read_progress(message["progress"])
                self._measure(worker, constraints)
            elif "released" in message:
                _release([assignment.slices[message["released"]]])
            elif "spent" in message and not self._spent:
                self._spent = True
                self._successor = self._new_worker(warm=True)
            elif "expect" in message:
                forecast += float(message["expect"])
                budget += float(message["expect"]) * FORECAST_MARGIN
            if stopwatch.seconds() > budget:
                raise self._timeout(budget)

    def _timeout(self, budget: float) -> RequestError:
        what, advice = "conversion", f"check that the file opens, and {MORE_TIME}"
        if self._command:
            what, advice = f"converter {self._command.name}", MORE_TIME
        elif self._spent:
            advice = f"look for a script that never ends, set `scripts` to false, or {MORE_TIME}"
        return RequestError(ErrorCode.TIMEOUT, f"The {what} was stopped after {budget:,.0f} s; {advice}.")

    def _measure(self, worker: WorkerProcess, constraints: Constraints) -> None:
        self._least_free = min(self._least_free, disk.free_megabytes(worker.folder))
        if (megabytes := worker.usage(bool(self._command)).resident) > self._limits.memory_megabytes:
            raise limit_exceeded("memory_megabytes", megabytes, self._limits.memory_megabytes)
        if constraints.memory:
            constraints.memory.check()

    def _raise_if_interrupted(self, constraints: Constraints) -> None:
        if self.closing or constraints.abandoned.is_set() or (constraints.stop and constraints.stop.is_set()):
            raise Stopped("The conversion was stopped.")
        if time.monotonic() > constraints.deadline:
            raise OutOfTime("The conversion did not finish before its deadline.")

    def replace(self) -> None:
        self._end_worker()
        self._spent = False
        if (self._keep_warm or self._successor) and not self.closing:
            self.start(warm=self._keep_warm)

    def _output(self, worker: WorkerProcess, constraints: Constraints) -> str:
        """What the worker and its children printed, if the caller may see it."""
        output = worker.take_log() if self._log_output else ""
        return output.replace(constraints.password, "[password]") if constraints.password else output

    def _log(self, event: str, output: str, **details: Any) -> None:
        details |= {"converter": self._command.name} if self._command else {}
        _record("warning", event, engine=self._name, **details, **({"output": output} if output else {}))


def _release(slices: Iterable[tuple[str, Path]]) -> None:
    """Emptied and not deleted, since each has several links."""
    for _, path in slices:
        os.truncate(path, 0)


def _record(level: str, event: str, **details: Any) -> None:
    """A program that wants a log has imported structlog. The others are spared the time that this takes."""
    if structlog := sys.modules.get("structlog"):
        getattr(structlog.get_logger(), level)(event, **details)


def _end(worker: WorkerProcess | None) -> int | None:
    if worker is None:
        return None
    status = worker.kill()
    shutil.rmtree(worker.folder, ignore_errors=True)
    return status


def _shortage(free: float) -> dict[str, float]:
    return {"free_disk_megabytes": round(free, 1)} if free < disk.NEARLY_FULL_MEGABYTES else {}


def _ending(status: int | None) -> dict[str, int]:
    if status is None:
        return {}
    return {"signal": -status} if status < 0 else {"exit_code": status}
