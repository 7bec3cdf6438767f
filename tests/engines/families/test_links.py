"""With no sandbox at all, the engines' own settings still keep a file from reaching outside itself."""

import base64
import io
import re
from pathlib import Path

import docx
import openpyxl
import pypdfium2
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from PIL import Image

from recast.messages.limits import Limits
from recast_engines import Engines
from tests.engines import samples
from tests.engines.canary import SECRET
from tests.engines.samples import codes, has_colour, page_texts

RED, BLUE = (255, 0, 0), (0, 0, 255)


@pytest.fixture(scope="module")
def unconfined():
    with pytest.MonkeyPatch.context() as patch, Engines(Limits()) as engines:
        patch.syspath_prepend(Path(__file__).parents[1] / "stubs" / "site-packages")
        patch.setattr("recast_engines.isolation.process.WORKER", "unconfined_worker")
        yield engines


def linked_docx(*links):
    file = docx.Document()
    file.add_picture(io.BytesIO(samples.picture()))
    for link in links:
        blip = file.add_picture(io.BytesIO(samples.picture()))._inline.xpath(".//a:blip")[0]
        del blip.attrib[qn("r:embed")]
        blip.set(qn("r:link"), file.part.relate_to(link, RELATIONSHIP_TYPE.IMAGE, is_external=True))
    return samples.saved(file)


def linked_odt(canary):
    frame = (
        '<text:p><draw:frame svg:width="3cm" svg:height="3cm">'
        '<draw:{} xlink:href="{}"/></draw:frame></text:p>'
    )
    section = '<text:section text:name="s"><text:section-source xlink:href="{}"/><text:p/></text:section>'
    frames = [
        frame.format(kind, url)
        for kind in ("image", "object")
        for url in (canary.picture.as_uri(), canary.url)
    ]
    backgrounds = "".join(
        f'<style:style style:name="p{n}" style:family="paragraph"><style:paragraph-properties>'
        f'<style:background-image xlink:href="{url}"/></style:paragraph-properties></style:style>'
        for n, url in enumerate((canary.picture.as_uri(), canary.url))
    )
    text = '<text:p text:style-name="p0">A</text:p><text:p text:style-name="p1">B</text:p>'
    return samples.odt("".join(frames) + section.format(canary.text.as_uri()) + text, backgrounds)


def linked_rtf(canary):
    field = r'{{\field{{\*\fldinst INCLUDEPICTURE "{}" \\d}}{{\fldrslt }}}}'
    return (r"{\rtf1 Text" + field.format(canary.picture.as_uri()) + field.format(canary.url) + "}").encode()


def with_linked_pictures(package, link):
    parts = samples.unzipped(package)
    for name, content in parts.items():
        outside = f'Target="{link}" TargetMode="External"'.encode()
        parts[name] = re.sub(rb'Target="[^"]*media/[^"]*"', outside, content).replace(b"r:embed", b"r:link")
    return samples.zipped(parts)


def linked_xlsx(link):
    book = samples.workbook(["Text"])
    book.active.add_image(openpyxl.drawing.image.Image(io.BytesIO(samples.picture())), "B2")
    return with_linked_pictures(samples.saved(book), link)


def linked_pptx(link):
    deck = samples.slides("Text")
    deck.slides[0].shapes.add_picture(io.BytesIO(samples.picture()), 0, 0)
    parts = samples.unzipped(with_linked_pictures(samples.saved(deck), link))
    slide = parts["ppt/slides/slide1.xml"]
    fill = b"<a:blipFill>%b<a:stretch/></a:blipFill>" % re.search(rb"<a:blip [^>]*/>", slide)[0]
    background = slide.replace(b"<p:cSld>", b"<p:cSld><p:bg><p:bgPr>%b</p:bgPr></p:bg>" % fill)
    return samples.zipped(parts | {"ppt/slides/slide1.xml": background})


def assert_nothing_came_in(result, canary):
    [[pdf], *editable] = result.files
    assert not canary.called and not has_colour(pdf, RED) and SECRET not in "".join(page_texts(pdf))
    for [path] in editable:
        for content in samples.unzipped(path.read_bytes()).values():
            assert SECRET.encode() not in content
            assert not content.startswith(b"\x89PNG") or Image.open(io.BytesIO(content)).size != (50, 50)


def test_libreoffice_alone_follows_no_link(convert, unconfined, canary):
    links = canary.picture.as_uri(), canary.url
    sources = [(linked_docx(*links), "odt"), (linked_odt(canary), "docx"), (linked_rtf(canary), "docx")]
    sources += [
        (make(link), to) for link in links for make, to in ((linked_xlsx, "ods"), (linked_pptx, "odp"))
    ]
    for number, (source, editable) in enumerate(sources):
        result = convert(source, "pdf", editable, using=unconfined, seconds=30)
        assert_nothing_came_in(result, canary)
        assert codes(result) == ["link_blocked"], result.source_info.format
        assert has_colour(result.files[0][0], BLUE) == (number == 0)  # the embedded picture
        if editable in ("ods", "odp"):
            again = convert(result.files[1][0], "pdf", using=unconfined, seconds=30)
            assert_nothing_came_in(again, canary)
            assert codes(again) == ["link_blocked"], editable


def test_nor_in_the_old_formats(convert, unconfined, canary, tmp_path):
    # The picture comes into being only after the files are written, or they would hold a copy.
    link = (later := canary.folder / "later.png").as_uri()
    sources = {"docx:doc": linked_docx(link), "xlsx:xls": linked_xlsx(link), "pptx:ppt": linked_pptx(link)}
    old = samples.written_by_libreoffice(sources, tmp_path)
    later.write_bytes(canary.picture.read_bytes())
    for format, content in old.items():
        result = convert(content, "pdf", f"{format}x", using=unconfined, seconds=30)
        assert_nothing_came_in(result, canary)
        assert codes(result) == ["link_blocked"], format


def test_a_formula_fetches_nothing(convert, unconfined, canary):
    formulas = [f'=_xlfn.WEBSERVICE("{link}")' for link in (canary.url, canary.text.as_uri())]
    book = samples.workbook(["Text"], formulas, [f"='{canary.text.as_uri()}'#$secret.A1"])
    assert_nothing_came_in(convert(samples.saved(book), "pdf", "ods", using=unconfined, seconds=30), canary)


def test_the_browser_alone_follows_no_link(convert, unconfined, canary):
    embedded = f'<img src="data:image/png;base64,{base64.b64encode(samples.picture()).decode()}">'
    ways = (
        '<img src="{}">',
        '<style>@import "{}";</style>',
        '<link rel="stylesheet" href="{}">',
        '<link rel="attachment" href="{}">',
        '<a rel="attachment" href="{}">a</a>',
        '<p style="background: url({})">a</p>',
        '<object data="{}"></object>',
        '<iframe src="{}"></iframe>',
        '<svg width="50" height="50"><image href="{}" width="50" height="50"/></svg>',
        "<style>@font-face {{ font-family: a; src: url({}) }}</style><p style='font: 9pt a, serif'>a",
    )
    links = canary.picture, canary.picture.as_uri(), canary.text.as_uri(), canary.url
    for way, name in [*((way, "a.html") for way in ways), ("\n\n![a]({})", "a.md")]:
        page = embedded + "".join(map(way.format, links))
        result = convert(page.encode(), "pdf", name=name, using=unconfined, seconds=30)
        assert_nothing_came_in(result, canary)
        # One warning names the bare path, as a file that was not sent, and the other names the addresses.
        blocked = [] if "attachment" in way else ["link_blocked"] * 2
        dropped = ["content_dropped"] if "attachment" in way or "object" in way else []
        assert codes(result) == dropped + blocked, way
        assert (
            has_colour(pdf := result.files[0][0], BLUE)
            and pypdfium2.PdfDocument(pdf).count_attachments() == 0
        )


def test_the_svg_renderer_alone_follows_no_link(convert, unconfined, canary):
    links = canary.picture, canary.picture.as_uri(), canary.url
    images = "".join(f'<image href="{link}" width="50" height="50"/>' for link in links)
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="50" height="50">{images}</svg>'
    result = convert(svg.encode(), "png", using=unconfined, seconds=30)
    assert not canary.called and not has_colour(result.files[0][0], RED)
    assert codes(result) == ["link_blocked"]
