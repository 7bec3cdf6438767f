"""A small file for each engine, made here without the help of any."""

import io
import struct
import wave
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from recast.messages.output import Output

WORD = b"Recast"


@dataclass(frozen=True)
class Sample:
    engine: str
    name: str
    content: bytes
    to: str
    mark: bytes  # a right output holds this
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def output(self) -> Output:
        return Output(format=self.to, **self.options)

    def __str__(self) -> str:
        return " with ".join([f"{self.name.partition('.')[2]} to {self.to}", *self.options])

    def save(self, folder: Path) -> Path:
        (path := folder / self.name).write_bytes(self.content)
        return path

    def is_answered_by(self, files: list[Path]) -> bool:
        return len(files) == 1 and self.mark in files[0].read_bytes()


def _pdf() -> bytes:
    text = b"BT /F 12 Tf 20 50 Td (%s) Tj ET" % WORD
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 100 100]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
        b"<</Length %d>>\nstream\n%s\nendstream" % (len(text), text),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    body, table = b"%PDF-1.4\n", b"xref\n0 6\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    return body + table + b"trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % len(body)


def _wav() -> bytes:
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(struct.pack("<8h", *[4000] * 4, *[-4000] * 4) * 500)
    return file.getvalue()


def _zip() -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in "1.pdf", "2.pdf":
            archive.writestr(name, _pdf())
    return file.getvalue()


_MAIL = b"From: a@example.com\nTo: b@example.com\nSubject: A check\nMIME-Version: 1.0\n\n%s\n"
_SVG = b'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"><circle r="20"/></svg>'
_SCAN = b"""<svg xmlns="http://www.w3.org/2000/svg" width="300" height="60">
<text x="20" y="40" font-family="sans-serif" font-size="20">%s reads this and that</text></svg>"""

IMAGE = Sample("image", "image.svg", _SVG, "png", b"IHDR" + struct.pack(">II", 40, 30))
SAMPLES = (
    Sample("office", "office.rtf", rb"{\rtf1\ansi %s\par}" % WORD, "pdf", b"/FontFile"),
    Sample("pdf", "pdf.pdf", _pdf(), "txt", WORD),
    IMAGE,
    Sample("ocr", "ocr.svg", _SCAN % WORD, "txt", WORD),
    Sample("table", "table.csv", b"name,city\n%s,Ghent\n" % WORD, "json", b'"%s"' % WORD),
    Sample("media", "media.wav", _wav(), "flac", b"fLaC"),
    Sample("browser", "browser.html", b"<h1>%s</h1>" % WORD, "pdf", b"%PDF-"),
    Sample("text", "text.md", b"# %s\n" % WORD, "html", b"<!DOCTYPE html>"),
    Sample("mail", "mail.eml", _MAIL % WORD, "txt", WORD),
    Sample("bundle", "bundle.zip", _zip(), "pdf", b"%PDF-"),
    Sample("finish", "finish.pdf", _pdf(), "pdf", b"RecastMarks", {"page_numbers": True}),
    Sample("pdfa", "pdfa.pdf", _pdf(), "pdf", b"pdfaid", {"pdfa": True}),
)
DAMAGED = Sample("pdf", "damaged.pdf", b"%PDF-1.4\nThe rest is missing.\n", "txt", b"")
