from PIL import Image

from recast.messages.limits import Limits
from recast_engines import Engines
from tests.engines.samples import (
    blank_pdf,
    codes,
    corpus,
    drawn_pdf,
    has_colour,
    look,
    names,
    near,
    page_texts,
    picture,
    refused,
    saved,
)


def test_page_images(convert):
    outputs = "png", {"format": "jpg", "pages": 2, "dpi": 72}, {"format": "webp", "pages": 1, "height": 33}
    result = convert(blank_pdf((72, 144), (200, 100)), *outputs, name="a.pdf")
    assert names(result) == [["a-1.png", "a-2.png"], ["a-2.jpg"], ["a-1.webp"]]
    assert [look(files[0]).size for files in result.files] == [(150, 300), (200, 100), (16, 33)]


def test_colours_and_scans(convert):
    scan = convert(picture(colour=(200, 50, 0)), "pdf").files[0][0]
    result = convert(scan, "png", {"format": "txt", "ocr": False})
    assert look(result.files[0][0]).getpixel((9, 9)) == (200, 50, 0)
    assert codes(result) == ["no_text_layer"]


def test_an_excerpt(convert):
    [[path]] = convert(blank_pdf((10, 10), (20, 20), (30, 30)), {"format": "pdf", "pages": 2}).files
    assert len(page_texts(path)) == 1 and look(path).size == (20, 20)


def test_a_poster_is_refused_unless_it_is_scaled(convert):
    poster = blank_pdf((14_400, 14_400))
    with refused("limit_exceeded", "megapixels: 900"):
        convert(poster, "png")
    assert look(convert(poster, {"format": "png", "width": 100}).files[0][0]).size == (100, 100)


def test_the_page_limit_counts_only_wanted_pages(convert):
    source = blank_pdf(*[(10, 10)] * 3)
    with Engines(Limits(pages=2)) as engines:
        with refused("limit_exceeded", "pages: 3, where 2"):
            convert(source, "png", using=engines)
        assert len(convert(source, {"format": "png", "pages": "2-"}, using=engines).files[0]) == 2


def test_a_damaged_pdf(convert):
    with refused("corrupt_input"):
        convert(blank_pdf((10, 10))[:100], "png")


def test_a_pdf_that_would_come_out_blank_is_refused(convert):
    whole = drawn_pdf("1 0 0 rg " + "".join(f"{n} {n} 9 9 re f " for n in range(90)))
    assert has_colour(convert(whole + b"\0\0<!-- from a web server -->", "png").files[0][0], (255, 0, 0))
    start = whole.index(b"stream\n") + 9
    for damaged in whole[:start] + b"\xff" * 20 + whole[start + 20 :], whole + b"\n4 0 obj\n<</Len":
        with refused("corrupt_input"):
            convert(damaged, "png")


def test_forms_and_annotations_show_in_pictures_and_text(convert):
    field = "<</Subtype/Widget/FT/Tx/T(name)/V(Typed)/DA(/Helv 30 Tf 0 0 1 rg)/Rect[0 50 100 100]/F 4>>"
    square = "<</Subtype/Square/IC[1 0 0]/Rect[10 10 30 30]/F 4>>"
    source = drawn_pdf(
        "", "/Annots[5 0 R 6 0 R]", "/AcroForm<</Fields[5 0 R]/NeedAppearances true>>", field, square
    )
    result = convert(source, "png", "txt")
    [[image], [text]] = result.files
    assert has_colour(image, (0, 0, 255)) and has_colour(image, (255, 0, 0))
    assert look(image).getpixel((200, 3)) == (255, 255, 255)  # a field has no tint
    assert (text.read_text().split(), codes(result)) == (["Typed"], [])


def test_a_long_pdf_keeps_its_pages_in_order(convert):
    colours = [(n * 20, 0, 250 - n * 20) for n in range(12)]
    frames = [Image.new("RGB", (72 + n, 72), colour) for n, colour in enumerate(colours)]
    source = saved(frames[0], "PDF", save_all=True, append_images=frames[1:], quality=100)
    images = list(map(look, convert(source, {"format": "png", "dpi": 72}).files[0]))
    assert [image.width for image in images] == list(range(72, 84))
    assert all(near(image.getpixel((70, 70)), colour) for image, colour in zip(images, colours, strict=True))


def test_passwords(convert):
    locked = corpus("pdf/with-password.pdf")
    with refused("password_required"):
        convert(locked, "png")
    with refused("wrong_password"):
        convert(locked, "png", password="other")
    assert any(page_texts(convert(locked, "pdf", password="test_user").files[0][0]))
    assert (
        convert(corpus("pdf/empty-password.pdf"), "txt", password="needless").files[0][0].read_text().strip()
    )


def test_characters_from_a_second_font_keep_their_place_in_the_text(convert):
    lines = ["60 ℃, 52 µm, 5 ㎡", "a漢b字字c and 😀 too", "Plain é"]
    printed = convert("\n".join(lines).encode(), "pdf", name="a.txt").files[0][0]
    assert list(filter(None, convert(printed, "txt").files[0][0].read_text().splitlines())) == lines


def test_coloured_emoji_are_in_the_text(convert):
    assert convert("a 😀 ✅ b".encode(), "txt", name="a.md").files[0][0].read_text() == "a 😀 ✅ b\n"
