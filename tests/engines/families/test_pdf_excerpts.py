import re

import pikepdf
import pytest
from PIL import ImageChops

from tests.engines.pdfs import build, form, image, packed, stream, unpacked, words
from tests.engines.samples import codes, look, page_texts

LINK = "/Type/Annot/Subtype/Link/Rect[0 0 9 9]"
WIDGET = "/Type/Annot/Subtype/Widget/F 4/Rect[100 20 200 40]"
TILE = "/PatternType 1/PaintType 1/TilingType 1/BBox[0 0 9 9]/XStep 9/YStep 9/Resources @shared"
PLACE = "q 9 0 0 9 0 0 cm /{} Do Q "


def tangled():
    """Three pages. All that belongs to the second is named LEAK, and all else that is named is KEPT."""
    first = (
        f"/P<</MCID 0>>BDC {words('KEPTtext')} EMC /Frame Do /Bare Do /Pattern cs /Tile scn 50 50 30 30 re f "
        "q /Mask gs 0 g 90 90 9 9 re f Q BT /Drawn 9 Tf 9 99 Td (a) Tj ET /OC /Mine BDC 0 0 300 300 re f EMC "
        "q 30 0 0 30 200 200 cm /Odd#20n#e4me % a comment\n Do Q"
    )
    second = f"/P<</MCID 0>>BDC {words('LEAKtext')} EMC /P Do /OC /LEAKlayer BDC EMC BT /LEAKfont 9 Tf ET"
    links = (
        f"<<{LINK}/Dest[@p3/Fit]>><<{LINK}/A<</S/GoTo/D(KEPTname)>>>><<{LINK}/Dest/KEPTold#e4>><<{LINK}/Dest[2/Fit]>>"
        f"<<{LINK}/A<</S/URI/URI(urn:KEPTuri)/Next<</S/GoTo/D(LEAKname)>>>>>>"
        f"<<{LINK}/Dest[@p2/Fit]>><<{LINK}/A<</S/GoTo/D(LEAKname)>>>><<{LINK}/Dest/LEAKold#e4>>"
    )
    reply = "<</Subtype/Text/Rect[0 0 9 9]/Contents(KEPTreply)/IRT @note/P @p2/Private[@p2 @tree]>>"
    return build(
        [
            (
                first,
                f"/StructParents 0/B[@bead]/PieceInfo @private/Annots[{links}{reply}@town @w1 @r1 @reset]",
            ),
            (second, "/StructParents 1/Thumb @thumb/Annots[@note @salary @w2 @r2]"),
            (f"/P<</MCID 0>>BDC {words('KEPTannex')} EMC", "/StructParents 2"),
        ],
        "/Lang(nl)/MarkInfo<</Marked true>>/StructTreeRoot @tags/Outlines @outline/Metadata @xmp"
        "/OpenAction[@p2/Fit]/Threads[@thread]/PieceInfo @private"
        "/Dests<</KEPTold#e4[@p3/Fit]/LEAKold#e4[@p2/Fit]>>"
        "/PageLabels<</Nums[0<</S/r/St 4>>1<</P(LEAKlabel)>>2<</S/D/P(A-)>>]>>"
        "/Names<</Dests<</Kids[<</Limits[(K)(M)]/Names[(KEPTname)<</D[@p3/Fit]>>(LEAKname)[@p2/Fit]]>>]>>"
        "/EmbeddedFiles<</Names[(a)<</Type/Filespec/F(a)/EF<</F @attached>>>>]>>>>"
        "/AcroForm<</Fields[@person @twice @radio @reset]/CO[@salary]/XFA @xfa/DR @shared/DA(/F 9 Tf)>>"
        "/OCProperties<</OCGs[@mine @theirs]/D<</OFF[@mine @theirs]/Order[@mine[(LEAKheading)@theirs]]>>>>",
        "/Resources @shared",
        "/Title(KEPTtitle)",
        shared="<</Font<</F @font/Drawn @drawn/LEAKfont @other>>/Pattern<</Tile @tile>>"
        "/Properties<</Mine @mine/LEAKlayer @theirs>>/ExtGState<</Mask<</SMask<</S/Alpha/G @mask>>>>>>"
        "/XObject<</P @secret/Frame @frame/Bare @bare/A @a/B @b/C @c/D @d/E @e/Odd#20n#e4me @f>>>>",
        other="<</Type/Font/Subtype/Type1/BaseFont/LEAKface>>",
        secret=image("LEAKpicture"),
        **{name: image(f"KEPTpicture{name}") for name in "abcdef"},
        frame=form(PLACE.format("A"), "/Resources @shared/PieceInfo @private/Annots[@note]"),
        bare=form("1 0 0 1 20 0 cm " + PLACE.format("B")),
        tile=stream(PLACE.format("C"), TILE),
        mask=form("1 0 0 1 90 90 cm " + PLACE.format("D"), "/Group<</S/Transparency>>/Resources @shared"),
        drawn="<</Type/Font/Subtype/Type3/FontBBox[0 0 9 9]/FontMatrix[.1 0 0 .1 0 0]"
        "/FirstChar 97/LastChar 97/Widths[9]/Encoding<</Differences[97/a]>>"
        "/CharProcs<</a @glyph>>/Resources @shared>>",
        glyph=stream("9 0 d0 " + PLACE.format("E")),
        private="<</Artist<</Private(LEAKartwork)>>>>",
        thumb=image("LEAKthumb"),
        attached=stream("LEAKattachment"),
        xfa=stream("<data>LEAKxfa</data>"),
        xmp=stream("<x><t>KEPTxmp</t><xmp:Thumbnails>LEAKpreview</xmp:Thumbnails></x>", "/Type/Metadata"),
        thread="<</F @bead/I<</Title(LEAKthread)>>>>",
        bead="<</T @thread/N @bead/V @bead/P @p1/R[0 0 9 9]>>",
        mine="<</Type/OCG/Name(KEPTlayer)>>",
        theirs="<</Type/OCG/Name(LEAKlayer)>>",
        note="<</Subtype/Text/Rect[0 0 9 9]/Contents(LEAKnote)/P @p2>>",
        person="<</T(person)/FT/Tx/Kids[@town @salary]>>",
        town=f"<<{WIDGET}/Parent @person/T(town)/V(KEPTtown)/AP<</N @look>>>>",
        look=form(words("KEPTtown", 2, 2), "/Resources @shared", box="0 0 100 20"),
        salary=f"<<{WIDGET}/Parent @person/T(LEAKfield)/V(LEAKvalue)>>",
        twice="<</T(twice)/FT/Tx/V(KEPTshared)/Kids[@w1 @w2]>>",
        w1=f"<<{WIDGET}/Parent @twice/AP<</N @empty>>>>",
        w2=f"<<{WIDGET}/Parent @twice/TU(LEAKtip)>>",
        radio="<</T(radio)/FT/Btn/Ff 32768/V/LEAKstate/Opt[(KEPToption)(LEAKoption)]/Kids[@r1 @r2]>>",
        r1=f"<<{WIDGET}/Parent @radio/AS/Off/AP<</N<</One @empty>>>>>>",
        r2=f"<<{WIDGET}/Parent @radio/AS/LEAKstate/AP<</N<</LEAKstate @empty>>>>>>",
        reset=f"<<{WIDGET}/FT/Btn/Ff 65536/T(reset)/AP<</N @empty>>"
        "/A<</S/ResetForm/Fields[@salary @town]>>>>",
        empty=form(""),
        outline="<</First @part/Last @start>>",
        part="<</Title(LEAKchapter)/Dest[@p2/Fit]/Parent @outline/First @annex/Last @annex"
        "/Next @start/Count 1>>",
        annex="<</Title(KEPTsection)/A<</S/GoTo/D(KEPTname)>>/Parent @part/SE @e2>>",
        start="<</Title(KEPTstart)/Dest[@p1/Fit]/Parent @outline/Prev @part/First @web/Last @web/Count -1>>",
        web="<</Title(KEPTweb)/A<</S/URI/URI(urn:a)>>/Parent @start>>",
        tags="<</Type/StructTreeRoot/K @all/ParentTree<</Nums[0[@e1]1[@e2]2[@e3]]>>"
        "/IDTree<</Names[(KEPTid)@e1(LEAKid)@e2]>>>>",
        all="<</S/Document/P @tags/K[@e1 @e2 @e3]/ActualText(LEAKwhole)>>",
        e1="<</S/P/P @all/Pg @p1/K[0 @cell]/ID(KEPTid)/Alt(KEPTalt)/Ref[@e2]>>",
        cell="<</S/TD/P @e1/T(KEPTcell)>>",
        e2="<</S/Figure/P @all/Pg @p2/K 0/ID(LEAKid)/Alt(LEAKalt)>>",
        e3="<</S/P/P @all/Pg @p2/K[1<</Type/MCR/Pg @p3/MCID 0>>]>>",
    )


def excerpt_of(convert, source, pages="1,3", **terms):
    result = convert(source, {"format": "pdf", "pages": pages}, **terms)
    return result.files[0][0], [warning.message for warning in result.warnings]


@pytest.mark.parametrize("spelt", [bytes, packed, lambda source: packed(source, "key")])
def test_nothing_of_the_other_pages_comes_along_and_all_else_does(convert, spelt):
    path, warnings = excerpt_of(convert, spelt(tangled()), password="key")
    inside = unpacked(path)
    assert re.findall(r"LEAK\w*", inside) == []
    assert {*re.findall(r"KEPT[a-z]*", inside)} == {*re.findall(r"KEPT[a-z]*", tangled().decode("latin-1"))}
    assert [sum(word in each for each in warnings) for word in ("attached", "XFA", "threads")] == [1, 1, 1]


def test_the_pages_look_as_they_did(convert):
    before = convert(tangled(), {"format": "png", "pages": "1,3"}).files[0]
    after = convert(excerpt_of(convert, tangled())[0], "png").files[0]
    for one, other in zip(before, after, strict=True):
        assert ImageChops.difference(look(one), look(other)).getbbox() is None


def test_what_belongs_to_the_pages_works(convert):
    with pikepdf.open(excerpt_of(convert, tangled())[0]) as pdf:
        root, (first, last) = pdf.Root, (page.obj for page in pdf.pages)
        direct, named, old, counted, web = (each for each in first.Annots if each.Subtype == "/Link")
        places = direct.Dest, pikepdf.NameTree(root.Names.Dests)[str(named.A.D)].D, root.Dests[old.Dest]
        assert {place[0].objgen for place in (*places, counted.Dest)} == {last.objgen}
        assert web.A.URI == "urn:KEPTuri"
        marks = [(each.title, [kid.title for kid in each.children]) for each in pdf.open_outline().root]
        assert (marks, root.Outlines.Count) == ([("KEPTsection", []), ("KEPTstart", ["KEPTweb"])], 2)
        fields = {field.fully_qualified_name: field.value for field in pdf.acroform.fields}
        assert fields == {"person.town": "KEPTtown", "twice": "KEPTshared", "radio": "/Off", "reset": None}
        assert [page.label for page in pdf.pages] == ["iv", "A-1"]
        assert [str(each.Name) for each in root.OCProperties.D.OFF] == ["KEPTlayer"]
        one, three = root.StructTreeRoot.K[0].K
        parents = pikepdf.NumberTree(root.StructTreeRoot.ParentTree)
        assert [parents[page.StructParents][0].objgen for page in (first, last)] == [one.objgen, three.objgen]
        assert [kid.Pg.objgen for kid in three.K] == [last.objgen]
        assert (root.Lang, root.MarkInfo.Marked, pdf.docinfo.Title) == ("nl", True, "KEPTtitle")


def signed():
    return build(
        [("", "/Annots[@field]"), ""],
        "/AcroForm<</Fields[@field]/SigFlags 3>>/Perms<</DocMDP @signature>>",
        field=f"<<{WIDGET}/FT/Sig/T(s)/V @signature/AP<</N @look>>>>",
        signature="<</Type/Sig/ByteRange[0 1 2 3]/Contents(certificate)>>",
        look=form("0 0 1 rg 0 0 300 300 re f"),
    )


def test_a_signature_keeps_its_look_and_loses_its_claim(convert):
    path, [warning] = excerpt_of(convert, signed(), "1")
    assert "signatures" in warning and "ByteRange" not in unpacked(path)
    assert look(path).getpixel((150, 270)) == (0, 0, 255)


def test_a_signed_file_is_rewritten_only_with_a_warning(convert):
    result = convert(signed(), {"format": "pdf", "hidden": True})
    assert (result.files[0][0].read_bytes(), codes(result)) == (signed(), [])
    assert codes(convert(packed(signed(), ""), "pdf")) == ["content_dropped"]


def test_an_earlier_revision_stays_behind(convert):
    old = build([words("LEAK"), ""])
    number = re.search(rb"/Contents +(\d+)", old)[1].decode()
    change = f"{number} 0 obj\n{stream(words('New'))}\nendobj\n"
    previous = re.search(rb"startxref\n(\d+)", old)[1].decode()
    table = f"xref\n{number} 1\n{len(old):010} 00000 n \ntrailer<</Size 9/Root 1 0 R/Prev {previous}>>\n"
    source = old + f"{change}{table}startxref\n{len(old) + len(change)}\n%%EOF\n".encode()
    path, warnings = excerpt_of(convert, source, "1")
    assert (page_texts(path), warnings) == (["New"], []) and "LEAK" not in unpacked(path)


def test_loops_and_entries_of_the_wrong_type_do_no_harm(convert):
    source = build(
        [(words("One") + "/Self Do", "/Annots[@loop 7 null]/Resources @own"), "", ""],
        "/Outlines @loop/AcroForm<</Fields[@loop 3]/DR 4>>/Names<</Dests @loop>>/Dests 1/PageLabels[]"
        "/StructTreeRoot<</K @loop/ParentTree @loop>>/OCProperties<</OCGs 5>>/Metadata(x)/OpenAction[]",
        loop="<</Subtype/Widget/Rect[0 0 0 0]/First @loop/Next @loop/Kids[@loop]/Parent @loop/K @loop/AP 2>>",
        own="<</Font<</F @font>>/XObject<</Self @me>>/Pattern 3>>",
        me=form("/Self Do", "/Resources @own"),
    )
    assert page_texts(excerpt_of(convert, source)[0]) == ["One", ""]


def test_a_printed_document_keeps_its_links_and_headings(convert):
    page = "<h1>First</h1><a href='#end'>go</a><h1 style='break-before:page'>Second</h1>"
    page += "<h1 id=end style='break-before:page'>Third</h1>"
    path, warnings = excerpt_of(convert, convert(page.encode(), "pdf", name="a.html").files[0][0])
    with pikepdf.open(path) as pdf:
        assert ([each.title for each in pdf.open_outline().root], warnings) == (["First", "Third"], [])
        place = pdf.Root.Dests[pdf.pages[0].Annots[0].Dest]
        assert place[0].objgen == pdf.pages[1].obj.objgen
