"""Beside sRGB, PDF/A allows CMYK only with a profile. This one has the colours that PDFium shows."""

import io
import itertools
import struct
from collections.abc import Sequence
from contextlib import closing
from functools import cache

import pikepdf
import pypdfium2
from pikepdf import Array, Dictionary, Name

from recast_engines.families.pdfa import walking
from recast_engines.shared.pdf_objects import Node, at, has_keys, members, values
from recast_engines.task import Task

STEPS = 9  # of each ink
D50 = (0.9642, 1.0, 0.8249)
SRGB_TO_XYZ = ((0.4361, 0.3851, 0.1431), (0.2225, 0.7169, 0.0606), (0.0139, 0.0971, 0.7141))


def give_profile(pdf: pikepdf.Pdf, task: Task) -> None:
    found = walking.dictionaries(pdf)
    space = pdf.make_indirect(Array([Name.ICCBased, pdf.make_stream(_profile(), N=4)]))
    for node in found:
        if has_keys(resources := node.get("/Resources")):
            if not has_keys(resources.get("/ColorSpace")):
                resources.ColorSpace = Dictionary()
            if "/DefaultCMYK" not in resources.ColorSpace:
                resources.ColorSpace.DefaultCMYK = space
        if node.get("/ColorSpace") == Name.DeviceCMYK:
            node.ColorSpace = space
        for each in (
            node.get("/ColorSpace"),
            *values(node.get("/ColorSpace")),
            *values(node.get("/Colorants")),
        ):
            _replace_within(each, space, depth=4)
        if at(node, "/G", "/Group", "/CS") == Name.DeviceCMYK and len(inks := members(node.get("/BC"))) == 4:
            node.BC = [(1 - ink) * (1 - inks[3]) for ink in inks[:3]]  # a mask's backdrop
    for node in found:  # the profile leads only one way, so nothing can be blended in it
        if node.get("/S") == Name.Transparency and node.get("/CS") == Name.DeviceCMYK:
            node.CS = Name.DeviceRGB


def _replace_within(outer: Node, space: Node, depth: int) -> None:
    for index, each in enumerate(members(outer)) if isinstance(outer, Array) and depth else ():
        if each == Name.DeviceCMYK:
            outer[index] = space
        _replace_within(each, space, depth - 1)


@cache
def _profile() -> bytes:
    """An input profile of ICC version 2, whose one table leads from the inks to Lab."""
    ramp, unit = bytes(range(256)), _fixed([1, 0, 0, 0, 1, 0, 0, 0, 1])
    table = b"".join(map(_lab, _as_shown()))
    tags = {
        b"desc": b"desc" + struct.pack(">4xI", 5) + b"CMYK\0" + bytes(78),
        b"cprt": b"text\0\0\0\0No copyright\0",
        b"wtpt": b"XYZ \0\0\0\0" + _fixed(D50),
        b"A2B0": b"mft1\0\0\0\0" + bytes([4, 3, STEPS, 0]) + unit + ramp * 4 + table + ramp * 3,
    }
    index, body, start = b"", b"", 132 + 12 * len(tags)
    for name, content in tags.items():
        index += struct.pack(">4sII", name, start + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    header = struct.pack(
        ">I4xI12s6H4s28x", start + len(body), 0x02100000, b"scnrCMYKLab ", 2000, 1, 1, 0, 0, 0, b"acsp"
    )
    return (header + _fixed(D50)).ljust(128, b"\0") + struct.pack(">I", len(tags)) + index + body


def _as_shown() -> list[bytes]:
    """The red, green and blue of each mixture of the inks."""
    side, levels = STEPS**2, [round(step * 255 / (STEPS - 1)) for step in range(STEPS)]
    inks = b"".join(map(bytes, itertools.product(levels, repeat=4)))
    with pikepdf.new() as pdf:
        page = pdf.add_blank_page(page_size=(side, side))
        chart = pdf.make_stream(inks, Subtype=Name.Image, Width=side, Height=side, BitsPerComponent=8)
        chart.ColorSpace = Name.DeviceCMYK
        page.Resources = Dictionary(XObject=Dictionary(Chart=chart))
        page.Contents = pdf.make_stream(f"{side} 0 0 {side} 0 0 cm /Chart Do".encode())
        pdf.save(saved := io.BytesIO())
    with closing(pypdfium2.PdfDocument(saved.getvalue())) as document:
        pixels = document[0].render().to_pil().convert("RGB").tobytes()
    return [pixels[start : start + 3] for start in range(0, len(pixels), 3)]


def _lab(rgb: bytes) -> bytes:
    light = [((n / 255 + 0.055) / 1.055) ** 2.4 if n > 10 else n / 255 / 12.92 for n in rgb]
    shares = (
        sum(map(float.__mul__, row, light)) / white for row, white in zip(SRGB_TO_XYZ, D50, strict=True)
    )
    x, y, z = (share ** (1 / 3) if share > 0.008856 else 7.787 * share + 16 / 116 for share in shares)
    return bytes(round(n) for n in ((116 * y - 16) * 2.55, 500 * (x - y) + 128, 200 * (y - z) + 128))


def _fixed(numbers: Sequence[float]) -> bytes:
    return b"".join(struct.pack(">i", round(number * 65536)) for number in numbers)
