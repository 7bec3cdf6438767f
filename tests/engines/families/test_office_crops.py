"""What is cropped away is absent from a PDF. Every picture here is blue where it shows, and red elsewhere."""

import io
import re

import docx
import numpy
import openpyxl
import pikepdf
import pypdfium2
import pytest
from lxml import etree
from PIL import Image, ImageDraw
from pptx.enum.shapes import MSO_SHAPE
from pptx.util import Cm

from tests.engines import samples
from tests.engines.samples import codes, page_texts, saved, unzipped, zipped

CROP = b'<a:srcRect xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" l="25000" r="25000"/>'
DRAWING = b"""<svg xmlns="http://www.w3.org/2000/svg" width="600" height="400">
<path d="M0 200H100V400H0zM500 200H600V400H500z" fill="red"/><path d="M200 200H400V400H200z" fill="blue"/>
<text x="10" y="100" font-size="30" font-family="Liberation Mono"
xml:space="preserve">Quokka    Shown           Zebu</text></svg>"""
RTF = rb"{\rtf1{\pict\jpegblip\picw400\pich300\picwgoal6000\pichgoal4500\piccropl1500\piccropr1500 %b}}"


def photo(format="JPEG", mode="RGB", **options):
    image = Image.new("RGB", (400, 300), "red")
    grain = Image.effect_noise((54, 75), 30).resize((216, 300), Image.Resampling.BICUBIC).convert("RGB")
    image.paste(
        Image.blend(grain, Image.new("RGB", grain.size, "blue"), 0.6).crop((0, 0, 200, 300)), (100, 0)
    )
    return io.BytesIO(saved(image.convert(mode), format, **options))


def deck(*pictures):
    file = samples.slides(*[""] * len(pictures))
    for slide, picture in zip(file.slides, pictures, strict=True):
        shape = slide.shapes.add_picture(picture, Cm(4), Cm(4), Cm(8), Cm(12))
        shape.crop_left = shape.crop_right = 0.25
    return file


def document():
    file = docx.Document()
    fill = file.add_picture(photo(), Cm(4), Cm(6))._inline.graphic.graphicData.pic.blipFill
    fill.insert(1, etree.fromstring(CROP))
    return saved(file)


def workbook():
    file = samples.workbook(["a"])
    file.active.add_image(openpyxl.drawing.image.Image(photo()), "A2")
    parts, name = unzipped(saved(file)), "xl/drawings/drawing1.xml"
    return zipped(parts | {name: parts[name].replace(b"<a:stretch", CROP + b"<a:stretch")})


def embedded(pdf):
    with pikepdf.open(pdf) as file:
        streams = [each for each in file.objects if isinstance(each, pikepdf.Stream)]
        pictures = [each for each in streams if each.get("/Subtype") == "/Image"]
        return [pikepdf.PdfImage(each).as_pil_image(apply_mask=False).convert("RGB") for each in pictures]


def share(image, channel):
    """Of the pixels that are plainly red (0) or blue (2)."""
    pixels = numpy.asarray(image.convert("RGB"), int)
    return (pixels[..., channel] - numpy.delete(pixels, channel, 2).max(2) > 90).mean()


def assert_cut(pdf):
    pictures = embedded(pdf)
    assert max(share(each, 2) for each in pictures) > 0.3
    assert max(share(each, 0) for each in pictures) < 0.01  # LibreOffice may round a crop by a pixel
    assert all(share(samples.look(pdf, page), 2) > 0.02 for page in range(len(page_texts(pdf))))


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    made = {"docx": document(), "xlsx": workbook(), "pptx": saved(deck(photo()))}
    made["rtf"] = RTF % photo(dpi=(96, 96)).getvalue().hex().encode()
    others = ("docx:doc", "docx:odt", "xlsx:xls", "xlsx:ods", "pptx:ppt", "pptx:odp")
    wanted = {each: made[each[:4]] for each in others} | {"svg:emf": DRAWING}
    return made | samples.written_by_libreoffice(wanted, tmp_path_factory.mktemp("crops"))


@pytest.mark.parametrize("format", ["docx", "doc", "odt", "rtf", "xlsx", "xls", "ods", "pptx", "ppt", "odp"])
def test_every_format(convert, sources, format):
    assert_cut(convert(sources[format], "pdf").files[0][0])


def test_every_kind_of_picture_also_turned_and_in_pdfa(convert):
    kinds = [
        ("PNG", "RGB"),
        ("PNG", "RGBA"),
        ("GIF", "P"),
        ("TIFF", "RGB"),
        ("JPEG", "CMYK"),
        ("JPEG", "RGB"),
    ]
    file = deck(*(photo(*kind) for kind in kinds))
    file.slides[-1].shapes[1].rotation = 30
    for (pdf,) in convert(saved(file), "pdf", {"format": "pdf", "pdfa": True}).files:
        assert_cut(pdf)


def test_a_black_and_white_scan_keeps_its_colours(convert):
    scan = Image.new("1", (400, 300), 0)
    scan.paste(1, (100, 0, 300, 200))
    pdf = convert(saved(deck(io.BytesIO(saved(scan, "PNG")))), "pdf").files[0][0]
    assert [each.size for each in embedded(pdf)] == [(200, 300)]
    page = samples.look(pdf).convert("L")
    assert (page.getpixel((220, 200)), page.getpixel((220, 420))) == (255, 0)


def test_the_corners_of_a_picture_that_is_cropped_to_a_shape(convert):
    image = Image.new("RGB", (400, 400), "red")
    ImageDraw.Draw(image).ellipse((-6, -6, 406, 406), "blue")
    file = samples.slides("")
    shape = file.slides[0].shapes.add_picture(io.BytesIO(saved(image, "PNG")), 0, 0, Cm(10))
    shape.auto_shape_type = MSO_SHAPE.OVAL
    assert_cut(convert(saved(file), "pdf").files[0][0])


def test_what_shows_loses_no_quality(convert):
    file = deck(photo())
    (kept,) = embedded(convert(saved(file), "pdf").files[0][0])
    shape = file.slides[0].shapes[1]
    shape.crop_left = shape.crop_right = 0
    (whole,) = embedded(convert(saved(file), "pdf").files[0][0])
    before, after = numpy.asarray(whole, float)[:, 102:298], numpy.asarray(kept, float)[:, -198:-2]
    assert numpy.sqrt(((before - after) ** 2).mean()) < 1.5  # of 255


def test_a_picture_that_is_cropped_twice_shows_both_parts(convert):
    file = deck(source := photo(), source)
    second = file.slides[1].shapes[1]
    second.crop_left, second.crop_right = 0.8, 0
    (both,), (one,) = convert(saved(file), "pdf", {"format": "pdf", "pages": "1"}).files
    assert share(samples.look(both, 0), 2) > 0.15
    assert share(samples.look(both, 1), 0) > 0.15
    assert_cut(one)


def test_the_text_and_lines_of_a_drawing(convert, sources):
    conversion = convert(saved(deck(io.BytesIO(sources["emf"]))), "pdf", "txt")
    (pdf,), (text,) = conversion.files
    assert text.read_text().split() == ["Shown"]
    assert codes(conversion).count("hidden_content") == 1
    with pikepdf.open(pdf) as file:  # without its clips
        content = file.pages[0].Contents
        content.write(re.sub(rb"\bW\*? ?\s", b" ", content.read_bytes()))
        unclipped = pypdfium2.PdfDocument(saved(file))[0].render().to_pil()
    assert share(unclipped, 0) == 0 < share(unclipped, 2)


def test_an_editable_copy_keeps_the_crop_and_the_whole_picture(convert, sources):
    parts = unzipped(convert(sources["pptx"], "odp").files[0][0].read_bytes())
    (picture,) = [part for name, part in parts.items() if name.endswith(".jpg")]
    assert share(Image.open(io.BytesIO(picture)), 0) > 0.45
    assert re.search(rb'fo:clip="rect\(0\w+, [1-9]', parts["content.xml"])


@pytest.mark.parametrize("format", ["pptx", "odp"])
def test_the_edge_of_a_slide_crops_a_picture(convert, format):
    file = samples.slides("")
    image = Image.new("RGB", (400, 300), "red")
    image.paste("blue", (0, 0, 210, 300))
    file.slides[0].shapes.add_picture(io.BytesIO(saved(image, "PNG")), file.slide_width - Cm(4), 0, Cm(8))
    # Text that runs over the edge has the page looked at more closely.
    box = file.slides[0].shapes.add_textbox(0, file.slide_height - Cm(1), Cm(8), Cm(1))
    box.text = "\n".join(["Line"] * 5)
    source = saved(file) if format == "pptx" else convert(saved(file), format).files[0][0]
    assert_cut(convert(source, "pdf").files[0][0])
