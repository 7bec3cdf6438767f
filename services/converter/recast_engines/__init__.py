"""Files in, files and warnings out.

In the caller's process, which never parses a user's bytes:
    engines                  runs a request: detects, then has `steps` convert and `delivery` name the files
    parts, pieces, bundle    for a bundle: the tree of its files, what each becomes, and the joined outputs
    presumption              detecting a lone source in the worker that converts it
    optional                 the outputs that may fail alone
    chains, plan             the hops that lead to each output, and the graph of steps that they share
    sliced_steps             a step that is done in slices, on many machines
    meter                    how far a conversion has come, by its steps and by the engines' `counting`
    notices                  the warnings that depend on what was asked
    isolation/workers        shares out the tasks; isolation/supervisor starts, watches and replaces a worker
In a sandboxed worker, one for detection and one for each engine:
    isolation/worker         the process itself; isolation/sandbox confines it
    task                     the contract: what an engine is given and how it answers
    slices                   its part for a step that can be done in slices
    detection/               what a file is, whatever its name; decryption
    families/                the engines that `recast.formats` names, one for each family of formats
    shared/                  what several engines use
"""

from typing import TYPE_CHECKING, Any

from recast_engines.interruptions import OutOfTime, Stopped, TooHeavy
from recast_engines.isolation.lanes import lane_count

if TYPE_CHECKING:
    from recast_engines.engines import Conversion, Engines, Refused, Source
    from recast_engines.meter import Meter

__all__ = [
    "Conversion",
    "Engines",
    "Meter",
    "OutOfTime",
    "Refused",
    "Source",
    "Stopped",
    "TooHeavy",
    "lane_count",
]


def __getattr__(name: str) -> Any:
    # Workers import this package too, and start sooner without pydantic and structlog.
    if name not in __all__:
        raise AttributeError(name)
    from recast_engines import engines

    return getattr(engines, name)
