import pikepdf
import pytest
from PIL import Image, ImageOps

from recast.messages.output import Output
from recast_engines import Source
from tests.engines.samples import look, picture, refused

A4, TURNED = (595, 842), (842, 595)


def photo(size, dpi=None, *, by_camera=False, orientation=1):
    exif = Image.Exif()
    exif[0x010F], exif[0x0112] = "Maker", orientation
    if by_camera:
        exif.get_ifd(0x8769)[0x829A] = 0.01
    if dpi:
        return picture("JPEG", size, 0, "L", exif=exif, dpi=(dpi, dpi))
    return picture("PNG", size, 0, "L")


def layout(path, page=0):
    """The page's size, and the box that the black picture fills."""
    drawn = look(path, page)
    return pytest.approx((*drawn.size, *ImageOps.invert(drawn.convert("L")).getbbox()), abs=1.5)


def test_a_photo_fits_a4_and_a_scan_or_an_icon_keeps_its_size(convert):
    for source, expected in [
        (photo((2400, 1200), 72), (*TURNED, 0, 87, 842, 508)),
        (photo((600, 1200)), (*A4, 87, 0, 508, 842)),
        (photo((1200, 600), 300, by_camera=True, orientation=6), (*A4, 87, 0, 508, 842)),
        (photo((1200, 600), 300), (288, 144, 0, 0, 288, 144)),
        (photo((32, 32)), (32, 32, 0, 0, 32, 32)),
    ]:
        assert expected == layout(convert(source, "pdf").files[0][0])


def test_page_size_and_margin(convert):
    options = [
        {"page_size": "letter", "margin": "1in"},
        {"page_size": "letter portrait"},
        {"margin": "0 0 0 2in"},
    ]
    result = convert(source := photo((1200, 600), 300), *({"format": "pdf"} | each for each in options))
    expected = [(792, 612, 72, 144, 720, 468), (612, 792, 0, 243, 612, 549), (*TURNED, 144, 123, 842, 472)]
    assert expected == [layout(path) for [path] in result.files] and not result.warnings
    with pikepdf.open(result.files[0][0]) as pdf:
        assert pdf.pages[0].Resources.XObject.Picture.read_raw_bytes()[-999:] == source[-999:]
    with refused("unsupported_conversion", "no room"):
        convert(source, {"format": "pdf", "margin": "11cm"})


def test_in_a_bundle_only_a_scan_has_a_page_of_its_own_size(engines, tmp_path):
    sources = []
    for number, content in enumerate([photo((900, 600), 240), photo((850, 1100), 100), photo((32, 32))]):
        (path := tmp_path / str(number)).write_bytes(content)
        sources.append(Source(path, path.name))
    [[path]] = engines.convert(sources, [Output(format="pdf")], tmp_path / "out", name="all").files
    expected = [(*TURNED, 0, 17, 842, 578), (612, 792, 0, 0, 612, 792), (*A4, 282, 405, 314, 437)]
    assert expected == [layout(path, page) for page in range(3)]
