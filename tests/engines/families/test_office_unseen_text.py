"""Text that no reader sees: it has no fill, lies off its slide or is in a hidden shape."""

import re

import olefile
from lxml import etree

from recast_engines.shared.hidden.rule import Hidden
from tests.engines import samples, spreadsheets
from tests.engines.hidden import decks
from tests.engines.hidden.test_every_target import found, warned
from tests.engines.word import docx, paragraph, run, style

A = 'xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"'
NO_FILL = f"<a:noFill {A}/>"
CLEAR = f'<a:solidFill {A}><a:srgbClr val="FF0000"><a:alpha val="0"/></a:srgbClr></a:solidFill>'
OUTLINE = f'<a:ln {A} w="9525"><a:solidFill><a:srgbClr val="FF0000"/></a:solidFill></a:ln>'


def check(convert, source, shown, unseen, kinds):
    result = convert(source, "pdf", "txt", {"format": "txt", "hidden": True})
    pdf, txt, whole = result.files
    assert found(shown + unseen, pdf) == found(shown + unseen, txt) == set(shown)
    assert found(shown + unseen, whole) == {*shown, *unseen}
    assert warned(result) == kinds
    return pdf


def test_on_a_slide(convert):
    deck = samples.slides("Heading ")
    shapes = deck.slides[0].shapes

    def add(shape, text, *looks):
        (piece := shape.text_frame.paragraphs[0].add_run()).text = text
        piece.font._element.extend(map(etree.fromstring, looks))

    add(shapes.title, "Titleword", NO_FILL)
    add(box := decks.text_box(shapes, "Plain "), "Unfilled ", NO_FILL)
    add(box, "Clearword ", CLEAR)
    add(box, "Hollow", OUTLINE, NO_FILL)
    inherited = f"<a:lvl1pPr {A}><a:defRPr>{NO_FILL}</a:defRPr></a:lvl1pPr>"
    heir = decks.text_box(shapes, "Heirword", top=10)
    heir.element.find(".//{*}lstStyle").append(etree.fromstring(inherited))
    low = decks.text_box(shapes, "Staying\n\n\n\nSunken\nofficial", top=17)
    low.text_frame.paragraphs[-1].runs[0].hyperlink.address = "https://example.com/Sunkenlink"
    shown = ["Heading", "Plain", "Hollow", "Staying"]
    unseen = ["Titleword", "Unfilled", "Clearword", "Heirword", "Sunken"]
    check(convert, samples.saved(deck), shown, unseen, {Hidden.TEXT, Hidden.CROPPED})


def test_a_title_goes_only_if_nothing_shows_it(convert):
    clear = '<a:srgbClr val="FFFFFF"><a:alpha val="0"/></a:srgbClr>'
    red = '<a:srgbClr val="FF0000"/>'
    looks = {
        "Highlighted": [f"<a:highlight {A}>{clear}</a:highlight>"],
        "Glowing": [NO_FILL, f'<a:effectLst {A}><a:glow rad="60000">{red}</a:glow></a:effectLst>'],
        "Patterned": [
            f'<a:pattFill {A} prst="pct50"><a:fgClr>{red}</a:fgClr><a:bgClr>{clear}</a:bgClr></a:pattFill>'
        ],
    }
    heirs = {"Refilled": [f"<a:solidFill {A}>{red}</a:solidFill>"], "Hollow": [OUTLINE], "Layoutword": []}
    deck = samples.slides()
    unfilled = f"<a:lvl1pPr {A}><a:defRPr>{NO_FILL}</a:defRPr></a:lvl1pPr>"
    deck.slide_layouts[1].placeholders[0].element.find(".//{*}lstStyle").append(etree.fromstring(unfilled))
    for text, look in (looks | heirs).items():
        title = deck.slides.add_slide(deck.slide_layouts[1 if text in heirs else 5]).shapes.title
        title.text = text
        if look:
            title.text_frame.paragraphs[0].runs[0].font._element.extend(map(etree.fromstring, look))
    source = samples.saved(deck)
    check(convert, source, [*looks, "Refilled", "Hollow"], ["Layoutword"], {Hidden.TEXT})
    [pdf] = convert(source, {"format": "pdf", "hidden": True}).files[0]
    assert all(samples.look(pdf, page).convert("L").getextrema()[0] < 200 for page in range(6))


def test_in_an_odp(convert):
    space = 'xmlns:l="urn:org:documentfoundation:names:experimental:office:xmlns:loext:1.0"'
    looks = {
        "Clearword": 'fo:color="#ff0000" l:opacity="0%"',
        "Unfilled": 'fo:color="#ff0000" l:opacity="1%"',
        "Paleword": 'fo:color="#ff0000" l:opacity="20%"',
    }
    styles = "".join(
        f'<style:style style:name="{name}" style:family="text"><style:text-properties {space} {look}/>'
        "</style:style>"
        for name, look in looks.items()
    )
    spans = " ".join(f'<text:span text:style-name="{name}">{name}</text:span>' for name in looks)
    wide = decks.odp_box("Staying" + "." * 12 + "Sunken", left=25)
    source = decks.odp(decks.odp_slide(decks.odp_box(spans), wide), automatic=styles)
    pdf = check(convert, source, ["Paleword", "Staying"], ["Clearword", "Unfilled"], {Hidden.TEXT})
    assert not found(["Sunken"], pdf)  # only print knows where a line leaves the slide


def test_in_a_shape_on_a_sheet(convert):
    def fill(_, sheet):
        sheet.write(0, 0, "Plain")
        sheet.insert_textbox(1, 1, "Unfilled", {"font": {"color": "#123456"}})

    colour = rb'<a:solidFill><a:srgbClr val="123456"/></a:solidFill>'
    source = spreadsheets.replaced(
        spreadsheets.written(fill), "xl/drawings/drawing1.xml", colour, b"<a:noFill/>"
    )
    for each in source, convert(source, "ods").files[0][0]:
        check(convert, each, ["Plain"], ["Unfilled"], {Hidden.TEXT})


def test_in_a_docx(convert):
    def solid(inner):
        return f'<w14:solidFill><w14:srgbClr w14:val="FF0000">{inner}</w14:srgbClr></w14:solidFill>'

    none = "<w14:textFill><w14:noFill/></w14:textFill>"
    clear = solid('<w14:alpha w14:val="100000"/>')
    looks = {
        "Unfilled": none,
        "Clearword": f"<w14:textFill>{clear}</w14:textFill>",
        "Heirword": '<w:rStyle w:val="Child"/>',
        "Recoloured": '<w:rStyle w:val="Child"/><w:color w:val="FF0000"/>',
        "Hollow": f"<w14:textOutline>{solid('')}</w14:textOutline>{none}",
        "Outlined": f"<w:outline/>{none}",
    }
    styles = style("Air", none, "character") + style("Child", "", "character", "Air")
    source = docx(paragraph(*(run(f"{text} ", look) for text, look in looks.items())), styles=styles)
    check(convert, source, list(looks)[3:], list(looks)[:3], {Hidden.TEXT})


def test_a_hidden_member_of_a_group_in_a_doc(convert, tmp_path):
    def shape(text, top):
        return (
            f'<draw:custom-shape svg:x="0cm" svg:y="{top}cm" svg:width="6cm" svg:height="1cm">'
            f'<text:p>{text}</text:p><draw:enhanced-geometry draw:type="rectangle"/></draw:custom-shape>'
        )

    inner = f"<draw:g>{shape('Innerword', 4)}{shape('Otherword', 6)}</draw:g>"
    group = (
        f'<draw:g text:anchor-type="paragraph">{shape("Plain", 0)}{shape("Memberword", 2)}{inner}</draw:g>'
    )
    samples.written_by_libreoffice({"odt:doc": samples.odt(f"<text:p>{group}</text:p>")}, tmp_path)
    # LibreOffice does not write that a shape is hidden, so that replaces each one's second property.
    with olefile.OleFileIO(str(path := tmp_path / "file.doc"), write_mode=True) as file:
        table = bytearray(file.openstream("1Table").read())
        shapes = re.finditer(rb"(?s)\x0a\xf0\x08\0\0\0.{4}[\x02\x03].{5}\x0b\xf0.{10}", table)
        for at in [each.end() for each in shapes][1:3]:
            table[at : at + 6] = b"\xbf\x03\2\0\2\0"
        file.write_stream("1Table", bytes(table))
    check(convert, path, ["Plain"], ["Memberword", "Innerword", "Otherword"], {Hidden.OBJECTS})
    copy = convert(path, "docx").files[0][0]
    assert found(["Plain", "Memberword", "Innerword"], convert(copy, "pdf").files[0]) == {"Plain"}


def test_a_hidden_group_in_an_rtf(convert):
    def group(hidden, text):
        def own(prefix, **more):
            sides = {f"{prefix}Left": 0, f"{prefix}Top": 0, f"{prefix}Right": 3000, f"{prefix}Bottom": 900}
            return "".join(rf"{{\sp{{\sn {name}}}{{\sv {value}}}}}" for name, value in (sides | more).items())

        member = rf"{{\shp{{\*\shpinst{own('rel', shapeType=1)}{{\shptxt {text}\par}}}}}}"
        place = r"\shpleft0\shptop0\shpright3000\shpbottom900"
        return rf"{{\shpgrp{{\*\shpinst{place}{own('group', fHidden=hidden)}{member}}}}}\par "

    source = rf"{{\rtf1 Text{group(0, 'Plain')}{group(1, 'Memberword')}}}".encode()
    check(convert, source, ["Plain"], ["Memberword"], {Hidden.OBJECTS})
