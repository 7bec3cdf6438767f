import io
from types import SimpleNamespace

import pikepdf
import pytest

from recast_engines.shared.pdfa import write_pdfa
from tests.engines.samples import drawn_pdf, look, refused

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


def lettered(font, *objects):
    return drawn_pdf("BT /F 50 Tf (a) Tj ET", f"/Resources<</Font<</F<</Type/Font{font}>>>>>>", "", *objects)


def drawn_letter(glyph):
    font = (
        "/Subtype/Type3/FontBBox[0 0 9 9]/FontMatrix[.1 0 0 .1 0 0]/FirstChar 97/LastChar 97/Widths[9]"
        "/Encoding<</Differences[97/a]>>/CharProcs<</a 5 0 R>>"
    )
    return lettered(font, stream("<<", f"{glyph} 0 0 9 9 re f"))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (tiled("1 0 0 rg"), None),
        (tiled("1 0 0 0 k"), "CMYK"),
        (shaded("DeviceRGB", "1 0 0", "0 0 1"), None),
        (shaded("DeviceCMYK", "1 0 0 0", "0 0 1 0"), "CMYK"),
        (drawn_letter("9 0 d0 1 0 0 rg"), None),
        (drawn_letter("9 0 d0 1 0 0 0 k"), "CMYK"),
        (drawn_letter("5 0 d0"), "two different widths"),
        (lettered("/Subtype/Type1/BaseFont/Helvetica"), "not embedded"),
    ],
    ids=range(8),
)
def test_only_what_conforms_is_labelled(tmp_path, content, reason):
    (source := tmp_path / "in.pdf").write_bytes(content)
    pdf, path = pikepdf.open(io.BytesIO(content)), tmp_path / "out.pdf"
    if reason:
        with refused("unsupported_conversion", reason):
            write_pdfa(pdf, path, SimpleNamespace())
        assert not path.exists()
        return
    write_pdfa(pdf, path, SimpleNamespace())
    with pikepdf.open(path) as written:
        assert written.open_metadata().pdfa_status == "2B" and len(written.pages) == 1
    assert look(path).tobytes() == look(source).tobytes()
