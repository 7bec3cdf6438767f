"""A deck or a document is lightened before it is printed, and its pages must not show it."""

import io
from contextlib import closing

import docx
import pptx
import pypdfium2
import pytest
from PIL import ExifTags, Image
from pptx.dml.color import RGBColor
from pptx.util import Inches

from tests.engines import samples
from tests.engines.hidden import decks
from tests.engines.samples import look, near, saved

RED, BLUE = (255, 0, 0), (0, 0, 255)
MANIFEST = "META-INF/manifest.xml"


def test_each_slide_keeps_its_own_layout(convert):
    deck = pptx.Presentation()
    for number, colour in (9, RED), (1, BLUE):
        (fill := deck.slide_layouts[number].background.fill).solid()
        fill.fore_color.rgb = RGBColor(*colour)
        deck.slides.add_slide(deck.slide_layouts[number]).shapes.title.text = f"Layout {number}"
    [[pdf]] = convert(saved(deck), "pdf").files
    assert samples.page_texts(pdf) == ["Layout 9", "Layout 1"]
    assert near(look(pdf, 0).getpixel((5, 5)), RED) and near(look(pdf, 1).getpixel((5, 5)), BLUE)


def halves(format):
    picture = Image.new("RGB", (1200, 600), RED)
    picture.paste(BLUE, (600, 0, 1200, 600))
    return io.BytesIO(saved(picture, format))


def pixels_per_inch(path):
    """Across and down, for each picture on the first page."""
    with closing(pypdfium2.PdfDocument(path)) as pdf:
        pictures = pdf[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
        return [(facts.horizontal_dpi, facts.vertical_dpi) for facts in (p.get_metadata() for p in pictures)]


def alone(shapes, picture):
    shapes.add_picture(picture, 0, 0, Inches(2), Inches(1))


def also_small(shapes, picture):
    alone(shapes, picture)
    shapes.add_picture(picture, Inches(4), 0, Inches(1), Inches(0.5))


def cropped(shapes, picture):
    shape = shapes.add_picture(picture, 0, 0, Inches(2), Inches(1))
    shape.crop_left = shape.crop_right = shape.crop_top = shape.crop_bottom = 0.125


def enlarged_by_its_group(shapes, picture):
    group = shapes.add_group_shape()
    group.shapes.add_picture(picture, 0, 0, Inches(1), Inches(0.5))
    group.width, group.height = Inches(2), Inches(1)


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize("place", [alone, also_small, cropped, enlarged_by_its_group])
def test_a_fine_picture_keeps_300_pixels_an_inch(convert, place, format):
    deck = samples.slides("")
    place(deck.slides[0].shapes, halves(format))
    [[pdf]] = convert(saved(deck), "pdf").files
    assert min(map(min, pixels_per_inch(pdf))) > 295
    assert near(look(pdf).getpixel((66, 36)), RED) and near(look(pdf).getpixel((78, 36)), BLUE)


def test_a_turned_cmyk_picture_in_a_group_is_scaled_too(convert):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 3
    deck = samples.slides("")
    photo = saved(Image.open(halves("PNG")).convert("CMYK"), "JPEG", exif=exif)
    group = deck.slides[0].shapes.add_group_shape()
    group.shapes.add_picture(io.BytesIO(photo), 0, 0, Inches(1), Inches(1))
    group.width = Inches(3)
    [[pdf]] = convert(saved(deck), "pdf").files
    assert min(map(min, pixels_per_inch(pdf))) > 295  # LibreOffice's own scaling keeps the picture's shape
    left, right = (look(pdf).getpixel((x, 36)) for x in (100, 116))
    assert left[0] > 200 > right[0] and right[2] > 120 > left[2]


def test_an_editable_copy_keeps_the_whole_picture(convert):
    deck = samples.slides("")
    alone(deck.slides[0].shapes, picture := halves("JPEG"))
    [_, [odp]] = convert(saved(deck), "pdf", "odp").files
    assert picture.getvalue() in samples.unzipped(odp.read_bytes()).values()


def test_an_odps_pictures_keep_their_detail_and_crops(convert):
    def frame(name, inches, style=""):
        place = f'svg:x="0in" svg:y="0in" svg:width="{inches}in" svg:height="{inches / 2}in" {style}'
        return f'<draw:frame {place}><draw:image xlink:href="{name}"/></draw:frame>'

    styles = (
        '<style:style style:name="right" style:family="graphic">'
        '<style:graphic-properties fo:clip="rect(0in, 0in, 0in, 2in)"/></style:style>'
    )
    frames = frame("./a.jpg", 2), frame("a.jpg", 1), frame("b.jpg", 1, 'draw:style-name="right"') * 2
    parts = samples.unzipped(decks.odp("".join(map(decks.odp_slide, frames)), automatic=styles))
    picture = saved(Image.open(halves("JPEG")), "JPEG", dpi=(300, 300))
    for name in "a.jpg", "b.jpg":
        entry = f'<m:file-entry m:full-path="{name}" m:media-type="image/jpeg"/></m:manifest>'.encode()
        parts |= {name: picture, MANIFEST: parts[MANIFEST].replace(b"</m:manifest>", entry)}
    [[pdf]] = convert(samples.zipped(parts), "pdf").files
    assert min(map(min, pixels_per_inch(pdf))) > 295
    assert near(look(pdf).getpixel((66, 36)), RED) and near(look(pdf).getpixel((78, 36)), BLUE)
    assert near(look(pdf, 2).getpixel((6, 18)), BLUE)


def test_an_odts_picture_keeps_its_contour_and_gives_away_nothing_outside_it(convert):
    style = (
        '<style:style style:name="g" style:family="graphic" style:parent-style-name="Graphics">'
        '<style:graphic-properties style:wrap="parallel" style:wrap-contour="true"/></style:style>'
    )
    frame = (
        '<text:p><draw:frame draw:style-name="g" text:anchor-type="paragraph" svg:width="1in" '
        'svg:height="0.5in"><draw:image xlink:href="a.jpg"/><draw:contour-polygon svg:width="4in" '
        'svg:height="2in" svg:viewBox="0 0 10 10" draw:points="0,0 4,0 4,10 0,10"/></draw:frame></text:p>'
    )
    parts = samples.unzipped(samples.odt(frame * 2, style))
    entry = b'<m:file-entry m:full-path="a.jpg" m:media-type="image/jpeg"/></m:manifest>'
    parts[MANIFEST] = parts[MANIFEST].replace(b"</m:manifest>", entry)
    parts["a.jpg"] = saved(Image.open(halves("JPEG")), "JPEG", dpi=(300, 300))
    [[pdf]] = convert(samples.zipped(parts), "pdf").files
    assert samples.has_colour(pdf, RED) and not samples.has_colour(pdf, BLUE)
    with closing(pypdfium2.PdfDocument(pdf)) as opened:
        held = next(opened[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])).get_bitmap().to_pil()
        assert near(held.convert("RGB").getpixel((held.width - 1, 0)), RED)


def test_a_picture_in_a_header_keeps_its_detail_and_crop(convert):
    document = docx.Document()
    header = document.sections[0].header
    picture = header.paragraphs[0].add_run().add_picture(halves("JPEG"), Inches(1), Inches(1))
    [fill] = picture._inline.xpath(".//pic:blipFill")
    fill.insert(1, fill.makeelement(docx.oxml.ns.qn("a:srcRect"), l="55000"))
    [[pdf], [odt]] = convert(saved(document), "pdf", "odt").files
    for each in pdf, convert(odt, "pdf").files[0][0]:
        assert min(map(min, pixels_per_inch(each))) > 295
        assert samples.has_colour(each, BLUE) and not samples.has_colour(each, RED)
