import re
from contextlib import closing

import pypdfium2

from tests.engines.samples import page_texts, refused, zipped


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
