"""What cannot be drawn is never left out in silence."""

import io

import pytest

from tests.engines import samples, undrawable
from tests.engines.hidden import decks
from tests.engines.samples import codes, has_colour, saved, unzipped, zipped

BLUE = (0, 0, 255)


def dropped(conversion):
    return " ".join(each.message for each in conversion.warnings if each.code == "content_dropped")


@pytest.mark.parametrize("format", undrawable.HOSTS)
def test_it_is_warned_of_unless_the_file_has_a_picture_of_it(convert, format):
    for thing in undrawable.THINGS:
        assert thing in dropped(convert(undrawable.holding(thing, format), "pdf"))
    pictured = convert(undrawable.holding("chart", format, fallback=True), "pdf")
    assert has_colour(pictured.files[0][0], BLUE)
    assert codes(pictured) == []


@pytest.mark.parametrize("format", undrawable.HOSTS)
def test_a_picture_whose_data_is_missing(convert, format):
    parts = unzipped(undrawable.with_picture(format))
    source = zipped({name: part for name, part in parts.items() if "/media/" not in name})
    assert "a picture whose data is missing" in dropped(convert(source, "pdf"))


def test_smartart_is_drawn_from_its_saved_shapes(convert):
    parts, space = (
        unzipped(undrawable.holding("SmartArt", "pptx")),
        f"{undrawable.MICROSOFT}/drawing/2008/diagram",
    )
    pointer = (
        f'<x:extLst><a:ext uri="{space}"><d:dataModelExt xmlns:d="{space}" relId="saved"/></a:ext></x:extLst>'
    )
    kind = f"{undrawable.MICROSOFT}/2007/relationships/diagramDrawing"
    link = f'<Relationship Id="saved" Type="{kind}" Target="../diagrams/drawing1.xml"/>'
    for name, addition in ("ppt/diagrams/data1.xml", pointer), ("ppt/slides/_rels/slide1.xml.rels", link):
        start, _, end = parts[name].decode().rpartition("</")
        parts[name] = f"{start}{addition}</{end}"
    parts["ppt/diagrams/drawing1.xml"] = (
        f'<x:drawing {undrawable.SPACES.format(space)}><x:spTree><x:grpSpPr/><x:sp modelId="2">'
        '<x:nvSpPr><x:cNvPr id="0" name=""/><x:cNvSpPr/></x:nvSpPr><x:spPr>'
        f'<a:xfrm>{undrawable.FRAME}</a:xfrm><a:prstGeom prst="rect"/><a:solidFill><a:srgbClr val="0000FF"/>'
        "</a:solidFill></x:spPr></x:sp></x:spTree></x:drawing>"
    )
    conversion = convert(zipped(parts), "pdf")
    assert has_colour(conversion.files[0][0], BLUE)
    assert codes(conversion) == []


def test_a_video_needs_a_poster(convert):
    deck, poster = samples.slides("Film"), io.BytesIO(samples.picture())
    film = deck.slides[0].shapes.add_movie(io.BytesIO(b"film"), 0, 0, 900_000, 900_000, poster, "video/mp4")
    assert codes(convert(saved(deck), "pdf")) == []
    film.element.blipFill.clear()
    assert "no poster" in dropped(convert(saved(deck), "pdf"))
    frame = (
        '<draw:frame svg:width="9cm" svg:height="5cm"><draw:plugin xlink:href="Media/a.mp4"/></draw:frame>'
    )
    assert "no poster" in dropped(convert(decks.odp(decks.odp_slide(frame)), "pdf"))


def test_in_the_old_formats(convert, tmp_path):
    whole = samples.written_by_libreoffice({"docx:doc": undrawable.with_picture("docx")}, tmp_path)["doc"]
    assert codes(convert(whole, "pdf")) == []
    assert "a picture" in dropped(convert(whole.replace(b"\x89PNG", b"none"), "pdf"))
    embedded = rb"{\rtf1 Text{\object\objemb{\*\objclass Other}{\*\objdata 0105000002000000}%b}\par}"
    assert "an embedded object" in dropped(convert(embedded % b"", "pdf"))
    picture = rb"{\result{\pict\pngblip %b}}" % samples.picture().hex().encode()
    assert codes(convert(embedded % picture, "pdf")) == []
    assert "a picture" in dropped(convert(rb"{\rtf1 Text{\pict\pngblip\picw20\pich20 }\par}", "pdf"))
