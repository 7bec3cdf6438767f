"""Scans to searchable PDFs, as whole commands: `recast convert` beside ocrmypdf. Both may use every core."""

import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pypdfium2
import pyvips
from PIL import Image, ImageChops, ImageFilter

from benchmarks.shared.unoserver import PEERS

PROSE = Path("/usr/share/common-licenses/Apache-2.0")
DPI, PAGE, WORDS = 300, (2480, 3508), 400
FILES, PAGES = 6, 8
LEAST_ACCURACY = 0.97


def run(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        texts = [_text(seed) for seed in range(PAGES)]
        pages = [_page(text) for text in texts]
        files = [_save(folder / f"scan{n}.pdf", [page]) for n, page in enumerate(pages[:FILES])]
        _compare(f"{FILES} files of one page", files, texts[:FILES])
        _compare(f"one file of {PAGES} pages", [_save(folder / "long.pdf", pages)], [" ".join(texts)])
        flawed = [_save(folder / f"{name}.pdf", [page]) for name, page in _flawed(pages[0]).items()]
        for source, made in zip(flawed, _recast(flawed, folder / "flawed"), strict=True):
            print(f"  {source.stem:<32} Recast {_accuracy([made], texts[:1]):6.1%} of the words")


def _compare(title: str, sources: list[Path], texts: list[str]) -> None:
    figures = []
    for side in _recast, _ocrmypdf:
        folder, started = Path(tempfile.mkdtemp(dir=sources[0].parent)), time.perf_counter()
        made = side(sources, folder)
        figures.append((time.perf_counter() - started, _accuracy(made, texts)))
    (ours, right), (theirs, peer_right) = figures
    sides = f"Recast {ours:5.1f} s, {right:.1%}   peer {theirs:5.1f} s, {peer_right:.1%}"
    print(f"  {title:<32} {sides}   {theirs / ours:5.2f}x", flush=True)
    assert right >= LEAST_ACCURACY, "too many words are wrong"


def _recast(sources: list[Path], folder: Path) -> list[Path]:
    command = [sys.executable, "-m", "recast", "convert", *sources, "--to", "pdf", "--set", "ocr=true"]
    subprocess.run(
        [*command, "-o", folder], check=True, capture_output=True, env=os.environ | {"RECAST_ENV": ""}
    )
    return [folder / source.name for source in sources]


def _ocrmypdf(sources: list[Path], folder: Path) -> list[Path]:
    """It takes one file at a time, so many files get one of it, with one job, for each core."""
    jobs = ["--jobs", "1"] if len(sources) > 1 else []
    command, environment = [sys.executable, "-m", "ocrmypdf"], os.environ | {"PYTHONPATH": str(PEERS)}

    def convert(source: Path) -> Path:
        subprocess.run(
            [*command, "--quiet", *jobs, source, folder / source.name], check=True, env=environment
        )
        return folder / source.name

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        return list(threads.map(convert, sources))


def _text(seed: int) -> str:
    words = re.sub(r"[^\w\s.,;()]", "", PROSE.read_text()).split()
    start = random.Random(seed).randrange(len(words) - WORDS)
    return "\n\n".join(" ".join(words[first : first + 80]) for first in range(start, start + WORDS, 80))


def _page(text: str) -> Image.Image:
    ink = pyvips.Image.text(text, font="Liberation Serif 11", dpi=DPI, width=PAGE[0] - 560, spacing=14)
    page = Image.frombytes("L", PAGE, bytes(ink.embed(280, 280, *PAGE).invert().write_to_memory()))
    return _noisy(page.filter(ImageFilter.GaussianBlur(0.7)), 3)


def _noisy(page: Image.Image, strength: float) -> Image.Image:
    return ImageChops.add(page, Image.effect_noise(page.size, strength), offset=-134)


def _flawed(page: Image.Image) -> dict[str, Image.Image]:
    shadow = Image.linear_gradient("L").resize(page.size).point(lambda level: 90 + level // 2)
    fax = page.resize((1728, 1143), Image.LANCZOS).point(lambda level: 255 * (level > 170))
    return {
        "blurred and noisy": _noisy(page.filter(ImageFilter.GaussianBlur(2)), 25),
        "a skewed photo in shadow": ImageChops.multiply(page.rotate(4, Image.BICUBIC, fillcolor=249), shadow),
        "a fax": fax.resize(page.size),
        "upside down": page.rotate(180),
    }


def _save(path: Path, pages: list[Image.Image]) -> Path:
    pages[0].save(path, save_all=True, append_images=pages[1:], resolution=DPI)
    return path


def _accuracy(files: list[Path], texts: list[str]) -> float:
    """The F1 score of the words: those that are missed and those that are invented both count."""
    found, wanted = Counter(), Counter(" ".join(texts).split())
    for file in files:
        with closing(pypdfium2.PdfDocument(file)) as pdf:
            found.update(word for page in pdf for word in page.get_textpage().get_text_range().split())
    return 2 * (found & wanted).total() / (found.total() + wanted.total())
