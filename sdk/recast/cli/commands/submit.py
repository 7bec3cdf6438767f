"""`recast submit`: send files through the pipeline."""

from __future__ import annotations

import json
import shlex
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from recast.cli.connecting import connect, table_of
from recast.cli.folders import (
    NO_FILES,
    check_merge,
    check_not_its_own_input,
    check_sources,
    make_folder,
    read_assets,
)
from recast.cli.options import (
    AssetsFolder,
    DryRun,
    Env,
    ForCustomer,
    InBatch,
    Include,
    Json,
    Merge,
    NotBefore,
    Origin,
    Password,
    Set,
    Tenant,
    To,
    Wait,
    WithLabels,
    formats_to_make,
    parse_outputs,
    parse_pairs,
    parse_time,
)
from recast.cli.printing import bundle_of, print_result, printable
from recast.errors import RecastError, RequestError

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from recast.client.bucket_sources import AnySource
    from recast.client.pipeline import Pipeline
    from recast.client.sending import Options
    from recast.client.submission import Submission
    from recast.files.assets import Assets
    from recast.messages.request import Request


def submit(
    sources: Annotated[
        list[str], typer.Argument(metavar="FILE|DIR|gs://...", help="Files, folders, objects or prefixes/.")
    ],
    to: To = None,
    settings: Set = None,
    merge: Merge = None,
    wait: Wait = False,
    out: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="DIR", file_okay=False, help="Wait, and download here."),
    ] = None,
    id: Annotated[
        str | None, typer.Option(help="Of one file's or bundle's request. Made up if not given.")
    ] = None,
    bulk: Annotated[bool, typer.Option("--bulk", help="Use the bulk queue.")] = False,
    include: Include = None,
    assets_folder: AssetsFolder = None,
    destination: Annotated[
        str | None, typer.Option(metavar="gs://...", help="Store the outputs under this prefix.")
    ] = None,
    batch: InBatch = None,
    customer: ForCustomer = None,
    label: WithLabels = None,
    origin: Origin = None,
    not_before: NotBefore = None,
    via: Annotated[str | None, typer.Option(metavar="REMOTE", help="Use this remote converter.")] = None,
    dry_run: DryRun = False,
    password: Password = None,
    env: Env = None,
    tenant: Tenant = None,
    as_json: Json = False,
) -> None:
    """Send files through the pipeline. With many, a rerun does only what is missing.

    Example: recast submit invoice.docx --to pdf --wait -o out

    Example: recast submit scans --include '*.jpg' --to webp --bulk -o out

    Example: recast submit letter.docx gs://uploads/scans/ --merge claim.pdf -o out
    """
    from recast.cli.progress import GOOD, INTAKE_SECONDS, report
    from recast.cli.underway import Underway
    from recast.client.bucket_sources import find, is_many, parsed, with_slash
    from recast.client.sending import draft, send
    from recast.client.sending_bundle import as_bundle, bundle_for, members_of, send_bundle
    from recast.files.finding import Finder
    from recast.gcp.parallel import side_by_side
    from recast.messages.output import checked_against

    to, recipes = formats_to_make(to, merge), table_of(env)
    with checked_against(None if via else recipes):  # a remote has its own formats
        outputs = parse_outputs(to, settings)
    options: Options = {
        "priority": "bulk" if bulk else "interactive",
        "not_before": None if not_before is None else parse_time(not_before, "--not-before"),
        "labels": parse_pairs(label, "--label"),
        "batch": batch,
        "customer": customer,
        "origin": origin,
        "destination": destination,
        "via": via,
        "password": password,
    }
    try:
        unsent = draft(outputs, options if id is None else {**options, "id": id}, recipes)
        if merge is not None:
            check_merge(merge, assets_folder)
            unsent = as_bundle(unsent, merge)
        for source in sources:
            if source.startswith("gs://"):
                parsed(source)
    except RequestError as error:
        raise typer.BadParameter(printable(error.message)) from None
    check_sources(sources, include, out)
    targets = [output.format for output in unsent.outputs]
    assets = read_assets(assets_folder, sources, targets, out)
    wait = wait or out is not None

    with connect(env, tenant) as client:
        sources = side_by_side(partial(with_slash, client.pipeline.objects), sources)
        if merge is not None:
            members = members_of(client.pipeline, unsent, sources, include or (), out)
            locations = [member.source.location for member in members]
            if out:
                check_not_its_own_input(
                    unsent.file_name, Finder(targets, include or ()), sources, locations, out
                )
            bundle = partial(bundle_for, client.pipeline, unsent, members, id)
            if dry_run:
                _show_bundle(bundle().request, locations, as_json)
                return
            _send_one(lambda: send_bundle(client.pipeline, bundle()), id or merge, wait, out, as_json)
        many = len(sources) > 1 or is_many(sources[0]) or bool(include)
        if many and id is not None:
            raise typer.BadParameter("it names one file's request; for many, use --batch", param_hint="--id")
        found = partial(
            find, client.pipeline.objects, unsent, sources, include or (), out, assets is not None
        )
        if dry_run:
            raise typer.Exit(_show(client.pipeline, unsent, found(), assets, many, id, as_json))
        if not many:
            sending = partial(send, client.pipeline, unsent, sources[0], id, assets)
            _send_one(sending, id or sources[0], wait, out, as_json)
        if out:
            make_folder(out)
        underway = Underway(quiet=not wait)
        sent = client.submit_many(
            sources, outputs, include=include or (), exclude=out, assets=assets_folder, **options
        )
        results = client.wait_many(
            underway.sent(sent),
            None if wait else INTAKE_SECONDS,
            download_to=out,
            until_accepted=not wait,
        )
        try:
            seen = report(
                underway.answered(results), lambda: sum(1 for _ in found()), GOOD, as_json, underway
            )
        except KeyboardInterrupt:
            typer.echo("recast: What was sent carries on; run the same command again for the rest.", err=True)
            raise typer.Exit(130) from None
    if not seen:
        raise RecastError(NO_FILES)
    raise typer.Exit(any(status not in GOOD for status in seen))


def _send_one(
    send: Callable[[], Submission], name: str, wait: bool, out: Path | None, as_json: bool
) -> NoReturn:
    from recast.cli.progress import GOOD, INTAKE_SECONDS
    from recast.cli.underway import Underway
    from recast.client.sending_many import not_sent
    from recast.gcp.cloud import PLATFORM_ERRORS

    if out:
        make_folder(out)
    try:
        submission = send()
    except RequestError as error:
        print_result(not_sent(name, error), as_json)
        raise typer.Exit(1) from None
    try:
        underway = Underway(quiet=not wait)
        with underway.watching(name, submission.progress), underway.drawn():
            result = submission.wait(None) if wait else submission.accepted(INTAKE_SECONDS)
        result = result.downloaded(out, reuse=True) if out else result
    except (KeyboardInterrupt, OSError, *PLATFORM_ERRORS):
        said = f"recast: The request was sent; see `recast status {shlex.quote(submission.id)}`."
        typer.echo(printable(said), err=True)
        raise
    print_result(result, as_json)
    raise typer.Exit(result.status not in GOOD)


def _show_bundle(request: Request, locations: Sequence[object], as_json: bool) -> None:
    sources = list(map(str, locations))
    if as_json:
        fields = request.model_dump(mode="json", exclude_defaults=True, exclude={"password"})
        print(json.dumps(fields | {"sources": sources}))
    else:
        print("\n".join(printable(f"{number}. {source}") for number, source in enumerate(sources, 1)))
    typer.echo(f"One {bundle_of(len(sources))} to submit. Nothing was sent.", err=True)


def _show(
    pipeline: Pipeline,
    unsent: Request,
    sources: Iterable[AnySource],
    assets: Assets | None,
    many: bool,
    id: str | None,
    as_json: bool,
) -> bool:
    """Returns whether any could not be sent."""
    from recast.client.sending_many import not_sent, request_for
    from recast.files.assets import with_assets

    count = problems = 0
    for source in sources:
        try:
            with with_assets(source, assets) as sent:
                request = request_for(pipeline, unsent, sent)
        except RequestError as error:
            print_result(not_sent(source.name, error), as_json)
            problems += 1
            continue
        count += 1
        if as_json:
            fields = request.model_dump(mode="json", exclude_defaults=True, exclude={"password"})
            print(json.dumps(fields | {"id": request.id if many else id, "source": str(source.location)}))
        else:
            formats = ", ".join(output.format for output in request.outputs)
            where = f" in {request.destination}" if request.destination else ""
            print(printable(f"{source.name} -> {formats}{where}"))
    if not count + problems:
        raise RecastError(NO_FILES)
    typer.echo(f"{count:,} to submit. Nothing was sent.", err=True)
    return problems > 0
