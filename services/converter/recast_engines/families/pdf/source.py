"""Opening the source: with PDFium to draw and read it, and with pikepdf for what PDFium does not tell."""

import re
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

import pypdfium2
from pypdfium2 import raw

from recast.errors import ErrorCode, RequestError
from recast_engines.families.pdf import partial
from recast_engines.task import MEGA, Task, corrupt

if TYPE_CHECKING:
    import pikepdf

SEARCHED_BYTES = 16 * MEGA  # past this, parsing is cheaper than searching
KEPT_BYTES = 16 * MEGA
Telltale = Literal[
    "Page",
    "UserUnit",
    "OCProperties",
    "Widget",
    "Line",
    "Polygon",
    "PolyLine",
    "Stamp",
    "Luminosity",
    "Alpha",
]
TELLTALES = re.compile(rf"/({'|'.join(get_args(Telltale))})\b".encode())
STREAM_START = re.compile(rb"stream\r?\n?")

OBJECT, REFERENCE = re.compile(rb"\n(\d+) 0 obj"), re.compile(rb"(\d+) 0 R")
KIDS = re.compile(rb"/Kids\s*\[[\d\sR]*\]")


class Source:
    def __init__(self, path: Path, task: Task, *, layered: bool = False) -> None:
        """`layered` says that `pdf_layers` has marked what is switched off."""
        self.path, self._task, self.layered = path, task, layered
        self.document = self.reopen()
        self._opening, self._loaded_bytes = self.document, 0.0
        task.afterwards.callback(self.document.close)
        task.afterwards.callback(lambda: self._opening.close())

    def reopen(self) -> pypdfium2.PdfDocument:
        # Many encrypted files open with no password, and must not fail because a needless one came along.
        for password in dict.fromkeys([self._task.password, None]):
            try:
                document = pypdfium2.PdfDocument(partial.to_open(self.path, self._task), password=password)
            except pypdfium2.PdfiumError as error:
                if error.err_code == raw.FPDF_ERR_SECURITY:
                    message = (
                        "The PDF is protected in a way that Recast cannot open; save an unprotected copy."
                    )
                    raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message) from error
                if error.err_code != raw.FPDF_ERR_PASSWORD:
                    raise
            else:
                self._password = password
                document.init_forms()  # or what was typed into a form is not drawn
                if document.formenv:
                    raw.FPDF_RemoveFormFieldHighlight(document.formenv)  # a tint that is for filling it in
                return document
        raise self._task.locked()

    def page(self, number: int) -> "closing[pypdfium2.PdfPage]":
        """One at a time. PDFium keeps every picture that it has loaded, so a large file is opened anew."""
        self._loaded_bytes += self.path.stat().st_size / len(self.document)
        if self._loaded_bytes > KEPT_BYTES:
            if self._opening is not self.document:
                self._opening.close()
            self._opening, self._loaded_bytes = self.reopen(), 0
        return closing(self._opening[number - 1])

    @property
    def encrypted(self) -> bool:
        return bool(raw.FPDF_GetSecurityHandlerRevision(self.document) >= 0)

    @property
    def signed(self) -> bool:
        count = raw.FPDF_GetSignatureCount(self.document)
        fields = (raw.FPDF_GetSignatureObject(self.document, index) for index in range(count))
        return any(raw.FPDFSignatureObj_GetContents(field, None, 0) for field in fields)

    def warn_if_signed(self, task: Task) -> None:
        """For when it has been rewritten."""
        if self.signed:
            message = "The PDF had to be rewritten, so its digital signatures no longer hold."
            task.warn("content_dropped", message)

    @property
    def may_have_masks(self) -> bool:
        """These are the two kinds of soft mask."""
        return self.may_have("Luminosity") or self.may_have("Alpha")

    def copy(self, pdf: "pikepdf.Pdf", *, layered: bool = False) -> "Source":
        """Another source, made of these changed objects."""
        from recast_engines.shared.pdf_objects import save

        save(pdf, path := scratch_file())
        return Source(path, self._task, layered=layered)

    def sizes(self, numbers: list[int]) -> list[tuple[float, float]]:
        """In points. PDFium overlooks that a page, such as a large plan, may count in a unit of its own."""
        units = [1.0] * len(numbers)
        if self.may_have("UserUnit"):
            with self.objects() as pdf:
                stated = [pdf.pages[number - 1].obj.get("/UserUnit") for number in numbers]
            units = [float(unit) if isinstance(unit, int | Decimal) and unit > 0 else 1 for unit in stated]
        sizes = (self.document.get_page_size(number - 1) for number in numbers)
        return [(width * unit, height * unit) for (width, height), unit in zip(sizes, units, strict=True)]

    def lacking(self, numbers: Iterable[int]) -> list[int]:
        """Those of these pages that the file counts, and does not hold."""
        size = raw.FS_SIZEF()
        return [each for each in numbers if not raw.FPDF_GetPageSizeByIndexF(self.document, each - 1, size)]

    def may_have(self, name: Telltale, *, times: int = 1) -> bool:
        """Whether the name may occur so often. It spares ordinary files the cost of `objects`."""
        return self._telltales is None or self._telltales[name.encode()] >= times

    @contextmanager
    def objects(self) -> Iterator["pikepdf.Pdf"]:
        """A fresh copy each time, which may be changed."""
        import pikepdf

        try:
            with self._parse() as pdf:
                yield pdf
        except (pikepdf.PdfError, pikepdf.DataDecodingError, RecursionError) as error:
            raise corrupt("pdf") from error

    def _parse(self) -> "pikepdf.Pdf":
        import pikepdf

        with suppress(pikepdf.PdfError, pikepdf.PasswordError):
            pdf = pikepdf.open(partial.to_open(self.path, self._task), password=self._password or "")
            if len(pdf.pages) >= len(self.document):
                return pdf
            pdf.close()
        # The two libraries mend a flawed file differently, and pikepdf must miss none of its pages.
        self.document.save(mended := scratch_file(), flags=raw.FPDF_REMOVE_SECURITY)
        if lacking := self.lacking(range(1, len(self.document) + 1)):
            _unlist_absent_pages(mended)
        pdf = pikepdf.open(mended)
        for number in lacking:  # the others keep their numbers
            blank = pdf.make_indirect(pikepdf.Dictionary(Type=pikepdf.Name.Page, MediaBox=[0, 0, 9, 9]))
            if number - 1 <= len(pdf.pages) < len(self.document):
                pdf.Root.Pages.Count = len(pdf.pages)  # or pikepdf refuses to change the list
                pdf.pages.insert(number - 1, pikepdf.Page(blank))
        if len(pdf.pages) < len(self.document):
            pdf.close()
            raise corrupt("pdf")
        return pdf

    @cached_property
    def _telltales(self) -> Counter[bytes] | None:
        """Counted in the file's bytes and in its packed objects, or None if those are hard to get at."""
        if self.path.stat().st_size > SEARCHED_BYTES or partial.is_partial(self.path, self._task):
            return None
        parts = [content := self.path.read_bytes()]
        room = SEARCHED_BYTES
        for packed in re.finditer(rb"/ObjStm\b", content):
            start = STREAM_START.search(content, packed.end())
            if not start or self.encrypted:
                return None
            inflater = zlib.decompressobj()
            try:
                parts.append(
                    inflater.decompress(content[start.end() : content.find(b"endstream", start.end())], room)
                )
            except zlib.error:
                return None
            room -= len(parts[-1])
            if not inflater.eof or not room:
                return None
        return Counter(name for part in parts for name in TELLTALES.findall(part))


def _unlist_absent_pages(path: Path) -> None:
    """In a file that PDFium wrote, which packs no objects. pikepdf opens none that lists such a page."""
    content = path.read_bytes()
    present = set(OBJECT.findall(content))

    def blanked(kids: re.Match[bytes]) -> bytes:
        return REFERENCE.sub(lambda each: each[0] if each[1] in present else b" " * len(each[0]), kids[0])

    path.write_bytes(KIDS.sub(blanked, content))


def scratch_file() -> Path:
    """The worker removes it after the task."""
    with tempfile.NamedTemporaryFile(suffix=".pdf", delete=False) as file:
        return Path(file.name)
