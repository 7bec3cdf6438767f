"""A page as the grey picture that is read: what its reader sees, less the text that it already has."""

import ctypes
import math
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

import pypdfium2
from PIL import Image
from pypdfium2 import raw

from recast_engines.families.ocr.tesseract import DPI
from recast_engines.families.pdf.source import Source
from recast_engines.shared import scans
from recast_engines.shared.hidden.pdf import Handle, HiddenText
from recast_engines.task import MEGA

# A photo's page has whatever size its pixels give, so points say little about the size of its print.
PAGE_MEGAPIXELS, MOST_MEGAPIXELS = 4, 30
LONGEST_SIDE = 30_000  # Tesseract counts in 16 bits
OPAQUE = 200  # of 255
WRITTEN_ON = (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_WATERMARK)


class Scan(NamedTuple):
    """A page to read."""

    number: int
    width: int  # in pixels
    height: int
    to_page: pypdfium2.PdfMatrix  # from pixels, counted from the top left corner
    stored_megapixels: float  # of its largest picture

    @property
    def megapixels(self) -> float:
        return self.width * self.height / MEGA

    @property
    def most_zoom(self) -> float:
        return min(math.sqrt(MOST_MEGAPIXELS / self.megapixels), LONGEST_SIDE / max(self.width, self.height))


class Pages:
    """PDFium serves one thread at a time."""

    def __init__(self, source: Source) -> None:
        self.source, self._lock = source, threading.Lock()

    def scan(self, number: int) -> Scan | None:
        """None if the page has its text."""
        with self._lock, self.source.page(number) as page:
            HiddenText(page, layered=self.source.layered, masks=self.source.may_have_masks)
            with closing(page.get_textpage()) as text:
                characters = len("".join(text.get_text_range().split()))
            if not scans.needs_ocr(page, characters):
                return None
            stored = [_stored(thing) for thing in scans.things(page) if thing.kind == raw.FPDF_PAGEOBJ_IMAGE]
            pixels, own_scale = max(stored, default=(0, math.inf))
            across, down = page.get_size()
            width, height = (max(1, round(side * _scale(across, down, own_scale))) for side in (across, down))
            return Scan(number, width, height, _to_page(page, width, height), pixels / MEGA)

    def draw(self, scan: Scan, zoom: float) -> Image.Image:
        size = max(1, round(scan.width * zoom)), max(1, round(scan.height * zoom))
        with self._lock, self.source.page(scan.number) as page, ExitStack() as opened:
            things, written, others = scans.things(page), list[Handle](), list[Handle]()
            for index in range(raw.FPDFPage_GetAnnotCount(page)):
                opened.callback(raw.FPDFPage_CloseAnnot, annotation := raw.FPDFPage_GetAnnot(page, index))
                (written if _is_written_on(annotation) else others).append(annotation)
            runs = [thing for thing in things if thing.kind == raw.FPDF_PAGEOBJ_TEXT]
            with scans.left_out(runs), _hidden(written):
                picture = _render(page, size, raw.FPDFBitmap_Gray, (255, 255, 255, 255))
            if written:  # their text is known, but what they cover must stay covered
                with scans.left_out(things), _hidden(others):
                    ink = _render(page, size, raw.FPDFBitmap_BGRA, (0, 0, 0, 0)).getchannel("A")
                picture.paste(255, mask=ink.point(lambda opacity: 255 * (opacity > OPAQUE)))
            return picture


def _stored(picture: scans.Thing) -> tuple[int, float]:
    """Its pixels, and how many of them go to a point."""
    width, height = ctypes.c_uint(), ctypes.c_uint()
    raw.FPDFImageObj_GetImagePixelSize(picture.handle, width, height)
    left, bottom, right, top = picture.box
    pixels = width.value * height.value
    return pixels, math.sqrt(pixels / max((right - left) * (top - bottom), 1e-6))


def _scale(width: float, height: float, own_scale: float) -> float:
    """In pixels to a point."""

    def filling(megapixels: float) -> float:
        return math.sqrt(megapixels * MEGA / (width * height))

    usual, fitting = DPI / 72, filling(PAGE_MEGAPIXELS)
    if usual > fitting:  # a large page, on which the picture's own detail is all that there is
        scale = min(usual, max(fitting, own_scale))
    else:
        scale = max(usual, min(fitting, own_scale * 2 / 3))
    return min(scale, filling(MOST_MEGAPIXELS), LONGEST_SIDE / max(width, height))


def _to_page(page: pypdfium2.PdfPage, width: int, height: int) -> pypdfium2.PdfMatrix:
    def place(across: int, down: int) -> complex:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDF_DeviceToPage(page, 0, 0, width, height, 0, across, down, x, y)
        return complex(x.value, y.value)

    corner = place(0, 0)
    across, down = (place(width, 0) - corner) / width, (place(0, height) - corner) / height
    return pypdfium2.PdfMatrix(across.real, across.imag, down.real, down.imag, corner.real, corner.imag)


def _render(page: pypdfium2.PdfPage, size: tuple[int, int], kind: int, paper: tuple[int, ...]) -> Image.Image:
    with closing(pypdfium2.PdfBitmap.new_native(*size, kind)) as bitmap:
        bitmap.fill_rect(paper, 0, 0, *size)
        raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, *size, 0, raw.FPDF_ANNOT)
        picture: Image.Image = bitmap.to_pil().copy()
        return picture


@contextmanager
def _hidden(annotations: list[Handle]) -> Iterator[None]:
    with ExitStack() as restore:
        for each in annotations:
            restore.callback(raw.FPDFAnnot_SetFlags, each, raw.FPDFAnnot_GetFlags(each))
            raw.FPDFAnnot_SetFlags(each, raw.FPDF_ANNOT_FLAG_HIDDEN)
        yield


def _is_written_on(annotation: Handle) -> bool:
    if (kind := raw.FPDFAnnot_GetSubtype(annotation)) != raw.FPDF_ANNOT_STAMP:
        return kind in WRITTEN_ON
    parts = (raw.FPDFAnnot_GetObject(annotation, n) for n in range(raw.FPDFAnnot_GetObjectCount(annotation)))
    return any(raw.FPDFPageObj_GetType(part) != raw.FPDF_PAGEOBJ_IMAGE for part in parts)
