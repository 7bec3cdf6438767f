import io

import pikepdf
import pytest
from fontTools.misc import eexec
from fontTools.ttLib import TTFont, newTable
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable
from PIL import ImageChops, ImageCms, ImageStat

from recast.messages.limits import Limits
from recast.messages.output import Output
from recast_engines import Engines, Source
from recast_engines.families.pdfa import outlines
from recast_engines.isolation.supervisor import Supervisor
from tests.engines.samples import blank_pdf, codes, drawn_pdf, look, page_texts, picture, refused, saved

PLAIN = outlines.Style("Liberation Sans", bold=False, italic=False)
PDFA = {"format": "pdf", "pdfa": True}
TILE = "<</PatternType 1/PaintType 1/TilingType 1/BBox[0 0 9 9]/XStep 9/YStep 9/Resources<<>>"
PATTERN = "/Pattern cs /P scn 0 0 99 99 re f", "/Resources<</Pattern<</P 5 0 R>>>>"


def stream(start, content):
    return f"{start}/Length {len(content)}>>stream\n{content}\nendstream"


def tiled(colour):
    return drawn_pdf(*PATTERN, "", stream(TILE, f"{colour} 0 0 5 5 re f"))


def shaded(space, first, last):
    function = f"<</FunctionType 2/Domain[0 1]/N 1/C0[{first}]/C1[{last}]>>"
    shading = f"<</ShadingType 2/ColorSpace/{space}/Coords[0 0 99 0]/Function{function}>>"
    return drawn_pdf(*PATTERN, "", f"<</PatternType 2/Shading{shading}>>")


def lettered(font, *objects, text="(a)"):
    return drawn_pdf(
        f"BT 5 40 Td /F 20 Tf {text} Tj ET", f"/Resources<</Font<</F<</Type/Font{font}>>>>>>", "", *objects
    )


def drawn_letter(glyph):
    font = (
        "/Subtype/Type3/FontBBox[0 0 9 9]/FontMatrix[.1 0 0 .1 0 0]/FirstChar 97/LastChar 97/Widths[9]"
        "/Encoding<</Differences[97/a]>>/CharProcs<</a 5 0 R>>"
    )
    return lettered(font, stream("<<", f"{glyph} 0 0 9 9 re f"))


def composite(encoding, ordering, text):
    system = f"/CIDSystemInfo<</Registry(Adobe)/Ordering({ordering})/Supplement 2>>"
    shape = "/W[231 389 500]/FontDescriptor<</Flags 6>>"
    inner = f"<</Type/Font/Subtype/CIDFontType0/BaseFont/Ryumin{system}{shape}>>"
    return lettered(f"/Subtype/Type0/BaseFont/Ryumin/Encoding/{encoding}/DescendantFonts[{inner}]", text=text)


def spot(*tints):
    spaces = "".join(
        f"/S{n}[/Separation/Gold/DeviceCMYK<</FunctionType 2/Domain[0 1]/N 1/C0[0 0 0 0]/C1[{tint}]>>]"
        for n, tint in enumerate(tints)
    )
    return drawn_pdf("/S0 cs 1 scn 0 0 99 99 re f", f"/Resources<</ColorSpace<<{spaces}>>>>")


def curve(black, white):
    return f"<</FunctionType 2/Domain[0 1]/N 1/C0[{black}]/C1[{white}]>>"


def embedded(kind, key, program):
    font = f"/Subtype/{kind}/BaseFont/A/FirstChar 97/LastChar 97/Widths[600]"
    return lettered(f"{font}/FontDescriptor<</FontName/A/Flags 4/{key} 5 0 R>>", program)


def archived(convert, content, tmp_path, tolerance=0):
    """The result, once it is known to be labelled and to look as the source does."""
    (source := tmp_path / "in.pdf").write_bytes(content)
    result = convert(source, PDFA)
    with pikepdf.open(path := result.files[0][0]) as written:
        assert written.open_metadata().pdfa_status == "2B"
    assert max(ImageStat.Stat(ImageChops.difference(look(path), look(source))).mean) <= tolerance
    return result, path


def test_gradients_tiles_drawn_fonts_and_inks_look_the_same(convert, tmp_path):
    for content in tiled("1 0 0 rg"), shaded("DeviceRGB", "1 0 0", "0 0 1"), drawn_letter("9 0 d0 1 0 0 rg"):
        assert codes(archived(convert, content, tmp_path)[0]) == []
    for content in tiled("1 0 0 0 k"), shaded("DeviceCMYK", "1 0 0 0", "0 0 1 0"), spot("0 .3 1 .1"):
        with pikepdf.open(archived(convert, content, tmp_path, tolerance=4)[1]) as written:
            assert written.pages[0].Resources.ColorSpace.DefaultCMYK[1].N == 4


def test_what_does_not_conform_is_refused_and_its_source_is_named(convert, engines, tmp_path):
    hidden_behind_a_pattern = "/Resources<</Pattern<<>>/ExtGState<</G<</TR" + curve(1, 0) + ">>>>>>"
    for content, reason in [
        (drawn_letter("5 0 d0"), "two different widths"),
        (tiled("/Odd ri"), "rendering intent"),
        (drawn_pdf("/G gs", hidden_behind_a_pattern, "/AcroForm<</Fields[]>>"), "transfer functions"),
        (embedded("TrueType", "FontFile2", stream("<<", "no font")), "a font is damaged, or"),
        (spot("0 0 1 0", "1 0 0 0"), "one name"),
        (composite("Identity-H", "Identity", "<0021>"), "not embedded"),
    ]:
        with refused("unsupported_conversion", f"Page 1 cannot .*{reason}"):
            convert(content, PDFA)
    (good := tmp_path / "good").write_bytes(blank_pdf((9, 9), (9, 9)))
    (bad := tmp_path / "bad").write_bytes(content)
    sources = [Source(good, "good.pdf"), Source(bad, "bad.pdf")]
    with refused("unsupported_conversion", r"bad.pdf \(page 3 of the bundle\) cannot"):
        engines.convert(sources, [Output(**PDFA, pages="2-")], tmp_path / "bundle", name="all")


@pytest.mark.parametrize(
    ("content", "text", "warnings"),
    [
        (
            lettered("/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding", text="(Zo\\353 a-b)"),
            "Zoë a-b",
            [],
        ),
        (lettered("/Subtype/Type1/BaseFont/Times-Roman", text="(\\256le)"), "file", []),
        (lettered("/Subtype/Type1/BaseFont/Symbol", text="(ab\\245)"), "αβ∞", []),
        (lettered("/Subtype/Type1/BaseFont/ZapfDingbats", text="(4H)"), "✔★", []),
        (
            lettered("/Subtype/TrueType/BaseFont/Odd/FirstChar 97/LastChar 97/Widths[700]"),
            "a",
            ["font_substituted"],
        ),
        (composite("90ms-RKSJ-H", "Japan1", "<93fa41967b>"), "日A本", ["font_substituted"]),
    ],
    ids=range(6),
)
def test_a_font_stands_in(convert, tmp_path, content, text, warnings):
    result, path = archived(convert, content, tmp_path, tolerance=8)
    assert (page_texts(path)[0].strip(), codes(result)) == (text, warnings)
    assert look(path).convert("L").getextrema()[0] < 99


def test_forms_links_and_layers_stay_and_each_loss_is_named(convert, tmp_path):
    script = "<</S/JavaScript/JS(app.alert\\(1\\))>>"
    catalog = (
        f"/OpenAction{script}/Names<</EmbeddedFiles<</Names[(a)<</F(sums.csv)/EF<</F 8 0 R>>>>]>>>>"
        "/OCProperties<</OCGs[7 0 R]/D<</OFF[7 0 R]/Order[]>>>>/AcroForm<</Fields[5 0 R 6 0 R]"
        "/NeedAppearances true/DR<</Font<</Helv<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>"
    )
    page = (
        "/Resources<</Properties<</L 7 0 R>>>>/Annots[5 0 R 6 0 R<</Subtype/Square/Rect[5 5 20 20]/C[1 0 0]>>"
        f"<</Subtype/Link/Rect[0 0 1 1]/Border[0 0 0]/A<</S/URI/URI(https://example.com)/Next{script}>>>>]"
    )
    content = drawn_pdf(
        "/OC/L BDC 0 0 99 99 re f EMC",
        page,
        catalog,
        f"<</Subtype/Widget/FT/Tx/T(who)/V(Ann)/DA(/Helv 20 Tf 0 g)/Rect[5 60 95 90]/AA<</K{script}>>>>",
        "<</Subtype/Widget/FT/Btn/T(yes)/V/Yes/AS/Yes/Rect[50 5 70 25]>>",
        "<</Type/OCG/Name(Draft)>>",
        stream("<<", "1,2"),
    )
    result, path = archived(convert, content, tmp_path, tolerance=12)
    said = " ".join(warning.message for warning in result.warnings)
    assert codes(result) == ["content_dropped"] * 2 and "sums.csv" in said and "scripts" in said
    with pikepdf.open(path) as pdf:
        field, box, square, link = pdf.pages[0].Annots
        assert field.V == "Ann" and b"Tj" in field.AP.N.read_bytes() and "/Yes" in box.AP.N and square.F == 4
        assert link.A.URI == "https://example.com" and len(pdf.Root.OCProperties.D.Order) == 1
        assert not any(
            b"app.alert" in each.unparse(resolved=True) for each in pdf.objects if hasattr(each, "unparse")
        )


def test_jpeg_2000_and_a_font_whose_widths_are_wrong_and_cut_short(convert, tmp_path):
    program = outlines.truetype_font([outlines.Glyph(each, 600) for each in "abc"], PLAIN)
    entry = program.index(b"hmtx") + 12
    program = program[:entry] + (8).to_bytes(4) + program[entry + 4 :]
    font = (
        "<</Type/Font/Subtype/Type0/BaseFont/A/Encoding/Identity-H/DescendantFonts[<</Type/Font/BaseFont/A"
        "/Subtype/CIDFontType2/DW 700/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>"
        "/FontDescriptor<</FontName/A/Flags 4/FontFile2 5 0 R>>>>]>>"
    )

    def page(mode):
        image = "<</Subtype/Image/Width 40/Height 20/Filter/JPXDecode"
        return drawn_pdf(
            "BT 5 60 Td /F 20 Tf <00010002> Tj ET 40 0 0 20 0 0 cm /I Do",
            f"/Resources<</Font<</F{font}>>/XObject<</I 6 0 R>>>>",
            "",
            stream("<<", program.decode("latin-1")),
            stream(image, picture("JPEG2000", mode=mode).decode("latin-1")),
        )

    assert codes(archived(convert, page("RGB"), tmp_path)[0]) == []
    with refused("unsupported_conversion", "JPEG 2000"):
        convert(page("LA"), PDFA)


def test_a_type_1_font_with_other_widths(convert, tmp_path):
    def enciphered(plain, key):
        return eexec.encrypt(b"zzzz" + plain, key)[0]

    square = bytes([139, 239, 13, 139, 22, 239, 6, 239, 7, 39, 6, 9, 14])  # 100 wide
    glyphs = b"".join(b"/%b 17 RD %b ND\n" % (name, enciphered(square, 4330)) for name in (b".notdef", b"a"))
    clear = (
        b"%!FontType1-1.0: A\n9 dict begin /FontType 1 def /PaintType 0 def /FontName /A def\n"
        b"/FontMatrix [0.001 0 0 0.001 0 0] def /FontBBox {0 0 100 100} def /Encoding StandardEncoding def\n"
        b"currentdict end currentfile eexec\n"
    )
    private = enciphered(
        b"dup /Private 5 dict dup begin /RD {string currentfile exch readstring pop} def /ND {def} def\n"
        b"2 index /CharStrings 2 dict dup begin\n%bend end put put\n"
        b"dup /FontName get exch definefont pop mark currentfile closefile\n" % glyphs,
        55665,
    )
    program = (clear + private).decode("latin-1") + "0" * 512 + "\ncleartomark"
    content = lettered(
        "/Subtype/Type1/BaseFont/A/FirstChar 97/LastChar 97/Widths[900]/Encoding<</Differences[97/a]>>"
        "/FontDescriptor<</FontName/A/Flags 4/FontFile 5 0 R>>",
        stream(f"<</Length1 {len(clear)}/Length2 {len(private)}", program),
        text="(aa)",
    )
    assert page_texts(archived(convert, content, tmp_path)[1])[0].strip() == "aa"
    listing = "256 array 0 1 255 {1 index exch /.notdef put} for dup 97 /.notdef put"
    start = f"<</Length1 {len(clear) + len(listing) - 16}/Length2 {len(private)}"
    lacking = embedded("Type1", "FontFile", stream(start, program.replace("StandardEncoding", listing)))
    assert codes(archived(convert, lacking, tmp_path, tolerance=1)[0]) == ["font_substituted"]


def test_a_font_of_symbols_loses_its_encoding_and_keeps_its_text(convert, tmp_path):
    font = TTFont(io.BytesIO(outlines.truetype_font([outlines.Glyph("é", 600)], PLAIN)))
    table = CmapSubtable.newSubtable(4)
    vars(table).update(
        platformID=3, platEncID=0, language=0, cmap={0xF001: font.getGlyphName(1), 0xF002: "gid2"}
    )
    font["cmap"] = newTable("cmap")
    font["cmap"].tableVersion, font["cmap"].tables = 0, [table]
    content = lettered(
        "/Subtype/TrueType/BaseFont/A/FirstChar 1/LastChar 2/Widths[600 500]"
        "/Encoding<</Differences[1/eacute]>>/FontDescriptor<</FontName/A/Flags 4/FontFile2 5 0 R>>",
        stream("<<", saved(font).decode("latin-1")),
        text="<0102>",  # the font lacks the second
    )
    result, path = archived(convert, content, tmp_path)
    assert (page_texts(path)[0].strip(), codes(result)) == ("é", ["font_substituted"])
    table.cmap = {0xF061: font.getGlyphName(1)}
    del font["glyf"], font["loca"]
    font.recalcBBoxes = False
    blank = embedded("TrueType", "FontFile2", stream("<<", saved(font).decode("latin-1")))
    assert codes(archived(convert, blank, tmp_path, tolerance=2)[0]) == []


def test_small_flaws_are_repaired(convert, tmp_path):
    def curved(black):
        return drawn_pdf("/G gs 0 0 99 99 re f", f"/Resources<</ExtGState<</G<</TR{curve(black, 1)}>>>>>>")

    def profiled(profile):
        space = "/Resources<</ColorSpace<</C[/Indexed[/ICCBased 5 0 R]0<80>]>>>>"
        return drawn_pdf("/C cs 0 sc 0 0 99 99 re f", space, "", stream("<</N 1", profile))

    of_rgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes().decode("latin-1")
    outline = "<</First 6 0 R/Last 6 0 R/Count 1>>", "<</Parent 5 0 R/Dest[3 0 R/Fit]>>"
    for content in (
        curved(0),
        profiled(of_rgb),
        profiled("cut"),
        drawn_pdf("", "", "/Outlines 5 0 R", *outline),
    ):
        assert codes(archived(convert, content, tmp_path)[0]) == []
    link = f"/Annots[<</Subtype/Link/Rect[0 0 9 9]/Border[0 0 0]/A<</S/URI/URI(data:,{'a' * 40_000})>>>>]"
    for content, tolerance in (curved(0.1), 26), (drawn_pdf("", link), 0):
        assert codes(archived(convert, content, tmp_path, tolerance)[0]) == ["content_dropped"]
    assert look(convert(picture("PNG", size=(1, 9)), PDFA).files[0][0]).size == (3, 9)


def test_a_signed_file_stays_as_it_is_only_if_it_conforms(convert, tmp_path):
    def signed(flags=4, **more):
        with pikepdf.open(archive) as pdf:
            value = "/V<</Type/Sig/Contents<0102>/ByteRange[0 1 2 99999]>>"
            field = f"<</FT/Sig/T(s)/Subtype/Widget/F {flags}/Rect[0 0 0 0]{value}>>"
            pdf.pages[0].Annots = fields = [pdf.make_indirect(pikepdf.Object.parse(field.encode()))]
            pdf.Root.AcroForm = pikepdf.Dictionary(Fields=fields, **more)
            pdf.save(file := io.BytesIO(), object_stream_mode=pikepdf.ObjectStreamMode.disable)
        return file.getvalue().replace(b"99999", b"%5d" % (file.tell() - 2))

    archive = archived(convert, tiled("1 0 0 rg"), tmp_path)[1]
    result, path = archived(convert, content := signed(), tmp_path)
    assert (path.read_bytes(), codes(result)) == (content, [])
    unlabelled = content.replace(b"pdfa/ns/id", b"pdfa/ns/no")
    for flawed in signed(NeedAppearances=True), signed(flags=0), content + b"more", unlabelled:
        assert codes(archived(convert, flawed, tmp_path)[0]) == ["content_dropped"]


def test_pictures_and_chosen_pages(convert):
    [[photo], [page]] = convert(picture("JPEG"), PDFA, {"format": "png", "pdfa": True}).files
    outputs = PDFA | {"pages": 2}, PDFA | {"pages": "2-3"}
    [[one], [two]] = convert(blank_pdf((10, 10), (20, 20), (30, 30)), *outputs).files
    assert all(b"pdfaid" in each.read_bytes() for each in (photo, one, two)) and page.suffix == ".png"
    assert (look(one).size, len(page_texts(one)), len(page_texts(two))) == ((20, 20), 1, 2)


def test_the_last_steps_start_beside_the_first(monkeypatch, tmp_path):
    started = []
    monkeypatch.setattr(Supervisor, "start", lambda self: started.append(self._name))
    monkeypatch.setattr(Supervisor, "run", lambda *_: pytest.fail("a task began"))
    (source := tmp_path / "a.png").write_bytes(picture("PNG"))
    with Engines(Limits()) as cold, pytest.raises(pytest.fail.Exception, match="a task began"):
        cold.convert(source, [Output(**PDFA, stamp="Paid")], tmp_path / "out", name="a.png")
    assert started[-3:] == ["image", "finish", "pdfa"]
