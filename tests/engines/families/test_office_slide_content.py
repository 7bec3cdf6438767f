"""What LibreOffice alone would lose from a presentation."""

import copy
import io

import pytest
from lxml import etree

from recast.errors import ErrorCode
from tests.engines import samples, undrawable
from tests.engines.hidden import decks
from tests.engines.samples import codes, has_colour, page_texts, refused, saved, unzipped, zipped
from tests.engines.undrawable import MICROSOFT, OPEN

SPACES = undrawable.SPACES.format(f"{MICROSOFT}/drawing/2010/main").replace("xmlns:x", "xmlns:a14")
EQUATION = (
    f'<a14:m {SPACES}><oMath xmlns="{OPEN}/officeDocument/2006/math"><f><num><r><t>a+b</t></r></num>'
    "<den><r><t>c</t></r></den></f><r><t>=</t></r><sSup><e><r><t>x</t></r></e><sup><r><t>2</t></r></sup></sSup>"
    "</oMath></a14:m>"
)


def with_equation(*, picture):
    deck = samples.slides("")
    shapes = deck.slides[0].shapes
    shape, fallback = (decks.text_box(shapes, text).element for text in ("So ", " "))
    shape.txBody[-1].append(etree.fromstring(EQUATION))
    _, id = shapes.part.get_or_add_image_part(io.BytesIO(samples.picture()))
    fill = f'<a:blipFill {SPACES}><a:blip r:embed="{id}"/><a:stretch/></a:blipFill>'
    fallback.spPr[-1] = etree.fromstring(fill)
    branches = (
        f'<mc:AlternateContent {SPACES}><mc:Choice Requires="a14"/><mc:Fallback/></mc:AlternateContent>'
    )
    shapes._spTree.append(both := etree.fromstring(branches))
    both[0].append(shape)
    both[1].append(fallback)
    if not picture:
        del both[1]
    return saved(deck)


@pytest.mark.parametrize("picture", [True, False])
def test_an_equation_is_its_saved_picture_or_else_a_line_of_text(convert, picture):
    conversion = convert(with_equation(picture=picture), "pdf", "txt")
    (pdf,), (text,) = conversion.files
    assert text.read_text().strip() == r"So \frac{a+b}{c}=x^{2}"
    assert "(a+b)/c=x^2" in page_texts(pdf)[0]
    assert has_colour(pdf, (0, 0, 255)) == picture
    assert has_colour(pdf, (0, 0, 0)) != picture
    assert codes(conversion) == ([] if picture else ["content_dropped"])


@pytest.mark.parametrize("format", undrawable.HOSTS)
def test_an_svg_picture_is_drawn_rather_than_its_stand_in(convert, format):
    parts, host = unzipped(undrawable.with_picture(format)), undrawable.HOSTS[format][0]
    root = etree.fromstring(parts[host])
    extension = (
        f"<a:extLst {undrawable.SPACES.format(f'{MICROSOFT}/drawing/2016/SVG/main')}>"
        '<a:ext uri="{96DAC541-7B7A-43D3-8B79-37D633B846F1}"><x:svgBlip r:embed="svg"/></a:ext></a:extLst>'
    )
    root.find(".//{*}blip").append(etree.fromstring(extension))
    listing = etree.fromstring(parts[name := "/_rels/".join(host.rsplit("/", 1)) + ".rels"])
    listing.append(link := copy.deepcopy(listing[0]))
    link.attrib.update({"Id": "svg", "Type": f"{decks.RELATIONSHIP}/image", "Target": "/media/a.svg"})
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><circle r="20" fill="red"/></svg>'
    parts |= {host: etree.tostring(root), name: etree.tostring(listing), "media/a.svg": svg}
    assert has_colour(convert(zipped(parts), "pdf").files[0][0], (255, 0, 0))


def test_the_arrows_and_faces_that_powerpoint_makes_as_one_types(convert):
    deck = samples.slides("Then \uf0e0 \uf04a")
    run = deck.slides[0].shapes.title.text_frame.paragraphs[0].runs[0]
    run._r.get_or_add_rPr().append(etree.fromstring(f'<a:sym {SPACES} typeface="Wingdings" charset="2"/>'))
    assert page_texts(convert(saved(deck), "pdf").files[0][0])[0].split() == ["Then", "→", "☺"]


def test_threaded_comments(convert):
    deck, space = samples.slides("Title"), f"{MICROSOFT}/powerpoint/2018/8/main"
    body = "<x:txBody><a:p><a:r><a:t>{}</a:t></a:r></a:p></x:txBody>".format
    replies = f"<x:replyLst><x:reply>{body('Because')}</x:reply></x:replyLst>"
    decks.add_part(
        deck.slides[0],
        "/ppt/comments/modernComment_1.xml",
        "application/vnd.ms-powerpoint.comments+xml",
        f"{MICROSOFT}/2018/10/relationships/comments",
        f"<x:cmLst {undrawable.SPACES.format(space)}><x:cm>{replies}{body('Why')}</x:cm></x:cmLst>",
    )
    for source in saved(deck), convert(saved(deck), "odp").files[0][0]:
        text = convert(source, {"format": "txt", "hidden": True}).files[0][0]
        assert text.read_text().split() == ["Title", "Comments", "Why", "Because"]


def test_a_deck_whose_slides_are_all_hidden_says_so(convert):
    deck = samples.slides("Title")
    deck.slides[0].element.set("show", "0")
    with refused(ErrorCode.UNSUPPORTED_CONVERSION, "Every slide is hidden"):
        convert(saved(deck), "pdf")
