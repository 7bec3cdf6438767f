"""Bundles: merging beside pypdf, 200 files together and one by one, and memory at two sizes."""

import importlib
import os
import sys
import tempfile
import threading
import time
from pathlib import Path

import pikepdf
import psutil
from PIL import Image

from benchmarks.shared import inputs
from benchmarks.shared.timing import compare
from recast.messages.limits import Limits
from recast.messages.output import Output
from recast_engines import Engines, Source

PEERS = Path(sys.prefix) / "peers"  # where `make bench` puts pypdf
PDF = [Output(format="pdf")]
MERGES = ((6, 3), (6, 30), (40, 10))  # files, and the pages of each
SHARED = Path(__file__).parents[2] / "shared"
REAL = (
    *(f"corpus/pdf/{name}.pdf" for name in ("three-pages", "multilang", "filled-form", "cropped", "rotated")),
    *("samples/text/table.pdf", "samples/scan/two-columns.pdf"),
)
SCAN_PIXELS = (400, 500)


def run(rounds: int) -> None:
    sys.path.append(str(PEERS))
    with tempfile.TemporaryDirectory() as scratch, Engines(Limits()) as engines:
        for files, pages in MERGES:
            word = inputs.document(Path(tempfile.mkdtemp(dir=scratch)), pages, pages)
            printed = engines.convert(word, PDF, word.parent, name=word.name).files[0][0]
            merge(f"{files} PDFs of {pages} pages", [printed] * files, engines, rounds)
        if SHARED.is_dir():
            merge(f"{len(REAL) * 3} real PDFs", [SHARED / name for name in REAL] * 3, engines, rounds)
        together_and_alone(engines, Path(tempfile.mkdtemp(dir=scratch)))
        for files in 20, 200:
            memory(Path(tempfile.mkdtemp(dir=scratch)), files=files, pages=10)


def merge(title: str, paths: list[Path], engines: Engines, rounds: int) -> None:
    compare(
        f"merge {title}, pypdf",
        make=lambda folder, _seed: folder,
        recast=lambda _source, folder: bundle(engines, paths, folder),
        peer=lambda _source, folder: with_pypdf(paths, folder),
        check=check,
        rounds=min(rounds, 9),
    )


def bundle(engines: Engines, paths: list[Path], folder: Path) -> Path:
    return engines.convert([Source(path, path.name) for path in paths], PDF, folder, name="all").files[0][0]


def with_pypdf(paths: list[Path], folder: Path) -> Path:
    writer = importlib.import_module("pypdf").PdfWriter()
    for source in paths:
        writer.append(source, outline_item=source.name)
    writer.write(path := folder / "all.pdf")
    return path


def check(_seed: int, ours: Path, theirs: Path) -> None:
    with pikepdf.open(ours) as one, pikepdf.open(theirs) as other:
        assert len(one.pages) == len(other.pages), "the pages differ"
        marks = [[len(mark.children) for mark in pdf.open_outline().root] for pdf in (one, other)]
        assert marks[0] == marks[1], f"the bookmarks differ: {marks}"


def together_and_alone(engines: Engines, folder: Path) -> None:
    word = inputs.document(folder, 0, pages=1)
    printed = engines.convert(word, PDF, folder, name=word.name).files[0][0]
    photo = Path(__file__).parents[1] / "examples/samples/photo.jpg"
    paths = [word, photo, printed, printed] * 50
    bundle(engines, paths[:40], folder / "warm")
    started = time.perf_counter()
    for number, path in enumerate(paths):
        engines.convert(path, PDF, folder / str(number), name=path.name)
    alone, started = time.perf_counter() - started, time.perf_counter()
    bundle(engines, paths, folder / "together")
    together = time.perf_counter() - started
    print(
        f"  200 mixed files: {together:.1f} s as a bundle, {alone:.1f} s one by one, {together / alone:.2f}x"
    )


def memory(folder: Path, files: int, pages: int) -> None:
    """The peak of the largest worker, without the files that it maps."""
    scans = [
        Image.frombytes("L", SCAN_PIXELS, os.urandom(SCAN_PIXELS[0] * SCAN_PIXELS[1])) for _ in range(pages)
    ]
    scans[0].save(source := folder / "scan.pdf", save_all=True, append_images=scans[1:])
    others, peak, done = set(psutil.Process().children()), 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.01):
            sizes = (worker.memory_info() for worker in set(psutil.Process().children()) - others)
            peak = max([peak, *(size.rss - size.shared for size in sizes)])

    with Engines(Limits()) as engines:
        (watcher := threading.Thread(target=watch)).start()
        try:
            merged = bundle(engines, [source] * files, folder / "out")
        finally:
            done.set()
            watcher.join()
    print(
        f"  {files * pages:5} pages, {merged.stat().st_size / 1e6:4.0f} MB: peak memory {peak / 1e6:.0f} MB"
    )
