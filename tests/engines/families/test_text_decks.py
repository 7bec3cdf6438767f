"""Decks as md and txt."""

import pytest
from lxml import etree
from PIL import Image
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Cm

from recast.errors import RequestError
from tests.engines import samples
from tests.engines.hidden.decks import RELATIONSHIP, add_part, text_box

DRAWING = "http://schemas.openxmlformats.org/drawingml/2006"
A = f'xmlns:a="{DRAWING}/main"'


def lines(convert, source, **options):
    text = convert(source, {"format": "md", **options}).files[0][0].read_text()
    return [line for line in text.splitlines() if line and not line.startswith("| ---")]


def add(deck, layout, title):
    slide = deck.slides.add_slide(deck.slide_layouts[layout])
    slide.shapes.title.text = title
    return slide


def talk():
    deck = Presentation()
    add(deck, 0, "Harvest").placeholders[1].text = "# of pears"
    add(deck, 5, "Skipped").element.set("show", "0")
    slide = add(deck, 4, "Compared")
    for index, text in enumerate(["Before", "Pick\nEarly\nLate\nSort", "After", "Sell"], 1):
        slide.placeholders[index].text = text
    for paragraph in slide.placeholders[2].text_frame.paragraphs[1:3]:
        paragraph.level = 1
        paragraph._pPr.append(etree.fromstring(f'<a:buAutoNum {A} type="arabicPeriod" startAt="3"/>'))
    slide.placeholders[4].text_frame.paragraphs[0].runs[0].hyperlink.address = "https://example.com/"
    slide.element.cSld.spTree.append(slide.placeholders[1].element)  # the file's order is not the reader's
    for furniture in list(deck.slide_layouts[4].placeholders)[-3:]:
        slide.shapes.clone_placeholder(furniture)
        slide.shapes[-1].text = "Furniture"
    slide.notes_slide.notes_text_frame.text = "Speak up"
    return deck


@pytest.mark.parametrize("format", ["pptx", "odp"])
def test_titles_bullets_and_columns(convert, format):
    source = samples.saved(talk())
    source = source if format == "pptx" else convert(source, format).files[0][0]
    last = [
        "<!-- slide 2 -->",
        "# Compared",
        "Before",
        "- Pick",
        "  3. Early",
        "  4. Late",
        "- Sort",
        "After",
    ]
    last += ["- [Sell](https://example.com/)"]
    read = [line.replace("**", "") for line in lines(convert, source)]  # an odp spells out what is bold
    assert read == ["<!-- slide 1 -->", "# Harvest", r"\# of pears", *last]
    if format == "pptx":
        assert lines(convert, source, pages="2") == last
        assert lines(convert, source, pages="3", hidden=True)[-2:] == ["## Speaker notes", "Speak up"]
        with pytest.raises(RequestError, match="ends before"):
            lines(convert, source, pages="3")


def add_smartart(slide):
    points = "".join(
        f'<pt modelId="{id}"><t><a:p><a:r><a:t>{text}</a:t></a:r></a:p></t></pt>'
        for id, text in enumerate(["", "Deputy", "Chief", "Clerk"])
    )
    links = "".join(f'<cxn srcId="{a}" destId="{b}" srcOrd="{n}"/>' for a, b, n in ("231", "210", "020"))
    lists = f"<ptLst>{points}</ptLst><cxnLst>{links}</cxnLst>"
    data = f'<dataModel xmlns="{DRAWING}/diagram" {A}>{lists}</dataModel>'
    id = add_part(slide, "/ppt/diagrams/data1.xml", "application/xml", f"{RELATIONSHIP}/diagramData", data)
    table = slide.shapes.add_table(1, 1, Cm(2), Cm(16), Cm(8), Cm(2)).table._tbl
    table.getparent().replace(table, etree.fromstring(f'<relIds xmlns:r="{RELATIONSHIP}" r:dm="{id}"/>'))


def test_tables_charts_smartart_groups_and_pictures(convert, tmp_path):
    slide = add(deck := Presentation(), 5, "Figures")
    add_smartart(slide)
    data = CategoryChartData(number_format="0%")
    data.categories = "North", "South"
    data.add_series("Share", (0.25, None))
    chart = slide.shapes.add_chart(XL_CHART_TYPE.PIE, Cm(2), Cm(12), Cm(8), Cm(3), data).chart
    chart.chart_title.text_frame.text = "Regions"
    table = slide.shapes.add_table(2, 3, Cm(2), Cm(8), Cm(8), Cm(3)).table
    table.cell(0, 0).merge(table.cell(0, 1))
    table.cell(0, 0).text, table.cell(0, 2).text, table.cell(1, 2).text = "Wide", "Sum", "5"
    group = slide.shapes.add_group_shape()
    text_box(group.shapes, "Right", left=12)
    text_box(group.shapes, "Left")
    text_box(group.shapes, "Wingstage", left=-40)
    Image.new("RGB", (2, 2)).save(path := tmp_path / "pear.png")
    slide.shapes.add_picture(str(path), Cm(2), Cm(18.5))
    slide.shapes.add_picture(str(path), Cm(4), Cm(18.5)).element.xpath(".//p:cNvPr")[0].set("descr", "A pear")
    assert lines(convert, samples.saved(deck))[2:] == [
        *("Left", "Right", "| Wide |  | Sum |", "|  |  | 5 |"),
        *("**Regions**", "|  | Share |", "| North | 25% |", "| South |  |"),
        *("- Chief", "  - Deputy", "  - Clerk", "![A pear]()"),
    ]
    for shape in list(slide.shapes)[:-2]:
        shape.element.getparent().remove(shape.element)
    unread = convert(samples.saved(deck), {"format": "txt", "ocr": False})
    assert [warning.code for warning in unread.warnings] == ["no_text_layer"]


def test_a_turned_shape_is_beyond_the_edge_only_if_none_of_it_reaches_in(convert):
    deck = samples.slides("Title")
    for text, left in ("Reaching", 1), ("Parked", 9):
        box = deck.slides[0].shapes.add_textbox(deck.slide_width + Cm(left), Cm(5), Cm(1), Cm(8))
        box.text, box.rotation = text, 60
    result = convert(samples.saved(deck), "txt")
    assert result.files[0][0].read_text().split() == ["Title", "Reaching"]
    assert samples.codes(result) == ["hidden_content"]


def test_plain_cells_beside_those_with_styles_links_or_several_runs(convert):
    slide = add(deck := Presentation(), 5, "Cells")
    texts = "Plain", " ", "Bold", "Link", "One\nTwo", "Up\vDown", "Half", "Last"
    cells = slide.shapes.add_table(1, len(texts), Cm(2), Cm(8), Cm(20), Cm(3)).table.rows[0].cells
    for cell, text in zip(cells, texts, strict=True):
        cell.text = text
    firsts = [cell.text_frame.paragraphs[0] for cell in cells]
    firsts[0].runs[0].font.size = Cm(1)
    firsts[2].runs[0].font.bold = True
    firsts[3].runs[0].hyperlink.address = "https://example.com/"
    firsts[6].add_run().text = "way"
    row = "| Plain |  | **Bold** | [Link](https://example.com/) | One<br>Two | Up<br>Down | Halfway | Last |"
    assert row in lines(convert, samples.saved(deck))
