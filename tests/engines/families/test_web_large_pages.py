import base64
import io
import re
from contextlib import closing

import pikepdf
import pypdfium2
from PIL import Image

from tests.engines.samples import codes, has_colour, page_texts, refused, zipped


def test_a_very_long_table_is_printed_in_pieces_that_do_not_show(convert):
    rows = "".join(f"<tr><td>{number}<td>{'x' * (number // 1000 + 1)}" for number in range(5100))
    style = (
        "<style>table { font-size: 5px } tbody tr:is(:first-child, :last-child) td::after { content: '!' }"
    )
    page = f"<!DOCTYPE html>{style}</style><table><thead><tr><th>No<th>Name<tbody>{rows}</table>"
    [[pdf]] = convert(page.encode(), "pdf", name="table.html").files
    pages = page_texts(pdf)
    assert all(text.startswith("No") for text in pages) and "".join(pages).count("!") == 4
    assert re.findall(r"\d+", " ".join(pages)) == [str(number) for number in range(5100)]
    with closing(pypdfium2.PdfDocument(pdf)) as document:
        texts = [each.get_textpage() for each in document]
        lefts = {round(text.get_charbox(text.search("x").get_next()[0])[0]) for text in texts}
    assert len(lefts) == 1


def test_a_file_too_large_for_the_browser_is_refused(convert):
    page = zipped({"index.html": "<link rel=stylesheet href=large>", "large": bytes(71_000_000)})
    with refused("limit_exceeded", "70 MB"):
        convert(page, "pdf", name="page.zip")


def test_a_page_that_is_large_for_its_embedded_pictures_is_printed(convert):
    pictures = (base64.b64encode(solid(colour) + bytes(27_000_000)).decode() for colour in ("red", "blue"))
    page = "".join(f'<img width=200 src="data:image/png;base64,{each}">' for each in pictures)
    result = convert(f"<!DOCTYPE html>{page}".encode(), "pdf", name="album.html")
    [[pdf]] = result.files
    assert has_colour(pdf, (255, 0, 0)) and has_colour(pdf, (0, 0, 255)) and not result.warnings


def test_a_page_too_long_for_tags_keeps_its_bookmarks_links_and_finished_animations(convert):
    page = f"""<!DOCTYPE html><style>h1 {{ break-before: page; animation: in 9s }}
        @keyframes in {{ from, 99% {{ visibility: hidden }} }}
        @page {{ @top-left {{ content: counter(page) "/" counter(pages) }} }}</style>
        <h1>One</h1><a href="#é 2">On</a><h3>Inner</h3><h2 hidden>Unseen</h2>{"<i></i>" * 50_000}
        <h1 id="é 2">Two</h1><h1>Three</h1>"""
    result = convert(page.encode(), {"format": "pdf", "pages": "1-2"}, name="long.html")
    [[path]] = result.files
    assert [sorted(text.split()) for text in page_texts(path)] == [
        ["1/3", "Inner", "On", "One"],
        ["2/3", "Two"],
    ]
    assert codes(result) == ["quality_reduced"]
    with pikepdf.open(path) as pdf, pdf.open_outline() as outline:
        found = [
            (each.title, pikepdf.Page(each.destination[0]).index, [inner.title for inner in each.children])
            for each in outline.root
        ]
        assert found == [("One", 0, ["Inner"]), ("Two", 1, [])]
        assert pdf.Root.Dests[pdf.pages[0].Annots[0].Dest][0] == pdf.pages[1].obj


def solid(colour):
    Image.new("RGB", (8, 8), colour).save(file := io.BytesIO(), "png")
    return file.getvalue()
