"""Shrinking a PDF's photos, beside Ghostscript's /ebook, and the time to stamp and number 500 pages."""

import math
import random
import statistics
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

import pikepdf
import pypdfium2
from PIL import Image, ImageChops, ImageDraw, ImageStat

from benchmarks.shared import inputs
from benchmarks.shared.timing import compare
from recast.messages.limits import Limits
from recast.messages.output import Output
from recast_engines import Engines

AS_EBOOK = 60
PHOTOS, PHOTO_SIZE, PHOTO_DPI = 6, (3000, 2000), 400
SEEN_DPI, MOST_ROUNDS, MARKED_PAGES = 150, 3, 500


def run(rounds: int) -> None:
    with Engines(Limits()) as engines:

        def recast(source: Path, folder: Path, **options: object) -> Path:
            return engines.convert(source, [Output(format="pdf", **options)], folder, name="a.pdf").files[0][
                0
            ]

        figures = []
        compare(
            f"{PHOTOS} photos, Ghostscript /ebook",
            make=album,
            recast=lambda source, folder: (source, recast(source, folder, quality=AS_EBOOK)),
            peer=lambda source, folder: (source, ghostscript(source, folder)),
            check=lambda _, ours, theirs: figures.append(check(*ours, theirs[1])),
            rounds=min(rounds, MOST_ROUNDS),
        )
        print(f"  {figures[-1]}")
        seconds = []
        with tempfile.TemporaryDirectory() as scratch:
            source = report(Path(scratch))
            for number in range(min(rounds, MOST_ROUNDS) + 1):
                started = time.perf_counter()
                marked = recast(source, Path(scratch, str(number)), stamp="DRAFT", page_numbers="{page:06}")
                seconds.append(time.perf_counter() - started)
            last = pypdfium2.PdfDocument(marked)[MARKED_PAGES - 1].get_textpage().get_text_range()
            assert "DRAFT" in last and f"{MARKED_PAGES:06}" in last, "the marks are missing"
        print(
            f"  {MARKED_PAGES} pages stamped and numbered in {statistics.median(seconds[1:]) * 1000:.0f} ms"
        )


@cache
def scene() -> Image.Image:
    """Like a photo, it has edges, and detail at every scale that is mostly in its brightness."""
    chance = random.Random(0)
    image = Image.frombytes("RGB", (9, 6), chance.randbytes(9 * 6 * 3)).resize(PHOTO_SIZE, Image.BICUBIC)
    for _ in range(150):
        x, y, across, down = (chance.randrange(most) for most in (*PHOTO_SIZE, 400, 400))
        ImageDraw.Draw(image, "RGBA").ellipse((x, y, x + across, y + down), tuple(chance.randbytes(4)))
    for step, share in (60, 0.15), (16, 0.1), (5, 0.07), (1, 0.03):
        size = PHOTO_SIZE[0] // step, PHOTO_SIZE[1] // step
        grain = Image.frombytes("L", size, chance.randbytes(math.prod(size))).resize(
            PHOTO_SIZE, Image.BICUBIC
        )
        image = Image.blend(image, grain.convert("RGB"), share)
    return image


def album(folder: Path, seed: int, photos: int = PHOTOS) -> Path:
    chance = random.Random(seed)
    first, *others = (ImageChops.offset(scene(), chance.randrange(PHOTO_SIZE[0])) for _ in range(photos))
    first.save(
        path := folder / "album.pdf", save_all=True, append_images=others, dpi=(PHOTO_DPI,) * 2, quality=90
    )
    return path


def report(folder: Path) -> Path:
    chance, pdf = random.Random(0), pikepdf.new()
    font = pikepdf.Dictionary(
        Type=pikepdf.Name.Font, Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica
    )
    for _ in range(MARKED_PAGES):
        page = pdf.add_blank_page()
        lines = (
            f"q BT /F 10 Tf 60 {740 - row * 14} Td ({inputs.words(chance, 14)}) Tj ET Q" for row in range(48)
        )
        page.Contents = pdf.make_stream("\n".join(lines).encode())
        page.Resources = pikepdf.Dictionary(Font=pikepdf.Dictionary(F=font))
    pdf.save(path := folder / "report.pdf")
    return path


def ghostscript(source: Path, folder: Path) -> Path:
    path = folder / "ebook.pdf"
    subprocess.run(["gs", "-q", "-sDEVICE=pdfwrite", "-dPDFSETTINGS=/ebook", "-o", path, source], check=True)
    return path


def check(source: Path, *results: Path) -> str:
    original = seen(source)
    ours, theirs = ((path.stat().st_size // 1000, psnr(original, seen(path))) for path in results)
    figures = "Recast {} kB at {:.1f} dB, peer {} kB at {:.1f} dB".format(*ours, *theirs)
    assert ours[0] <= theirs[0] and ours[1] >= theirs[1], figures
    return figures


def seen(path: Path) -> Image.Image:
    """The last page, drawn large and then reduced, so that neither side's pixels are favoured."""
    pdf = pypdfium2.PdfDocument(path)
    assert len(pdf) == PHOTOS, "pages are missing"
    return pdf[PHOTOS - 1].render(2 * SEEN_DPI / 72).to_pil().reduce(2)


def psnr(one: Image.Image, other: Image.Image) -> float:
    errors = ImageStat.Stat(ImageChops.difference(one, other)).rms
    return 10 * math.log10(255**2 / statistics.mean(error**2 for error in errors))
