"""Scans and pictures of text. Reading is costly, so every page is small and has a line or two."""

import io
import subprocess
import zlib
from contextlib import closing

import pikepdf.pdfa
import pypdfium2
import pytest
import pyvips
from PIL import Image, ImageChops, ImageCms, ImageDraw, ImageFont, ImageOps

from recast.messages.limits import Limits
from recast.messages.output import Output
from recast_engines import Engines
from recast_engines.interruptions import TooHeavy
from recast_engines.shared import scans
from recast_engines.shared.pdf_objects import at
from tests.engines.pdfs import build, form, packed, stream, words
from tests.engines.samples import codes, look, page_texts, refused

ENGLISH = "The library will stay open this winter"
TEXTS = {
    "eng": ENGLISH,
    "deu": "Die Größe der Straße wird nicht geprüft",
    "fra": "Les élèves sont déjà dans le château",
    "rus": "Библиотека будет работать всю зиму",
    "ara": "المكتبة مفتوحة خلال فصل الشتاء",
    "chi_sim": "图书馆在冬季继续开放",
}
SEARCHABLE = {"format": "pdf", "ocr": True}
WHOLE_PAGE = "q 300 0 0 300 0 0 cm /S Do Q "


def scan(text=ENGLISH, size=(840, 840), corner=(60, 200)):
    """At 200 dpi, it fills a page of `build`."""
    ink = pyvips.Image.text(text, font="Liberation Serif 12", dpi=200).embed(*corner, *size)
    return Image.frombytes("L", size, bytes(ink.invert().write_to_memory()))


def photo():
    clouds = pyvips.Image.perlin(200, 200, cell_size=24, uchar=True, seed=1)
    return Image.frombytes("L", (200, 200), bytes(clouds.write_to_memory()))


def stored(picture, keys="/BitsPerComponent 8/ColorSpace/DeviceGray"):
    size = f"/Type/XObject/Subtype/Image/Width {picture.width}/Height {picture.height}"
    return stream(zlib.compress(picture.tobytes()).hex(), f"{size}{keys}/Filter[/ASCIIHexDecode/FlateDecode]")


def scanned(pages, catalog="", **objects):
    objects = {"S": stored(scan())} | objects
    drawn = "".join(f"/{name} @{name}" for name in objects if name.isupper())
    layers = "/Properties<</Off @off>>" if "off" in objects else ""
    return build(pages, catalog, f"/Resources<</Font<</F @font>>/XObject<<{drawn}>>{layers}>>", **objects)


def saved(first, *rest, format="TIFF", **options):
    first.save(
        file := io.BytesIO(), format, save_all=bool(rest), append_images=rest, dpi=(200, 200), **options
    )
    return file.getvalue()


def pictures_in(source):
    with pikepdf.open(source) as pdf:
        return sorted(each.read_raw_bytes() for each in pdf.objects if at(each, "/Subtype") == "/Image")


def text_of(result, output=0):
    return " ".join(result.files[output][0].read_text().split())


def test_the_layer_lies_on_the_words_of_turned_cropped_and_skewed_pages(convert):
    turns = {"A": 90, "B": 180, "C": 270, "D": 3}
    pictures = {name: stored(scan().rotate(n, Image.BICUBIC, fillcolor=255)) for name, n in turns.items()}
    pages = [WHOLE_PAGE.replace("/S", f"/{name}") for name in turns]
    pages += [(WHOLE_PAGE + "3 0 0 3 0 0 cm", "/CropBox[10 150 280 290]/Rotate 90")]
    source = scanned(pages, **pictures)
    result = convert(source, SEARCHABLE, "txt")
    [path] = result.files[0]
    assert ([each.ocr_pages for each in result.outputs], codes(result)) == (["1-5", "1-5"], [])
    assert page_texts(path) == [ENGLISH] * 5 and text_of(result, 1) == " ".join([ENGLISH] * 5)
    poppler = subprocess.run(["pdftotext", path, "-"], capture_output=True, text=True).stdout
    assert poppler.split() == ENGLISH.split() * 5
    assert pictures_in(path) == pictures_in(io.BytesIO(source))
    with closing(pypdfium2.PdfDocument(path)) as pdf:
        assert [page.get_rotation() for page in pdf] == [90, 180, 270, 0, 0]
        for page in pdf:
            page.set_rotation(0)
            text, (left, _, _, top) = page.get_textpage(), page.get_bbox()
            ink = ImageOps.invert(page.render().to_pil().convert("L")).point(lambda level: level > 60)
            boxes = list(zip(*(text.get_charbox(n, loose=True) for n in range(len(ENGLISH))), strict=True))
            layer = min(boxes[0]) - left, top - max(boxes[3]), max(boxes[2]) - left, top - min(boxes[1])
            assert layer == pytest.approx(ink.getbbox(), abs=5)


def test_each_page_is_read_in_its_own_language(convert):
    names = "eng", "deu", "fra", "rus", "eng"
    pages = [scan(TEXTS[name], (840, 160), (60, 60)) for name in names]
    pages[3] = pages[3].rotate(180)
    result = convert(saved(*pages), "md", SEARCHABLE, name="letters.tiff")
    assert page_texts(result.files[1][0]) == [TEXTS[name] for name in names]
    assert all(TEXTS[name] in text_of(result) for name in names) and codes(result) == []


@pytest.mark.parametrize(("given", "name"), [("ar", "ara"), ("zh-CN", "chi_sim")])
def test_other_scripts_come_out_as_they_are_typed(convert, given, name):
    source = saved(scan(TEXTS[name], (840, 160), (60, 60)), format="PNG")
    result = convert(source, {"format": "txt", "language": given}, SEARCHABLE | {"language": name})
    poppler = subprocess.run(["pdftotext", result.files[1][0], "-"], capture_output=True, text=True).stdout
    assert text_of(result) == TEXTS[name] and TEXTS[name] in poppler


def test_a_language_that_is_not_installed(convert):
    with refused("unsupported_conversion", "'xho'; choose from .*deu, .*tesseract-ocr-xho"):
        convert(scanned([WHOLE_PAGE]), {"format": "txt", "language": "de+xho"})
    with pytest.raises(ValueError, match="not a language code"):
        Output(format="txt", language="../German")
    assert codes(convert(scanned([WHOLE_PAGE]), {"format": "pdf", "language": "de"})) == ["option_ignored"]


def test_which_pages_need_reading():
    letter = "{0} 99 m {1} f ".format
    shapes = [
        letter(n, " ".join(f"{n + k % 3} {99 + k % 7} l" for k in range(9 + n % 20))) for n in range(200)
    ]
    strips = "".join(f"q 0 {n * 30} 300 30 re W n {WHOLE_PAGE} Q " for n in range(10))
    expected = {
        WHOLE_PAGE: True,
        WHOLE_PAGE + words("ACME 000123", 200, 10): True,
        words("Fax from 555 0100", 10, 285) + WHOLE_PAGE.replace("/S", "/M"): True,
        strips + words("COPY"): True,
        "/N Do " + words("COPY"): True,
        "".join(shapes[:9]): True,
        "".join(shapes) + words("7", 150, 10): True,
        "": False,
        "9 9 200 200 re f": False,
        words("Only text"): False,
        "".join(shapes[:9]) + words("A chart"): False,
        WHOLE_PAGE + words("Read before", style="3 Tr"): False,
        words("Read before, and put behind") + WHOLE_PAGE: False,
        WHOLE_PAGE.replace("/S", "/P") + words("A title on a photo"): False,
        WHOLE_PAGE.replace("/S", "/W") + words("A title on a backdrop"): False,
        "q 90 0 0 90 0 0 cm /S Do Q " + words("A figure"): False,
    }
    objects = {"P": stored(photo()), "W": stored(Image.new("L", (9, 9), 240)), "N": form(WHOLE_PAGE)}
    objects["M"] = stored(scan().convert("1", dither=Image.Dither.NONE), "/ImageMask true")
    with closing(pypdfium2.PdfDocument(scanned(list(expected), **objects))) as pdf:
        found = [scans.needs_ocr(page, page.get_textpage().count_chars()) for page in pdf]
    assert found == list(expected.values())


def test_a_stamp_is_not_doubled_and_nothing_is_read_twice(convert):
    note = "<</Subtype/FreeText/Rect[10 90 200 120]/Contents(Received today)/AP<</N @look>>>>"
    pages = [words("Typed"), (WHOLE_PAGE + words("ACME 000123", 20, 20), f"/Annots[{note}]"), "/W Do"]
    paper = form("q 300 0 0 300 0 0 cm /V Do Q")
    look = form(words("Received today", 10, 10), "/Resources<</Font<</F @font>>>>", "0 0 190 30")
    source = scanned(pages, look=look, W=paper, V=stored(Image.new("L", (9, 9), 240)))
    result = convert(source, "txt", SEARCHABLE, {"format": "txt", "ocr": False, "pages": 2}, "pdf")
    assert sorted(text_of(result).split()) == sorted(f"Typed {ENGLISH} ACME 000123 Received today".split())
    assert [each.ocr_pages for each in result.outputs] == ["2", "2", None, None]
    assert codes(result) == ["no_text_layer"] and result.files[3][0].read_bytes() == source
    again = convert(result.files[1][0], "txt", SEARCHABLE)
    assert (text_of(again), again.outputs[0].ocr_pages) == (text_of(result), None)
    assert again.files[1][0].read_bytes() == result.files[1][0].read_bytes()


def test_what_is_hidden_is_not_read(convert):
    secret = "q 300 0 0 300 0 -100 cm /H Do Q "
    box = "<</Subtype/{}/Rect[0 100 300 140]/AP<</N @black>>>>".format
    pages = [
        (secret + "q 0 200 300 99 re W n " + WHOLE_PAGE + "Q", keys)
        for keys in ("/CropBox[0 150 300 300]", f"/Annots[{box('Square')}]", f"/Annots[{box('FreeText')}]")
    ]
    pages += [WHOLE_PAGE + f"/OC/Off BDC {secret} EMC", WHOLE_PAGE + secret + "1 g 0 100 300 40 re f"]
    source = scanned(
        pages,
        "/OCProperties<</OCGs[@off]/D<</OFF[@off]>>>>",
        off="<</Type/OCG/Name(Off)>>",
        H=stored(scan("Secret salary of the director")),
        black=form("0 0 300 300 re f"),
    )
    result = convert(source, SEARCHABLE, {"format": "txt", "hidden": True, "pages": 4})
    assert page_texts(result.files[0][0]) == [ENGLISH] * 5
    assert "Secret salary" in text_of(result, 1)


def test_a_locked_and_signed_form_keeps_all_else(convert):
    link = "<</Subtype/Link/Rect[0 0 9 9]/Dest[@p2/Fit]>>"
    source = scanned(
        [words("Cover"), (WHOLE_PAGE, f"/Annots[{link} @field]"), WHOLE_PAGE],
        "/Outlines @outlines/AcroForm<</Fields[@field @signature]>>",
        outlines="<</First @mark/Last @mark>>",
        mark="<</Title(Scan)/Parent @outlines/Dest[@p2/Fit]>>",
        field="<</Subtype/Widget/FT/Tx/T(name)/V(Ada)/DA(/F 9 Tf)/Rect[9 9 99 29]/P @p2>>",
        signature="<</FT/Sig/T(signed)/V<</Type/Sig/Contents<3082>/ByteRange[0 1 2 3]>>>>",
    )
    result = convert(packed(source, "key"), SEARCHABLE, password="key")
    with pikepdf.open(result.files[0][0]) as pdf:
        page, (link, field) = pdf.pages[1].obj, pdf.pages[1].Annots
        assert pdf.Root.Outlines.First.Dest[0] == link.Dest[0] == page and field.V == "Ada"
    assert page_texts(result.files[0][0]) == ["Cover", ENGLISH, ENGLISH]
    assert ["signatures" in each.message for each in result.warnings] == [True]
    chosen = convert(source, {"format": "md", "pages": "3"})
    assert (chosen.outputs[0].ocr_pages, chosen.source_info.pages, codes(chosen)) == ("3", 3, [])
    chosen = convert(source, SEARCHABLE | {"pages": "1,3"})
    assert (page_texts(chosen.files[0][0]), chosen.outputs[0].ocr_pages) == (["Cover", ENGLISH], "3")


def test_pdfa_stays_valid(convert, tmp_path):
    with pikepdf.open(io.BytesIO(saved(scan(), format="PDF"))) as pdf:
        pikepdf.pdfa.save(pdf, archive := tmp_path / "archive.pdf", "2b")
    [[path]] = convert(archive, SEARCHABLE).files
    report = pikepdf.pdfa.validate_written(path, "2b")
    assert page_texts(path) == [ENGLISH] and not report.findings


def test_a_photo_gives_no_text_and_a_poor_scan_a_warning(convert):
    result = convert(saved(photo(), format="JPEG"), "txt")
    assert (text_of(result), codes(result)) == ("", ["no_text_found"])
    half_read = scan(f"{ENGLISH}\n{TEXTS['rus']}", (840, 200), (60, 60))
    assert codes(convert(saved(half_read), {"format": "txt", "language": "en"})) == ["ocr_uncertain"]


def test_a_fax_and_a_photo_in_shadow(convert):
    page = scan(size=(840, 160), corner=(60, 60))
    fax = page.resize((840, 80), Image.LANCZOS).point(lambda level: 255 * (level > 150), "1")
    fax.save(file := io.BytesIO(), "TIFF", compression="group3", dpi=(204, 98))
    shadow = Image.linear_gradient("L").rotate(90).resize(page.size).point(lambda level: 80 + level // 2)
    for source in file.getvalue(), saved(ImageChops.multiply(page, shadow), format="JPEG"):
        assert text_of(convert(source, "txt")) == ENGLISH


def test_letters_that_line_up_are_no_columns(convert):
    line, page = "The quick brown fox jumps over the dog", Image.new("L", (1200, 1600), 255)
    for row in range(8):
        ImageDraw.Draw(page).text((60, 100 + 90 * row), line, 0, font_size=52)
    page.save(file := io.BytesIO(), "PNG")
    assert text_of(convert(file.getvalue(), "txt")) == " ".join([line] * 8)


def test_lone_digits_are_not_passed_over(convert):
    items = "The order that you sent has these items\nOak table\nDining chair\nFloor lamp\nWool rug"
    page = scan(items, (840, 440), (60, 30))
    for digits, corner in ("2\n6\n4\n3", (700, 68)), ("8", (420, 260)):
        page = ImageChops.darker(page, scan(digits, page.size, corner))
    [[path]] = convert(saved(page), SEARCHABLE).files
    assert " ".join(page_texts(path)[0].split()[8:]) == "Oak table 2 Dining chair 6 Floor lamp 4 Wool rug 3 8"


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_jpeg_goes_into_a_pdf_as_it_is_stored_without_its_metadata(convert, orientation):
    (exif := Image.Exif()).update({0x0112: orientation, 0x013B: "private"})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes() if orientation % 2 else None
    picture = photo().crop((0, 0, 96, 64)).convert("RGB")
    extras = {"exif": exif, "comment": "private", "icc_profile": profile, "progressive": orientation > 4}
    picture.save(file := io.BytesIO(), "JPEG", **extras)
    [[path]] = convert(file.getvalue() + b"private", "pdf").files
    [inside] = pictures_in(path)
    with pikepdf.open(path, attempt_recovery=False) as pdf:
        assert pdf.check_pdf_syntax() == []
    assert b"private" not in path.read_bytes()
    assert Image.open(io.BytesIO(inside)).tobytes() == Image.open(file).tobytes()
    upright, shown = ImageOps.exif_transpose(Image.open(file)), look(path).convert("RGB")
    assert shown.size == upright.size and ImageChops.difference(shown, upright).getextrema()[1][1] < 9


def test_a_long_scan_is_heavy_and_the_limits_hold(convert):
    with pytest.raises(TooHeavy):
        convert(scanned([(WHOLE_PAGE, "/MediaBox[0 0 600 800]")] * 400), "md", seconds=15, refuse_heavy=True)
    huge = stream("", "/Type/XObject/Subtype/Image/Width 20000/Height 20000/ImageMask true")
    with refused("limit_exceeded", "megapixels"):
        convert(scanned([WHOLE_PAGE], S=huge), SEARCHABLE)
    with Engines(Limits(pages=1)) as engines, refused("limit_exceeded", "pages"):
        convert(scanned([WHOLE_PAGE] * 2), SEARCHABLE, using=engines)


def test_the_stems_of_large_letters_are_not_taken_for_rules(convert):
    text = "\n".join(f"Invoice line {number} total 1,234.50" for number in range(2, 8))
    page, font = Image.new("L", (1500, 1100), 255), ImageFont.truetype("DejaVuSans.ttf", 86)
    ImageDraw.Draw(page).text((40, 40), text, font=font, spacing=90)
    result = convert(saved(page), {"format": "txt", "language": "eng"})
    assert result.files[0][0].read_text().split() == text.split()
