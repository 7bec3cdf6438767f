"""Profiles that no reader can use, and the curves that a printer was to apply."""

import io
from contextlib import closing, suppress

import pikepdf
import pypdfium2
from pikepdf import Array, Dictionary, Name, Stream

from recast_engines.families.pdfa import walking
from recast_engines.shared.pdf_objects import Identity, Node, at, first_visit, members, remove, values
from recast_engines.task import Task

PLAIN = {1: Name.DeviceGray, 3: Name.DeviceRGB, 4: Name.DeviceCMYK}
BANDS = {b"GRAY": 1, b"RGB ": 3, b"Lab ": 3, b"CMYK": 4}
CLASSES, NEWEST, HEADER = (b"prtr", b"mntr", b"scnr", b"spac"), 4, 128
CURVES = ("/TR", "/TR2")
UNSEEN, SLIGHT = 3, 64  # changes of a shade, of 255


def drop_unusable_profiles(pdf: pikepdf.Pdf, task: Task) -> None:
    """Readers then take the colours as plain ones, and so does the result."""
    waiting, seen = walking.dictionaries(pdf), set[Identity]()
    while waiting:
        holder = waiting.pop()
        for key, value in list(enumerate(list(holder)) if isinstance(holder, Array) else holder.items()):
            if not isinstance(value, Array) or key in ("/Widths", "/W"):
                continue
            if (plain := _plain_space(value)) is None:
                waiting += [value] if first_visit(value, seen) else []
            elif str(key).startswith("/Default"):
                del holder[key]
            else:
                holder[key] = plain


def _plain_space(space: Node) -> Node:
    """None unless it has a profile that is unusable."""
    match members(space):
        case [Name.ICCBased, Stream() as profile] if isinstance(bands := at(profile, "/N"), int):
            with suppress(pikepdf.PdfError, pikepdf.DataDecodingError):
                head = profile.read_bytes()[:HEADER]
                if len(head) == HEADER and head[8] <= NEWEST and head[12:16] in CLASSES:
                    return None if BANDS.get(head[16:20]) == bands else PLAIN.get(bands)
            return PLAIN.get(bands)
    return None


def drop_curves(pdf: pikepdf.Pdf, task: Task) -> None:
    """A strong one, such as one that inverts, is left for the check to refuse."""
    for node in walking.dictionaries(pdf):
        for state in values(at(node, "/Resources", "/ExtGState")):
            if (
                any(at(state, key) is not None for key in CURVES)
                and (change := _change(pdf, state)) <= SLIGHT
            ):
                remove(state, *CURVES)
                if change > UNSEEN:
                    message = (
                        "PDF/A allows no transfer curves, so some colours are a little lighter or darker."
                    )
                    task.warn("content_dropped", message)


def _change(pdf: pikepdf.Pdf, state: Node) -> int:
    """The most that its curves do to any grey."""
    shades = range(0, 256, 15)
    curves = pdf.make_indirect(Dictionary({key: state[key] for key in CURVES if key in state}))
    with pikepdf.new() as chart:
        page = chart.add_blank_page(page_size=(len(shades), 3))
        page.Resources = Dictionary(ExtGState=Dictionary(G=chart.copy_foreign(curves)))
        bars = "".join(f" {shade / 255:.4f} g {x} 0 1 3 re f" for x, shade in enumerate(shades))
        page.Contents = chart.make_stream(f"/G gs{bars}".encode())
        chart.save(saved := io.BytesIO())
    with closing(pypdfium2.PdfDocument(saved.getvalue())) as document:
        drawn = document[0].render().to_pil().convert("RGB")
    return max(int(abs(band - shade)) for x, shade in enumerate(shades) for band in drawn.getpixel((x, 1)))
