"""A PDF with a marker in every hiding place."""

from recast_engines.shared.hidden.rule import Hidden
from tests.engines.pdfs import build, form, words

VISIBLE = "Marigold"
MARKERS = {
    **dict.fromkeys(["Quokka", "Numbat", "Bilby", "Dunnart", "Potoroo", "Bettong", "Quoll"], Hidden.LAYERS),
    **dict.fromkeys(["Saxifrage", "Tormentil", "Eyebright", "Lousewort"], Hidden.CROPPED),
    **dict.fromkeys(["Gadwall", "Wigeon", "Pochard", "Smew", "Garganey", "Scaup", "Eider"], Hidden.TEXT),
    **dict.fromkeys(["Zugzwang", "Fianchetto"], Hidden.COMMENTS),
}


def hiding_pdf():
    content = (
        words(VISIBLE, y=280)
        + f"/OC /Off BDC {words('Quokka', y=260)} /Inner Do EMC /OC /Both BDC {words('Numbat', y=240)} EMC "
        + f"/OC /Logic BDC /OC /On BDC {words('Bilby', y=220)} EMC EMC /Layered Do /Small Do "
        + words("Saxifrage", y=20)
        + f"q 200 200 9 9 re W n {words('Tormentil', y=160)} Q "
        + words("Gadwall", y=140, style="3 Tr")
        + words("Wigeon", y=120, style="/Clear gs")
        + f"q /Clear gs /Group Do Q q /Mask gs {words('Scaup', y=80)} Q "
        + words("Eider", y=60, style="7 Tr")
    )
    resources = (
        "/Font<</F @font>>/Properties<</Off @off/On @on/Both @both/Logic @logic>>"
        "/XObject<</Inner @inner/Layered @layered/Small @small/Group @group>>"
        "/ExtGState<</Clear<</ca 0>>/Mask<</SMask<</S/Luminosity/G @mask>>>>>>"
    )
    field = "/Type/Annot/Subtype/Widget/FT/Tx/DA(/F 12 Tf 0 g)"
    typed = "/Type/Annot/Subtype/FreeText/DA(/F 12 Tf 0 g)"
    annotations = (
        f"@field1 @field2 <<{typed}/Contents(Quoll)/OC @off/Rect[150 60 250 80]>>"
        f"<<{typed}/Contents(Smew)/F 32/Rect[150 80 250 100]>>"
        f"<<{typed}/Contents(Lousewort)/Rect[150 9 250 30]>>"
        "<</Subtype/Text/Contents(Zugzwang)/Rect[270 270 290 290]>>"
        "<</Subtype/Highlight/Contents(Fianchetto)/Rect[20 278 70 292]/C[1 1 0]"
        "/QuadPoints[20 292 70 292 20 278 70 278]>>"
    )
    return build(
        [(content, f"/CropBox[0 50 300 300]/Resources<<{resources}>>/Annots[{annotations}]")],
        "/OCProperties<</OCGs[@on @off]/D<</OFF[@off]>>>>"
        "/AcroForm<</Fields[@field1 @field2]/DR<</Font<</F @font>>>>>>",
        on="<</Type/OCG/Name(Questions)>>",
        off="<</Type/OCG/Name(Answers)>>",
        both="<</Type/OCMD/OCGs[@on @off]/P/AllOn>>",
        logic="<</Type/OCMD/VE[/And @on[/Not[/Or @on @off]]]>>",
        inner=form(words("Dunnart", y=200)),
        layered=form(words("Potoroo", y=180), "/OC @off"),
        small=form(words("Eyebright", y=100), box="200 200 300 300"),
        group=form(words("Garganey", x=150, y=160), "/Group<</S/Transparency>>"),
        mask=form("", "/Group<</S/Transparency/CS/DeviceGray>>"),
        field1=f"<<{field}/T(a)/V(Bettong)/OC @off/Rect[150 120 250 140]>>",
        field2=f"<<{field}/T(b)/V(Pochard)/F 2/Rect[150 100 250 120]>>",
    )


def build_pdf(folder, engines):
    (path := folder / "hiding.pdf").write_bytes(hiding_pdf())
    return path, VISIBLE, MARKERS


SOURCES = {"pdf": build_pdf}
