"""A picture as a PDF holds it. Its samples stay in their own colour space, so none is converted."""

import io
import zlib
from typing import NamedTuple

import pikepdf
from pikepdf import Array, Name, Stream
from PIL import Image

from recast_engines.shared.pdf_objects import Node, at, members, numbers_in

Image.MAX_IMAGE_PIXELS = None  # the size is checked against the limits before a picture is decoded

BANDS = {"/DeviceGray": 1, "/CalGray": 1, "/Separation": 1, "/DeviceRGB": 3, "/CalRGB": 3, "/DeviceCMYK": 4}
MODES = {1: "L", 3: "RGB", 4: "CMYK"}
FILES = {"/DCTDecode": "JPEG", "/JPXDecode": "JPEG2000"}
PLAIN_FILTERS = {"/FlateDecode", "/LZWDecode", "/RunLengthDecode", "/ASCII85Decode", "/ASCIIHexDecode"}
DEPTHS = {2: ";2", 4: ";4", 8: "", 16: ";16B"}  # as Pillow names them
FIRST_PNG_PREDICTOR = 10
Size = tuple[int, int]


class Stored(NamedTuple):
    """It holds none of the PDF's objects, so any thread may decode it."""

    content: bytes
    packing: str  # one of `FILES`, or "png", "zlib" or "none"
    size: Size
    bands: int
    bits: int
    palette: bytes
    keyed: bool  # certain exact values are transparent

    def decode(self) -> Image.Image:
        if self.packing in FILES.values():
            image: Image.Image = Image.open(io.BytesIO(self.content), formats=[self.packing])
            if (image.size, image.mode) != (self.size, MODES[self.bands]):
                raise ValueError("the picture is not what the PDF says")
            return image
        mode, content = "P" if self.palette else MODES[self.bands], self.content
        if self.packing == "zlib":
            row = -(-self.size[0] * self.bits * (1 if self.palette else self.bands) // 8)
            content = zlib.decompressobj().decompress(content, row * self.size[1])
        decoder = "zip" if self.packing == "png" else "raw"
        return Image.frombytes(mode, self.size, content, decoder, mode + DEPTHS[self.bits])


def size_of(picture: Stream) -> Size:
    width, height = at(picture, "/Width"), at(picture, "/Height")
    return (width, height) if all(isinstance(side, int) and side > 0 for side in (width, height)) else (0, 0)


def base_space(picture: Stream) -> Node:
    """Of an indexed picture, that of its palette."""
    space = at(picture, "/ColorSpace")
    return parts[1] if len(parts := members(space)) == 4 and parts[0] == Name.Indexed else space


def read(picture: Stream) -> Stored | None:
    """None for a picture that cannot be changed safely, and for one in black and white."""
    filters = [str(each) for each in members(at(picture, "/Filter"))]
    settings = [*members(at(picture, "/DecodeParms")), *[None] * len(filters)][: len(filters)]
    packing = FILES.get(filters[-1], "none") if filters else "none"
    bits = 8 if packing == "JPEG2000" else at(picture, "/BitsPerComponent")
    bands, palette = _bands(base_space(picture)), _palette(at(picture, "/ColorSpace"))
    keyed, size = isinstance(at(picture, "/Mask"), Array), size_of(picture)
    decode = numbers_in(at(picture, "/Decode"))
    if (
        not isinstance(bits, int)
        or bits not in DEPTHS
        or not bands
        or palette is None
        or (palette and decode not in ([], [0, 2**bits - 1]))
        or (keyed and bits != 8)
        or (packing != "none" and (keyed or palette or at(settings[-1], "/ColorTransform") == 0))
        or (packing == "JPEG2000" and (bands == 4 or decode or at(picture, "/SMaskInData")))
        # Colours that were blended with a matte must keep the very pixels of their mask.
        or at(picture, "/Matte") is not None
        or at(picture, "/SMask", "/Matte") is not None
    ):
        return None
    if filters[-1:] == ["/FlateDecode"]:
        packing = _flate_packing(settings[-1], (size[0], 1 if palette else bands, bits))
    outer = filters if packing == "none" else filters[:-1]
    if not PLAIN_FILTERS.issuperset(outer):
        return None
    return Stored(_unwrapped(picture, outer, settings), packing, size, bands, bits, palette, keyed)


def read_mask(picture: Stream) -> Stored | None:
    """Its soft mask, if that is of the usual kind."""
    mask = at(picture, "/SMask")
    if not isinstance(mask, Stream) or at(mask, "/ColorSpace") != Name.DeviceGray:
        return None
    usual = numbers_in(at(mask, "/Decode")) in ([], [0, 1])
    return read(mask) if usual and (0, 0) < size_of(mask) == size_of(picture) else None


def _flate_packing(settings: Node, layout: tuple[int, int, int]) -> str:
    """The usual kinds are left packed, to be unpacked side by side."""
    predictor = at(settings, "/Predictor") or 1
    stated = (
        at(settings, "/Columns") or 1,
        at(settings, "/Colors") or 1,
        at(settings, "/BitsPerComponent") or 8,
    )
    if predictor == 1:
        return "zlib"
    return "png" if predictor in range(FIRST_PNG_PREDICTOR, 16) and stated == layout else "none"


def _unwrapped(picture: Stream, filters: list[str], settings: list[Node]) -> bytes:
    if not filters:
        return picture.read_raw_bytes()
    with pikepdf.new() as scratch:
        copy = scratch.make_stream(
            picture.read_raw_bytes(),
            Filter=[Name(each) for each in filters],
            DecodeParms=[_detached(each) for each in settings[: len(filters)]],
        )
        return copy.read_bytes(pikepdf.StreamDecodeLevel.specialized)


def _detached(settings: Node) -> Node:
    """A filter's settings, for use in another PDF."""
    if not isinstance(settings, pikepdf.Dictionary):
        return None
    return pikepdf.Dictionary({key: value for key, value in settings.items() if isinstance(value, int)})


def _bands(space: Node) -> int:
    match members(space):
        case [Name.ICCBased, profile] if isinstance(count := at(profile, "/N"), int) and count in MODES:
            return count
        case [Name() as family, *_]:
            return BANDS.get(str(family), 0)
    return 0


def _palette(space: Node) -> bytes | None:
    """Empty if the space is not indexed, and None if its palette is unsound."""
    match members(space):
        case [Name.Indexed, base, int(highest), Stream() | pikepdf.String() as table] if 0 <= highest < 256:
            colours, length = (
                table.read_bytes() if isinstance(table, Stream) else bytes(table),
                (highest + 1) * _bands(base),
            )
            return colours[:length] if len(colours) >= length else None
        case [Name.Indexed, *_]:
            return None
    return b""
