"""PDFs that other programs wrote carelessly, and that readers show all the same."""

import pytest

from tests.engines.pdfs import FONT, build, form, packed, stream, words
from tests.engines.samples import codes, has_colour, look, page_texts, refused

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
FIELD = "/Type/Annot/Subtype/Widget/F 4/T(a)/DA(/F 30 Tf 0 0 1 rg)/Rect[20 200 200 240]"


@pytest.mark.parametrize("keys", ["", "/AP<</N @look>>"])
def test_a_field_whose_form_was_lost_shows(convert, keys):
    look = form("0 0 1 rg 0 0 300 300 re f")
    source = build([("", "/Annots[@field]")], field=f"<<{FIELD}/FT/Tx/V(Erika){keys}>>", look=look)
    [[picture], [text]] = convert(source, "png", "txt").files
    assert has_colour(picture, BLUE) and text.read_text().split() == ["Erika"]


def test_a_choice_gives_its_label_and_not_its_code(convert):
    field = f"<<{FIELD}/FT/Ch/Ff 131072/V(NL)/Opt[[(DE)(Germany)][(NL)(Netherlands)]]>>"
    source = build([("", "/Annots[@field]")], "/AcroForm<</Fields[@field]>>", field=field)
    assert convert(source, "txt").files[0][0].read_text().split() == ["Netherlands"]


def test_annotations_with_no_saved_look_are_drawn(convert):
    annotations = (
        "<</Subtype/Line/L[20 20 200 20]/LE[/None/ClosedArrow]/BS<</W 4>>"
        "/IC[1 0 0]/C[1 0 0]/Rect[0 0 220 50]>>"
        "<</Subtype/Polygon/Vertices[20 120 100 120 60 180]/IC[0 0 1]/Rect[10 110 110 190]>>"
        "<</Subtype/PolyLine/Vertices[120 120 200 120 160 180]/Border[0 0 4]/C[0 1 0]/Rect[110 110 210 190]>>"
        "<</Subtype/Stamp/Name/NotApproved/C[1 0 0]/Rect[20 220 200 280]>>"
    )
    page = look(convert(build([("", f"/Annots[{annotations}]")]), {"format": "png", "dpi": 72}).files[0][0])
    assert [page.getpixel(at) for at in [(99, 280), (181, 275), (60, 160), (160, 180)]] == [
        RED,
        RED,
        BLUE,
        GREEN,
    ]
    assert RED in [colour for _, colour in page.crop((30, 30, 190, 70)).getcolors(9_999)]


@pytest.mark.parametrize("spelt", [bytes, lambda source: packed(source, "")])
def test_a_page_count_that_is_too_low_loses_no_page(convert, spelt):
    source = build([words("One"), words("Two"), words("Three")]).replace(b"/Count 3", b"/Count 2")
    pictures, [text], [excerpt] = convert(spelt(source), "png", "txt", {"format": "pdf", "pages": 3}).files
    assert (len(pictures), text.read_text().split()) == (3, ["One", "Two", "Three"])
    assert page_texts(excerpt) == ["Three"]


def test_characters_with_no_meaning_are_marked_and_hyphens_stay(convert):
    meanings = (
        "1 begincodespacerange <00> <ff> endcodespacerange 2 beginbfchar <01> <0000> <04> <000c> endbfchar"
    )
    source = build(
        [words("o\\001 \\004ne well-") + words("known", y=186)],
        font=FONT.replace(">>", "/ToUnicode @meanings>>"),
        meanings=stream(f"begincmap {meanings} endcmap"),
    )
    result = convert(source, "txt")
    assert result.files[0][0].read_text() == "o\ufffd \ufffdne well-known\n"
    assert codes(result) == ["content_dropped"]


@pytest.mark.parametrize("kind", ["Watermark", "Stamp", "FreeText", "Widget/FT/Sig/T(s)"])
def test_text_that_only_an_annotation_draws_is_in_the_txt(convert, kind):
    shown, hidden = (
        f"<</Subtype/{kind}/F {flags}/Rect[0 0 300 300]/AP<</N @{name}>>>>"
        for flags, name in ((4, "seen"), (2, "unseen"))
    )
    fonts = "/Resources<</Font<</F @font>>>>"
    looks = {"seen": form(words("Paid"), fonts), "unseen": form(words("Void"), fonts)}
    source = build([words("One"), (words("Two"), "/Annots[@a @b]")], a=hidden, b=shown, **looks)
    text = convert(source, "txt").files[0][0].read_text()
    assert [sorted(page.split()) for page in text.split("\f")] == [["One"], ["Paid", "Two"]]


@pytest.mark.parametrize(
    ("flaw", "there", "lacking"),
    [((b"[ 5 0 R  7 0 R", b"[ 5 0 R 99 0 R"), "3", "2"), ((b"/Count 3", b"/Count 4"), "3", "4")],
)
def test_a_missing_page_spoils_only_itself(convert, flaw, there, lacking):
    source = build([words("One"), words("Two"), words("Three")]).replace(*flaw)
    [[pdf]] = convert(source, {"format": "pdf", "pages": there}).files
    assert [text.strip() for text in page_texts(pdf)] == ["Three"]
    with refused("corrupt_input"):
        convert(source, {"format": "pdf", "pages": lacking})


def test_outlined_text_with_transparent_ink_is_hidden(convert):
    content = words("Seen", style="1 Tr") + words("Unseen", y=100, style="/G gs 2 Tr")
    resources = "/Resources<</Font<</F @font>>/ExtGState<</G<</ca 0/CA 0>>>>>>"
    result = convert(build([content], tree=resources), "txt")
    assert result.files[0][0].read_text().split() == ["Seen"] and codes(result) == ["hidden_content"]
