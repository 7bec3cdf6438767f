"""A zip with a page and its assets, and the reading of any zip."""

import base64
import io
import struct
import unicodedata
import zipfile
from pathlib import Path

import pytest

from recast.messages.limits import Limits
from recast_engines import Engines
from tests.engines.samples import codes, has_colour, names, page_texts, picture, refused, zipped

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
FONT = Path("/usr/share/fonts/truetype/dejavu/DejaVuSansMono.ttf")
TABLE = "<table><tr><th>Name<tr><td>Ada</table>"


def messages(result):
    return {warning.code: warning.message for warning in result.warnings}


def named_in_bytes(parts, encoding):
    """As Finder and Explorer write names: with no flag that says how."""
    stand_ins = {name: bytes([65 + n]) * len(name.encode(encoding)) for n, name in enumerate(parts)}
    data = zipped({stand_ins[name].decode(): content for name, content in parts.items()})
    for name, stand_in in stand_ins.items():
        data = data.replace(stand_in, name.encode(encoding))
    return data


def test_a_page_gets_its_assets_and_says_what_it_lacks_or_leaves(convert):
    page = """<meta charset=windows-1251><link rel=stylesheet href="/CSS/main.css?v=2">
        <link rel=stylesheet href="css\\utf8.css"><p id=a></p><p id=b></p><p id=c></p>
        <img src="../img/my%20logo.PNG#top"><img src="Site/img/mark.svg"><img src="img/gone.png">
        <img src="link.png"><iframe src="part.html"></iframe>Счёт"""
    css = """@font-face { font-family: Own; src: url(../fonts/own.ttf) } #a { font-family: Own }
        #a::after { content: "Итого" } #c { height: 40px; background: url(../img/back.png) }"""
    square = '<svg xmlns="http://www.w3.org/2000/svg"><path d="M0 0H40V40H0" fill="lime"/></svg>'
    (link := zipfile.ZipInfo("Site/link.png")).external_attr = 0o120777 << 16
    parts = {
        "Index.HTM": page.encode("cp1251"),
        "css/main.css": css.encode("cp1251"),
        "css/utf8.css": '#b::after { content: "café" }',
        "img\\My Logo.png": picture(colour=RED),
        "img/mark.svg": square,
        "img/back.png": picture(colour=BLUE),
        "fonts/own.ttf": FONT.read_bytes(),
        "part.html": "<p>Framed",
        **dict.fromkeys(
            ["terms.pdf", "old/prices.xlsx", "other.html", "LICENSE.md", "a.js.map", "b.png"], "x"
        ),
    }
    clutter = {"__MACOSX/Site/._Index.HTM": "x", ".DS_Store": "x", "Site/": "", link: "img/back.png"}
    result = convert(zipped({f"Site/{k}": v for k, v in parts.items()} | clutter), "pdf", name="bill.zip")

    assert (names(result), result.source_info.format) == ([["bill.pdf"]], "html-zip")
    [text] = page_texts(pdf := result.files[0][0])
    assert all(word in text for word in ("Счёт", "Итого", "café", "Framed")), text
    assert all(has_colour(pdf, colour) for colour in (RED, GREEN, BLUE))
    assert {code: message.partition(": ")[2] for code, message in messages(result).items()} == {
        "link_blocked": "img/gone.png, link.png.",
        "content_dropped": "old/prices.xlsx, other.html, terms.pdf.",
    }


def test_scripts_run_and_load_modules_data_and_webassembly(convert):
    parts = {
        "index.html": '<iframe src="app/frame.html"></iframe>',
        "app/frame.html": '<body><script type="module" src="main.mjs"></script>',
        "app/main.mjs": """import data from "./data.json" with { type: "json" };
            await WebAssembly.instantiateStreaming(fetch("empty.wasm"));
            document.body.append(data.word, await (await fetch("/rows.csv")).text());""",
        "app/data.json": '{"word": "Grüße"}',
        "app/empty.wasm": b"\0asm\1\0\0\0",
        "rows.csv": "42",
    }
    result = convert(zipped(parts), "pdf", name="a.zip")
    assert (page_texts(result.files[0][0])[0].strip(), codes(result)) == ("Grüße42", [])


def test_a_damaged_asset_fails_the_page(convert):
    data = zipped({"index.html": '<link rel=stylesheet href="a.css">', "a.css": "sound"}, zipfile.ZIP_STORED)
    with refused("corrupt_input", "zip file is damaged"):
        convert(data.replace(b"sound", b"wrong"), "pdf", name="a.zip")


def test_a_lone_page_that_lacks_its_files_points_to_assets(convert):
    [warning] = convert(b'<img src="img/logo.png">', "pdf", name="a.html").warnings
    assert warning.code == "link_blocked"
    assert "img/logo.png" in warning.message and "--assets" in warning.message


def test_markdown_gets_its_pictures_and_runs_no_script(convert):
    text = '![](img/a%20b.png?raw=true) <script src="a.js"></script><script>document.write("Ran")</script>'
    parts = {"index.md": text, "img/a b.png": (red := picture(colour=RED)), "a.js": 'document.write("Ran")'}
    [pdf], [page] = convert(zipped(parts), "pdf", "html", name="a.zip").files
    assert has_colour(pdf, RED) and "Ran" not in page_texts(pdf)[0]
    assert f'src="data:image/png;base64,{base64.b64encode(red).decode()}"' in page.read_text()


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Größe", "cp437"), ("Größe", "utf-8"), ("Größe", "nfd"), ("Схема", "cp866"), ("図表", "cp932")],
)
def test_a_name_is_found_however_it_was_written(convert, name, encoding):
    stored = unicodedata.normalize("NFD", name) if encoding == "nfd" else name
    parts = {f"{stored}/index.md": f"![]({name}.png)", f"{stored}/{stored}.png": picture()}
    result = convert(named_in_bytes(parts, encoding.replace("nfd", "utf-8")), "html", name="a.zip")
    assert codes(result) == [] and "data:image/png" in result.files[0][0].read_text()


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_of_two_files_with_one_name_the_later_counts(convert):
    with zipfile.ZipFile(both := io.BytesIO(zipped({"index.html": "Old"})), "a") as archive:
        archive.writestr("index.html", TABLE)
    result = convert(both.getvalue(), "csv", name="a.zip")
    assert result.files[0][0].read_text().split()[-1] == "Ada"
    assert "index.html" in messages(result)["content_dropped"]


def altered(offset, layout, value):
    """A page's zip, with a field of its entry in the list of members changed."""
    data = bytearray(zipped({"index.html": TABLE * 100}))
    struct.pack_into(layout, data, data.index(b"PK\1\2") + offset, value)
    return bytes(data)


@pytest.mark.parametrize(
    ("data", "code", "says"),
    [
        (zipped({"index.html": "a", "index.md": "b"}), "unsupported_conversion", "index.html and index.md"),
        (zipped({"bill.html": "a", "a.png": "b"}), "unsupported_conversion", "cannot become one csv"),
        (zipped({"index.html": ""}), "corrupt_input", "page is empty"),
        (
            zipped({"mimetype": "application/x-krita", "index.html": TABLE}),
            "unsupported_conversion",
            "no format",
        ),
        (zipped({"index.html": TABLE, "a/../../b.png": "b"}), "corrupt_input", r"leads out.*\.\./b.png"),
        (zipped({"index.html": TABLE, "C:\\b.png": "b"}), "corrupt_input", "leads out"),
        (zipped({"index.html": TABLE})[:-30], "corrupt_input", "zip file is damaged"),
        (altered(24, "<I", 10), "corrupt_input", "zip file is damaged"),
        (altered(24, "<I", 4_100_000_000), "limit_exceeded", "unpacked megabytes"),
        (altered(8, "<H", 1), "password_required", "encrypted"),
        (altered(10, "<H", 99), "unsupported_conversion", "AES"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_zip_that_cannot_be_read_says_why(convert, data, code, says):
    with refused(code, says):
        convert(data, "csv", name="a.zip")


def test_too_many_files_are_refused(convert):
    with Engines(Limits(unpackedFiles=2)) as strict, refused("limit_exceeded", "unpacked files: 3"):
        convert(zipped({"index.html": TABLE, "a": "", "b": ""}), "csv", name="a.zip", using=strict)
