"""The whole jobs that users bring, each with a small and a large input that a seed decides."""

import random
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import docx
import openpyxl
from docx.oxml import OxmlElement

from benchmarks import finishing, images, markup, media, ocr
from benchmarks.shared import everyday, inputs
from recast.messages.limits import Limits
from recast.messages.output import Output
from recast_engines import Engines
from tests.engines import mails
from tests.engines.samples import zipped
from tests.support.pipeline import ROOT

OWN_CONVERTERS = ROOT / "examples/converters"


class Job(NamedTuple):
    write: Callable[
        [Path, int, int], Path | list[Path]
    ]  # from a folder, a seed and a size; a list is a bundle
    output: dict
    sizes: tuple[int, int]
    unit: str


def _revised(folder, seed, pages):
    """A report in which every tenth paragraph is hidden, and every tenth deleted under Track Changes."""
    file = docx.Document(str(path := inputs.document(folder, seed, pages)))
    for paragraph in file.paragraphs[2::10]:
        paragraph.runs[0].font.hidden = True
    for paragraph in file.paragraphs[3::10]:
        run = paragraph.runs[0].element
        run.addprevious(deletion := OxmlElement("w:del"))
        deletion.append(run)
        run[-1].tag = run[-1].tag.removesuffix("t") + "delText"
    file.save(str(path))
    return path


def _ledger(folder, seed, rows):
    """With a hidden column, and formulas that were never calculated."""
    file = openpyxl.load_workbook(path := inputs.workbook(folder, seed, rows))
    sheet = file.worksheets[0]
    sheet.column_dimensions["E"].hidden = True
    for *_, last in sheet.iter_rows(min_row=2):
        last.value = f"=D{last.row}+E{last.row}"
    file.save(path)
    return path


def _page(folder, seed, sections):
    return markup.make(folder, seed, "html", sections)


def _site(folder, seed, sections):
    """A page with its script and a photo for every fourth section, as a zip."""
    chance, photos = random.Random(seed), [f"photo-{number}.jpg" for number in range(0, sections, 4)]
    end = "".join(f'<img src="{name}" width=400>' for name in photos) + markup.TOTAL
    files = {name: everyday.photo(chance).getvalue() for name in photos}
    files["index.html"] = markup.make(folder, seed, "html", sections, end).read_bytes()
    (path := folder / "site.zip").write_bytes(zipped(files))
    return path


def _printed(folder, seed, pages):
    word = inputs.document(folder, seed, pages)
    with Engines(Limits()) as engines:
        return engines.convert(word, [Output(format="pdf")], folder, name=word.name).files[0][0]


def _scan(folder, seed, pages):
    return ocr._save(folder / "scan.pdf", [ocr._page(ocr._text(seed + page)) for page in range(pages)])


def _claim(folder, seed, count):
    """Word files, PDFs and phone photos in turn."""
    pdf, files = _printed(folder, seed, 3), []
    for number in range(count):
        if number % 3 == 0:
            files.append(inputs.document(folder, seed + 1 + number, 2))
        elif number % 3 == 1:
            files.append(Path(shutil.copy(pdf, folder / f"letter-{number}.pdf")))
        else:
            files.append(images.photo(folder, seed + number, (2000, 1500)))
    return files


def _mail(folder, seed, count):
    body = mails.part("text/html", _page(folder, seed, 1).read_text())
    attachments = (mails.attached(file.name, file.read_bytes()) for file in _claim(folder, seed, count))
    (path := folder / "mail.eml").write_bytes(mails.eml(mails.multipart("mixed", body, *attachments)))
    return path


def _own_format(folder, seed, items):
    chance = random.Random(seed)
    lines = "".join(f'<item amount="{number}.50">{inputs.words(chance, 4)}</item>' for number in range(items))
    facts = f'number="{seed}" policy="HOME" date="2026-11-03" currency="EUR"'
    (path := folder / "claim.clm").write_text(f"<claim {facts}><summary>A leak</summary>{lines}</claim>")
    return path


def _photo(folder, seed, megapixels):
    step = round((megapixels * 1e6 / 12) ** 0.5)
    return images.photo(folder, seed, (4 * step, 3 * step))


def _clip(format, codecs):
    return lambda folder, seed, seconds: media.clip(format, codecs, "854x480", seconds, folder, seed)


H264 = "-c:v libx264 -preset ultrafast -g 60 -c:a aac"
PDF, MD = {"format": "pdf"}, {"format": "md"}
JOBS = {
    "revised docx to pdf": Job(_revised, PDF, (2, 150), "pages"),
    "xlsx with formulas to pdf": Job(_ledger, PDF, (50, 8000), "rows"),
    "xlsx with formulas to csv": Job(_ledger, {"format": "csv"}, (50, 8000), "rows"),
    "web page to pdf": Job(_page, PDF, (2, 300), "sections"),
    "zipped site to pdf": Job(_site, PDF, (2, 200), "sections"),
    "docx to md": Job(_revised, MD, (2, 600), "pages"),
    "pdf to md": Job(_printed, MD, (2, 200), "pages"),
    "scan to searchable pdf": Job(_scan, PDF | {"ocr": True}, (1, 4), "pages"),
    "bundle": Job(_claim, PDF, (3, 45), "files"),
    "mail to pdf": Job(_mail, PDF, (1, 18), "attachments"),
    "stamped pdfa": Job(
        _printed, PDF | {"pdfa": True, "stamp": "Copy", "page_numbers": True}, (2, 200), "pages"
    ),
    "shrunk pdf": Job(finishing.album, PDF | {"quality": 60}, (1, 18), "photos"),
    "own converter to pdf": Job(_own_format, PDF, (3, 3000), "items"),
    "pdf to png": Job(_printed, {"format": "png"}, (1, 120), "pages"),
    "cover": Job(_photo, {"format": "webp", "width": 400, "height": 400, "fit": "cover"}, (1, 48), "MP"),
    "ts to mp4": Job(_clip("ts", H264), {"format": "mp4"}, (2, 40), "s"),
    "wmv to mp4": Job(_clip("wmv", "-q:v 5"), {"format": "mp4"}, (2, 12), "s"),
    "hls": Job(_clip("mp4", H264), {"format": "hls"}, (2, 12), "s"),
}
