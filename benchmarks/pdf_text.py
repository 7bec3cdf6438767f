"""PDFs to Markdown, as whole commands: `recast convert` beside one process of markitdown."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.shared import inputs
from recast.messages.limits import Limits
from recast.messages.output import Output
from recast_engines import Engines

PEERS = Path(sys.prefix, "peers")
FILES, PAGES = 20, 20
MARKITDOWN = """
import pathlib, sys, markitdown
converter = markitdown.MarkItDown()
for name in sys.argv[2:]:
    pathlib.Path(sys.argv[1], pathlib.Path(name).stem + ".md").write_text(converter.convert(name).markdown)
"""


def run(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with Engines(Limits()) as engines:
            documents = [inputs.document(folder, seed, PAGES) for seed in range(FILES)]
            sources = [
                engines.convert(word, [Output(format="pdf")], folder / word.stem, name=word.name).files[0][0]
                for word in documents
            ]
        sources = [source.rename(folder / f"{seed}.pdf") for seed, source in enumerate(sources)]
        ours, theirs = (Path(tempfile.mkdtemp(dir=folder)) for _ in range(2))
        recast = _timed(["-m", "recast", "convert", *sources, "--to", "md", "-o", ours], RECAST_ENV="")
        peer = _timed(["-c", MARKITDOWN, theirs, *sources], PYTHONPATH=str(PEERS), ORT_DISABLE_TELEMETRY="1")
        for seed in range(FILES):
            text = (ours / f"{seed}.md").read_text()
            assert text.count(f"# {inputs.marker(seed)} ") == text.count("| --- | --- | --- |") == PAGES
            assert (theirs / f"{seed}.md").read_text().count(inputs.marker(seed)) == PAGES
    for kind, one, other in zip(("time", "CPU"), recast, peer, strict=True):
        title = f"{FILES} files of {PAGES} pages, {kind}"
        print(f"  {title:<32} Recast {one:6.2f} s   peer {other:6.2f} s   {other / one:5.2f}x")


def _timed(arguments: list[str | Path], **variables: str) -> tuple[float, float]:
    """The seconds that pass, and those of the processor."""

    def clocks() -> tuple[float, float]:
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = clocks()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=os.environ | variables)
    after = clocks()
    return after[0] - before[0], after[1] - before[1]
