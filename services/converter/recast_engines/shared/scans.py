"""Whether a page of a PDF shows words that it does not hold as text."""

import ctypes
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from recast_engines.shared.hidden.pdf import OUTLINED_LETTER, PATTERN_GREY, Handle
from recast_engines.shared.hidden.pdf_boxes import Box
from recast_engines.shared.hidden.rule import TEXT
from recast_engines.task import Target, Task

STAMP_CHARACTERS = 600  # the most that stamps, numbers and a fax header come to
# How much of a page that has some text must be pictures. A wide page is usually a slide.
TALL_COVER, WIDE_COVER = 0.4, 0.8
OUTLINED_WORD, OUTLINED_PARAGRAPH, LETTER_SHAPES = 40, 2_000, 10  # in segments, and in their different counts
LARGEST_PRINT = 40  # points
THUMBNAIL_PIXELS = 600


class Thing(NamedTuple):
    handle: Handle
    kind: int
    box: Box  # on the page


def stays_unread(page: pypdfium2.PdfPage, text: str, target: Target, task: Task) -> bool:
    """Whether a page that gave this text shows more. If OCR may read that, the task ends and comes again."""
    if "ocr" in task.inputs[0].extras:  # which has said what it could not read
        return False
    if not needs_ocr(page, len(text)):
        return not text.strip() and raw.FPDFPage_CountObjects(page) > 0
    if target.options.ocr is not False:
        task.need(
            "ocr", [each for each in task.targets if each.format in TEXT and each.options.ocr is not False]
        )
    return True


def needs_ocr(page: pypdfium2.PdfPage, characters: int) -> bool:
    """`characters` counts its text without spaces, which settles the matter for an ordinary page."""
    if characters > STAMP_CHARACTERS:
        return False
    whole = Box(*page.get_bbox())
    drawn = [thing for thing in things(page) if thing.box.thickness > 0 and thing.box.meets(whole)]
    pictures = [thing for thing in drawn if _is_picture(thing)]
    outlines = [(thing, count) for thing in drawn if (count := _segments(thing)) >= OUTLINED_LETTER]
    artwork = pictures + [thing for thing, _ in outlines]
    if not artwork:
        return False
    runs = [thing for thing in drawn if thing.kind == raw.FPDF_PAGEOBJ_TEXT]
    if any(run.box.meets(art.box) for run in runs if _is_invisible(run) for art in artwork):
        return False  # it has been read before
    if all(map(_is_invisible, runs)):
        return bool(pictures) or sum(count for _, count in outlines) >= OUTLINED_WORD
    shapes = [count for thing, count in outlines if thing.box.thickness < LARGEST_PRINT]
    if sum(shapes) >= OUTLINED_PARAGRAPH and len(set(shapes)) >= LETTER_SHAPES:
        return True
    width, height = page.get_size()
    cover = sum(_area(picture.box.within(whole)) for picture in pictures) / _area(whole)
    if cover < (WIDE_COVER if width > height else TALL_COVER) or _has_text_behind(drawn, whole):
        return False
    with left_out(runs):
        return _looks_like_print(page)


def things(page: pypdfium2.PdfPage) -> list[Thing]:
    """All that is drawn on the page, in order."""
    sides = [ctypes.c_float() for _ in range(4)]

    def walk(handles: Iterator[Handle], matrix: pypdfium2.PdfMatrix | None) -> Iterator[Thing]:
        for handle in handles:
            if (kind := raw.FPDFPageObj_GetType(handle)) == raw.FPDF_PAGEOBJ_FORM:
                raw.FPDFPageObj_GetMatrix(handle, stated := raw.FS_MATRIX())
                own, count = pypdfium2.PdfMatrix.from_raw(stated), raw.FPDFFormObj_CountObjects(handle)
                parts = (raw.FPDFFormObj_GetObject(handle, index) for index in range(count))
                yield from walk(parts, own.multiply(matrix) if matrix else own)
            elif raw.FPDFPageObj_GetBounds(handle, *sides):
                box = [side.value for side in sides]
                yield Thing(handle, kind, Box(*(matrix.on_rect(*box) if matrix else box)))

    count = raw.FPDFPage_CountObjects(page)
    return list(walk((raw.FPDFPage_GetObject(page, index) for index in range(count)), None))


@contextmanager
def left_out(some: list[Thing]) -> Iterator[None]:
    """Meanwhile the page is drawn without these."""
    for thing in some:
        raw.FPDFPageObj_SetIsActive(thing.handle, False)
    try:
        yield
    finally:
        for thing in some:
            raw.FPDFPageObj_SetIsActive(thing.handle, True)


def _fill(thing: Thing) -> list[int]:
    parts = [ctypes.c_uint(255) for _ in range(4)]
    raw.FPDFPageObj_GetFillColor(thing.handle, *parts)
    return [part.value for part in parts]


def _is_picture(thing: Thing) -> bool:
    if thing.kind == raw.FPDF_PAGEOBJ_PATH:  # which may be filled with one
        return thing.box.thickness > LARGEST_PRINT and _fill(thing)[:3] == PATTERN_GREY
    return bool(thing.kind == raw.FPDF_PAGEOBJ_IMAGE)


def _is_invisible(run: Thing) -> bool:
    mode = raw.FPDFTextObj_GetTextRenderMode(run.handle)
    return bool(mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or not _fill(run)[3])


def _segments(thing: Thing) -> int:
    return int(raw.FPDFPath_CountSegments(thing.handle)) if thing.kind == raw.FPDF_PAGEOBJ_PATH else 0


def _area(box: Box) -> float:
    return max(0, box.right - box.left) * max(0, box.top - box.bottom)


def _has_text_behind(drawn: list[Thing], whole: Box) -> bool:
    """Some programs hide what they read behind the scan. A stamp there is in the margin, or large."""
    body, runs = whole.widened(-whole.thickness / 10), []
    for thing in drawn:
        if thing.kind == raw.FPDF_PAGEOBJ_TEXT and thing.box.thickness < LARGEST_PRINT:
            runs += [thing.box] if thing.box.meets(body) else []
        elif thing.kind == raw.FPDF_PAGEOBJ_IMAGE and any(run.overhang(thing.box) <= 0 for run in runs):
            return True
    return False


def _looks_like_print(page: pypdfium2.PdfPage) -> bool:
    """Print is thin dark strokes on light, even paper, which a photo or a backdrop is not."""
    from PIL import ImageChops, ImageFilter

    scale = THUMBNAIL_PIXELS / max(page.get_size())
    with closing(page.render(scale, grayscale=True, draw_annots=False, may_draw_forms=False)) as bitmap:
        picture = bitmap.to_pil().convert("L")
    paper = picture.filter(ImageFilter.MaxFilter(5))
    depths, pixels = ImageChops.subtract(paper, picture).histogram(), picture.width * picture.height
    light = sum(paper.histogram()[140:])
    strokes = ImageChops.subtract(paper.filter(ImageFilter.MinFilter(5)), picture).histogram()
    even, ink = sum(depths[:16]), sum(strokes[48:])
    return bool(light > pixels * 0.7 and even > pixels * 0.45 and ink > pixels / 2000)
