"""EPUB as md, txt and pdf."""

import hashlib
import subprocess
from pathlib import Path

import pikepdf

from tests.engines.every_format import BLUE
from tests.engines.samples import book, look, near, page_texts, picture, refused, unzipped, zipped

ENCRYPTION = """<encryption><EncryptedData><EncryptionMethod Algorithm="{}"/>
    <CipherData><CipherReference URI="OPS/{}"/></CipherData></EncryptedData></encryption>"""
COVER = """<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="100%"
    height="100%" viewBox="0 0 40 60"><image width="40" height="60" xlink:href="cover.png"/></svg>"""
CONTENTS = """<html xmlns="http://www.w3.org/1999/xhtml"><body><nav><ol><li><span>Part</span><ol>
    <li><a href="z.xhtml">Start</a></li>
    <li><a href="a.xhtml#l%C3%A4ter">End</a></li></ol></li></ol></nav></body></html>"""


def novel():
    found = subprocess.run(["fc-match", "-f", "%{file}", "Liberation Mono"], capture_output=True, text=True)
    font, key = Path(found.stdout).read_bytes(), hashlib.sha1(b"key").digest()
    chapters = {
        "cover.xhtml": COVER,
        "z.xhtml": (
            '<link rel="stylesheet" href="own.css"/><script>document.write("SECRET")</script>',
            '<h1>One</h1><p><a id="here"/>Caf&eacute;<b/> <a href="a.xhtml#läter">onward</a>'
            '<a epub:type="noteref" href="a.xhtml#n">1</a></p><p class="x">SECRET</p>',
        ),
        "a.xhtml": '<p class="x">Shown<br></p><h2 id="läter" style="break-before:page">Later</h2>'
        '<aside epub:type="footnote" id="n"><p>1. A note</p></aside>',
    }
    files = {
        "OPS/own.css": ".x{display:none} @font-face{font-family:own;src:url(own.ttf)} p{font-family:own}",
        "OPS/own.ttf": bytes(byte ^ key[at % 20] for at, byte in enumerate(font[:1040])) + font[1040:],
        "OPS/cover.png": picture(size=(40, 60)),
        "OPS/nav.xhtml": CONTENTS,
        "META-INF/encryption.xml": ENCRYPTION.format("http://www.idpf.org/2008/embedding", "own.ttf"),
    }
    return book(chapters, files, '<item id="nav" href="nav.xhtml" properties="nav"/>')


def test_a_book_as_text_and_in_print(convert):
    paper = {"format": "pdf", "page_size": "A5"}
    result = convert(novel(), "md", paper, name="a.epub")
    (md, *_), (printed, *_) = result.files
    assert result.warnings == []
    assert md.read_text() == (
        "# The Book\n\n# One\n\nCafé [onward](#later)[^1]\n\nShown\n\n## Later\n\n[^1]: A note\n"
    )
    words = [[], ["One", "Café", "onward1"], ["Shown"], ["Later", "1.", "A", "note"]]
    assert [text.split() for text in page_texts(printed)] == words
    cover = look(printed).convert("RGB")
    assert near(cover.getpixel((cover.width // 2, cover.height // 2)), BLUE)
    with pikepdf.open(printed) as pdf:
        [part] = pdf.open_outline().root
        marks = [
            (each.title, pdf.pages.index(pikepdf.Page(each.destination[0])))
            for each in (part, *part.children)
        ]
        assert marks == [("Part", 1), ("Start", 1), ("End", 3)]
        assert [pdf.pages.index(pikepdf.Page(link.Dest[0])) for link in pdf.pages[1].Annots] == [3, 3]
        assert any("Mono" in str(font.BaseFont) for font in pdf.pages[1].Resources.Font.values())
        assert (pdf.docinfo.Title, round(pdf.pages[0].MediaBox[2])) == ("The Book", 420)


def test_fixed_pages_keep_their_size_and_may_be_chosen_for_an_archive(convert):
    head = '<meta name="viewport" content="width=400, height=200"/>'
    chapters = {
        f"{n}.xhtml": (head, f'<p style="position:absolute;top:150px">Page {n}</p>') for n in (1, 2, 3)
    }
    comic = book(chapters, metadata='<meta property="rendition:layout">pre-paginated</meta>')
    [(path, *_)] = convert(comic, {"format": "pdf", "pages": "2", "pdfa": True}, name="a.epub").files
    assert [text.strip() for text in page_texts(path)] == ["Page 2"]
    with pikepdf.open(path) as pdf:
        assert [round(side) for side in pdf.pages[0].MediaBox] == [0, 0, 300, 150]
        assert pdf.open_metadata().pdfa_status == "2B"


def test_what_is_locked_or_missing_is_said(convert):
    parts = unzipped(book({"a.xhtml": "One", "b.xhtml": "Two"}))
    lock = ENCRYPTION.format("http://www.w3.org/2001/04/xmlenc#aes128-cbc", "a.xhtml")
    with refused("unsupported_conversion", "DRM"):
        convert(zipped(parts | {"META-INF/encryption.xml": lock}), "pdf", name="a.epub")
    del parts["OPS/b.xhtml"]
    [warning] = convert(zipped(parts), "txt", name="a.epub").warnings
    assert warning.code == "content_dropped" and "b.xhtml" in warning.message
    del parts["OPS/book.opf"]
    with refused("corrupt_input", "epub"):
        convert(zipped(parts), "txt", name="a.epub")
