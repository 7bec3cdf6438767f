"""A TIFF's page that goes into a PDF in the compression that it has, which is quick and loses nothing."""

import io
from contextlib import suppress
from pathlib import Path

import pyvips
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Tags

from recast_engines.families.image import stored_jpeg, tiff
from recast_engines.families.image.to_pdf import Encoded

Tag = ExifTags.Base
FAX, GROUP_4, DEFLATE = (2, 3, 4), 4, (8, 32946)
WHITE_IS_0, BLACK_IS_0, RGB = 0, 1, 2
UNCOMPRESSED_MODE = 2  # of Group 4, which PDF lacks
REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def read(source: Path, page: tiff.Page) -> Encoded | None:
    """None if it must be encoded anew. A damaged fax raises the decoder's error."""
    tags, encoded = tiff.tags(source, page), None
    if Tag.InterColorProfile in tags or Tag.ExtraSamples in tags or {*tags.get(Tag.SampleFormat, ())} - {1}:
        return None
    with suppress(pyvips.Error):  # other readers may make something else of a page with the least flaw
        encoded = _as_it_is(source, page, tags)
    if not encoded and _is_fax(tags):
        encoded = _as_group_4(tiff.load(source, page, "error"))
    return encoded and encoded._replace(orientation=min(tags.get(Tag.Orientation, 1), 8))  # as libvips does


def _is_fax(tags: Tags) -> bool:
    colours, bands = tags.get(Tag.PhotometricInterpretation), tags.get(Tag.SamplesPerPixel, 1)
    return tags.get(Tag.Compression) in FAX and colours in (WHITE_IS_0, BLACK_IS_0) and bands == 1


def _as_it_is(source: Path, page: tiff.Page, tags: Tags) -> Encoded | None:
    """Only a page in one strip, since each strip is compressed alone."""
    starts, lengths = tags.get(Tag.StripOffsets, ()), tags.get(Tag.StripByteCounts, ())
    if not len(starts) == len(lengths) == 1 or Tag.TileWidth in tags:
        return None
    image = tiff.load(source, page, "warning")
    shape, compression = (image.width, image.height, image.bands), tags.get(Tag.Compression)
    kind = tags.get(Tag.PhotometricInterpretation), image.bands, *{*tags.get(Tag.BitsPerSample, ())}
    if lengths[0] > image.width * image.height * image.bands * 2:  # it holds more than the page
        return None

    def strip() -> bytes:
        with source.open("rb") as file:
            file.seek(starts[0])
            return file.read(lengths[0])

    def checked() -> bytes:
        image.crop(0, image.height - 1, 1, 1).avg()  # the last row is reached through all the others
        return strip().translate(REVERSED_BITS) if tags.get(Tag.FillOrder) == 2 else strip()

    if compression == GROUP_4 and _is_fax(tags) and not tags.get(Tag.T6Options, 0) & UNCOMPRESSED_MODE:
        return _group_4(checked(), *shape[:2], inverted=kind[0] == BLACK_IS_0)
    if compression in DEFLATE and kind in ((BLACK_IS_0, 1, 8), (RGB, 3, 8)):
        rows = f"/Predictor {tags.get(Tag.Predictor, 1):d}/Columns {image.width}/Colors {image.bands}"
        return Encoded(checked(), f"/FlateDecode/DecodeParms<<{rows}>>", *shape)
    if compression == tiff.JPEG and kind in ((BLACK_IS_0, 1, 8), (tiff.YCBCR, 3, 8)):
        tables = tags.get(Tag.JPEGTables)  # a JPEG of their own, whose end goes with the strip's start
        jpeg = stored_jpeg.read(tables[:-2] + strip()[2:] if tables else strip())
        if jpeg and (jpeg.width, jpeg.height, jpeg.bands) == shape:
            return jpeg._replace(profile=b"")
    return None


def _as_group_4(image: pyvips.Image) -> Encoded:
    size, file = (image.width, image.height), io.BytesIO()
    ink = Image.frombytes("1", size, image.invert().write_to_memory(), "raw", "1;8")
    ink.save(file, "TIFF", compression="group4", strip_size=image.width * image.height)
    written = Tags(file.getvalue()[:8])
    file.seek(written.next)
    written.load(file)
    [start], [length] = written[Tag.StripOffsets], written[Tag.StripByteCounts]
    return _group_4(file.getvalue()[start : start + length], *size, inverted=False)


def _group_4(content: bytes, width: int, height: int, *, inverted: bool) -> Encoded:
    rows = f"/K -1/Columns {width}/Rows {height}" + "/BlackIs1 true" * inverted
    return Encoded(content, f"/CCITTFaxDecode/DecodeParms<<{rows}>>", width, height, 1, depth=1)
