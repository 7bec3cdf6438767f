import pikepdf
import pytest
from PIL import ImageChops

from tests.engines.hidden.pdf import MARKERS, VISIBLE, hiding_pdf
from tests.engines.pdfs import build, form, image, packed, stream, words
from tests.engines.samples import codes, has_colour, look

RED = (255, 0, 0)
SQUARE = "1 0 0 rg 0 0 100 100 re f "


def text_of(result):
    return result.files[0][0].read_text()


@pytest.mark.parametrize("spelt", [bytes, packed, lambda source: packed(source, "")])
def test_text_leaves_out_what_is_hidden_and_says_so(convert, spelt):
    result = convert(spelt(hiding_pdf()), "txt")
    assert text_of(result).split() == [VISIBLE]
    assert set(codes(result)) == {"hidden_content"}
    assert all(any(kind in each.message for each in result.warnings) for kind in MARKERS.values())


def test_text_includes_it_on_request(convert):
    result = convert(hiding_pdf(), {"format": "txt", "hidden": True})
    assert (sorted(text_of(result).split()), codes(result)) == (sorted([VISIBLE, *MARKERS]), [])


def test_a_picture_shows_none_of_it_unless_asked(convert):
    result = convert(hiding_pdf(), {"format": "png", "dpi": 72})
    below_the_title = look(result.files[0][0]).crop((0, 35, 300, 250))
    assert (ImageChops.invert(below_the_title).getbbox(), codes(result)) == (None, [])
    result = convert(hiding_pdf(), {"format": "png", "dpi": 72, "hidden": True})
    ink = ImageChops.invert(look(result.files[0][0]))
    for x, y in [(20, 260), (20, 240), (20, 220), (20, 200), (20, 180), (20, 20), (155, 125), (155, 105)]:
        assert ink.crop((x, 290 - y, x + 20, 300 - y)).getbbox(), (x, y)
    assert sum("cannot show" in each.message for each in result.warnings) == 3  # clipped, unpainted, comments


def test_a_pdf_keeps_it_hidden_unless_asked(convert):
    result = convert(hiding_pdf(), "pdf", {"format": "pdf", "hidden": True})
    [[same], [revealed]] = result.files
    assert (same.read_bytes(), codes(result)) == (hiding_pdf(), [])
    assert {"Quokka", "Bilby", "Potoroo", "Saxifrage", "Smew"} < {*text_of(convert(revealed, "txt")).split()}


@pytest.mark.parametrize(
    ("usage", "default", "condition", "shows"),
    [
        ("", "/BaseState/OFF", "@layer", False),
        ("", "/BaseState/OFF/ON[@layer]", "@layer", True),
        ("/Usage<</View<</ViewState/ON>>>>", "/OFF[@layer]", "@layer", False),
        ("/Usage<</View<</ViewState/OFF>>/Print<</PrintState/ON>>>>", "", "@layer", False),
        ("/Usage<</Print<</PrintState/OFF>>>>", "/AS[<</Event/Print/OCGs[@layer]>>]", "@layer", True),
        ("", "/OFF[@layer]", "<</Type/OCMD/OCGs @layer>>", False),
        ("", "/OFF[@layer]", "<</Type/OCMD/OCGs[@layer]/P/AllOff>>", True),
        ("", "", "<</Type/OCMD/OCGs[@layer]/P/AnyOff>>", False),
        ("", "/OFF[@layer]", "<</Type/OCMD/VE[/Not @layer]>>", True),
        ("", "/OFF[@layer]", "<</Type/OCMD/OCGs[]>>", True),
    ],
)
def test_every_output_agrees_on_a_layers_state(convert, usage, default, condition, shows):
    source = build(
        ["", (f"/OC /L BDC {SQUARE}{words('Answer')} EMC", "")],
        f"/OCProperties<</OCGs[@layer]/D<<{default}>>>>",
        f"/Resources<</Font<</F @font>>/Properties<</L {condition}>>>>",
        layer=f"<</Type/OCG/Name(Layer){usage}>>",
    )
    outputs = {"format": "png", "pages": 2, "dpi": 40}, "txt", {"format": "pdf", "pages": 2}
    [[picture], [text], [excerpt]] = convert(source, *outputs).files
    assert has_colour(picture, RED) == ("Answer" in text.read_text()) == shows
    assert ("Answer" in text_of(convert(excerpt, "txt"))) == shows


def test_a_layer_that_repeats_a_hidden_one_keeps_its_text(convert):
    source = build(
        [f"/OC /Off BDC {words('Total 42')} EMC {words('Total 42')}"],
        "/OCProperties<</OCGs[@off]/D<</OFF[@off]>>>>",
        "/Resources<</Font<</F @font>>/Properties<</Off @off>>>>",
        off="<</Type/OCG/Name(German)>>",
    )
    assert text_of(convert(source, "txt")) == "Total 42\n"


def test_a_line_is_cut_where_the_page_or_its_clip_ends(convert):
    line = words("Shown \xe9 Beyond", x=0, y=0)
    pages = [
        (line.replace("0 0 Td", "0 9 Td"), "/CropBox[0 0 49 300]/Rotate 90"),
        f"2 0 0 2 30 30 cm 0 -5 49 20 re W n {line}",
        "1 0 0 1 -500 0 cm /Moved Do",
    ]
    moved = form(line, "/Matrix[1 0 0 1 600 100]", box="0 -5 49 20")
    result = convert(
        build(pages, tree="/Resources<</Font<</F @font>>/XObject<</Moved @m>>>>", m=moved), "txt"
    )
    assert [page.split() for page in text_of(result).split("\f")] == [["Shown", "é"]] * 3
    assert codes(result) == ["hidden_content"]


def test_what_shows_gives_no_warning(convert):
    recognised = "q 300 0 0 300 0 0 cm /Scan Do Q " + words("Recognised", style="3 Tr")
    tight = f"20 201 100 6 re W n {words('Typography')}"
    outlined = "20 200 m " + "30 210 l 40 200 l " * 5 + "f " + words("Outlined", style="3 Tr")
    blank = words("Spaces") + words("   ", x=900)
    resources = "/Resources<</Font<</F @font>>/XObject<</Scan @scan>>>>"
    result = convert(build([recognised, tight, outlined, blank], tree=resources, scan=image("scan")), "txt")
    assert (text_of(result).split(), codes(result)) == (
        ["Recognised", "Typography", "Outlined", "Spaces"],
        [],
    )


def test_a_cell_that_its_neighbour_cuts_short_is_not_hidden_content(convert):
    page = "<div style='width:3em;overflow:hidden;white-space:nowrap'>Northern Outfitters</div>"
    assert codes(convert(page.encode(), "txt", name="a.html")) == []


@pytest.mark.parametrize("spelt", [bytes, packed])
def test_pages_in_a_unit_of_their_own(convert, spelt):
    source = spelt(build([(SQUARE, "/UserUnit 2.5"), SQUARE, (SQUARE, "/UserUnit -1")]))
    outputs = {"format": "png", "dpi": 72}, {"format": "jpg", "pages": 1, "width": 375}
    pictures, [fitted], [excerpt] = convert(source, *outputs, {"format": "pdf", "pages": 1}).files
    assert [look(path).width for path in pictures] == [750, 300, 300]
    assert [round(look(path).info["dpi"][0]) for path in [*pictures, fitted]] == [72, 72, 72, 36]
    assert look(pictures[0]).getpixel((245, 745)) == RED
    with pikepdf.open(excerpt) as pdf:
        assert pdf.pages[0].UserUnit == 2.5


def test_masks_clips_and_patterns_hide_only_what_does_not_show(convert):
    def tiles(content, side):
        keys = f"/PatternType 1/PaintType 1/TilingType 1/BBox[0 0 {side} {side}]/XStep {side}/YStep {side}"
        return stream(content, f"{keys}/Resources<</XObject<</Scan @scan>>>>")

    def clip(text):
        return f"BT 7 Tr /F 12 Tf 20 200 Td ({text}) Tj ET "

    page, unseen = "0 0 300 300 re f ", words("Recognised", style="3 Tr")
    both = f"q /Left gs {words('Shown          Beyond', x=50)}{words('Right', x=200, y=99)} Q "
    pages = {
        both: "Shown",
        (both, "/Rotate 90/CropBox[30 40 290 280]"): "Shown",
        f"q /Left gs {words('Over', x=200)} Q q /Half gs {words('Faint', x=200)} Q": "Faint",
        "q /Left gs /Group Do Q": "Inside",
        f"q {clip('Filled')}{page}Q": "Filled",
        f"q {clip('Unfilled')}Q 1 g {page} 0 g {words('Plain', y=9, style='0 Tr')}": "Plain",
        f"q /Pattern cs /Whole scn {page}Q {unseen}": "Recognised",
        f"q /Pattern cs /Scaled scn {page}Q {unseen}": "Recognised",
        f"q /Pattern cs /Hatch scn {page}Q {unseen}": "",
        f"q 0.75 g {page}Q {unseen}": "",
        f"q /Clear gs /Scanned Do Q {unseen}": "",
    }
    source = build(
        list(pages),
        tree="/Resources<</Font<</F @font>>/XObject<</Group @group/Scanned @scanned>>"
        "/Pattern<</Whole @whole/Scaled @scaled/Hatch @hatch>>"
        "/ExtGState<</Left<</SMask<</S/Alpha/G @left>>>>/Half<</ca 0.1>>/Clear<</ca 0>>>>>>",
        left=form("0 0 100 300 re f", "/Group<</S/Transparency>>"),
        group=form(words("Inside") + words("Outside", x=200), "/Group<</S/Transparency>>"),
        scan=image("scan"),
        scanned=form("300 0 0 300 0 0 cm /Scan Do", "/Resources<</XObject<</Scan @scan>>>>"),
        whole=tiles("300 0 0 300 0 0 cm /Scan Do", 300),
        scaled=tiles("/Scan Do", 1).replace("/XStep", "/Matrix[300 0 0 300 0 0]/XStep"),
        hatch=tiles("0 0 2 8 re f", 8),
    )
    assert [page.strip() for page in text_of(convert(source, "txt")).split("\f")] == list(pages.values())


@pytest.mark.parametrize("outdated", [False, True])
def test_a_field_gives_what_it_shows(convert, outdated):
    options = "/Opt[[(DE)(Germany)][(NL)(Netherlands)]]"
    fields = [  # its keys, its saved look, and its text with that look and without
        ("/FT/Tx/V(1234.5)", "$1,234.50", "$1,234.50", "1234.5"),
        ("/FT/Tx/V(20240304)", "4 March 2024", "4 March 2024", "20240304"),
        ("/FT/Tx/V(AB12)/Ff 16777216/MaxLen 4", "A B 1 2", "AB12", "AB12"),
        ("/FT/Tx/V(Unsaved)", "", "Unsaved", "Unsaved"),
        ("/FT/Tx/V(secret)/Ff 8192", "secret", "******", "******"),
        ("/FT/Ch/Ff 131072/V(FR)", "France", "France", "FR"),
        (f"/FT/Ch/Ff 393216/V(NL){options}", None, "Netherlands", "Netherlands"),
        (f"/FT/Ch/V[(DE)]{options}", "Germany Netherlands", "Germany", "Germany"),
        ("/FT/Btn/Ff 65536/MK<</CA(Send)>>", "Send now", "Send now", "Send"),
        ("/FT/Btn/Ff 65536/MK<</CA(Print)>>", None, "Print", "Print"),
        ("/FT/Btn/Ff 65536/MK<</CA(Icon)/TP 1>>", None, "", ""),
        ("/FT/Btn/Ff 65536/MK<</CA(Hidden)>>/F 2", "Hidden", "", ""),
    ]
    objects = {}
    for n, (keys, saved, *_) in enumerate(fields):
        objects[f"l{n}"] = form(words(saved, x=2, y=5), box="0 0 200 20")
        keys += "" if saved is None else f"/AP<</N @l{n}>>"
        objects[f"f{n}"] = (
            f"<</Subtype/Widget/T(f{n})/DA(/F 12 Tf)/Rect[0 {n * 20} 200 {n * 20 + 20}]{keys}>>"
        )
    listed = " ".join(f"@f{n}" for n in range(len(fields)))
    catalog = (
        f"/AcroForm<</Fields[{listed}]/DR<</Font<</F @font>>>>/NeedAppearances {str(outdated).lower()}>>"
    )
    result = convert(build([("", f"/Annots[{listed}]")], catalog, **objects), "txt")
    from_the_top = [each[2 + outdated] for each in reversed(fields) if each[2]]
    assert list(filter(None, text_of(result).splitlines())) == from_the_top
