import base64
import io
import struct
import zlib

import pikepdf
import pillow_heif
import pytest
import pyvips
from PIL import Image, ImageChops, ImageCms, ImageOps, ImageSequence, ImageStat
from PIL.TiffImagePlugin import AppendingTiffWriter

from recast import formats
from recast_engines.families.image import srgb_profile
from tests.engines.samples import codes, has_colour, look, names, near, picture, refused, saved

pillow_heif.register_heif_opener()

BLUE, RED, WHITE = (0, 0, 255), (255, 0, 0), (255, 255, 255)
WRITTEN = ("jpg", "png", "webp", "avif", "gif", "tiff", "pdf")
SVG = b'<?xml version="1.0"?><!-- x --><svg xmlns="http://www.w3.org/2000/svg" width="40" height="20">\
<rect width="40" height="20" fill="blue"/></svg>'


@pytest.mark.parametrize("source", formats.IMAGES)
def test_every_picture_becomes_every_picture(convert, source):
    data = SVG if source == "svg" else picture({"jpg": "JPEG", "heic": "HEIF"}.get(source, source))
    result = convert(data, *WRITTEN)
    assert (result.source_info.format, codes(result)) == (source, [])
    for [path] in result.files:
        image = look(path).convert("RGB")
        assert near(image.getpixel((5, 5)), BLUE), path
        assert path.suffix == ".pdf" or image.size == (40, 20)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_photos_come_out_upright_and_anonymous(convert, format):
    image, exif = Image.new("RGB", (80, 40), "blue"), Image.Exif()
    image.paste("red", (0, 0, 20, 20))
    exif[0x0112], exif[0x010F] = 6, "SecretCamera"
    exif.get_ifd(0x8825)[18] = "SecretPlace"
    source = saved(image, format, exif=exif.tobytes(), xmp=b"<x>SecretPlace</x>", comment="SecretNote")
    for [path] in convert(source, *({"format": to, "width": 20} for to in WRITTEN)).files:
        assert b"Secret" not in path.read_bytes()
        if path.suffix != ".pdf":
            made = look(path)
            assert made.size == (20, 40) and made.getexif().get(0x0112, 1) == 1
            assert made.convert("RGB").getpixel((17, 2))[0] > 200


def test_the_box_never_enlarges(convert):
    result = convert(picture(), {"format": "png", "width": 999}, {"format": "png", "width": 30, "height": 5})
    assert [look(path).size for [path] in result.files] == [(40, 20), (10, 5)]


def test_transparency(convert):
    clear = picture(mode="RGBA", colour=(0, 0, 0, 0))
    flattened = convert(clear, "jpg", "png")
    assert near(look(flattened.files[0][0]).getpixel((0, 0)), WHITE)
    assert look(flattened.files[1][0]).getpixel((0, 0))[3] == 0
    assert codes(flattened) == ["transparency_flattened"]
    chosen = convert(picture(mode="LA", colour=(0, 0)), {"format": "jpg", "background": "#f00"})
    assert near(look(chosen.files[0][0]).getpixel((0, 0)), RED) and not chosen.warnings


def test_colours_are_converted_by_their_profile(convert):
    # sRGB with its red and blue swapped, so that ignoring the profile cannot pass.
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    for format in "PNG", "JPEG", "HEIF":
        assert near(
            look(convert(picture(format, icc_profile=swapped), "png").files[0][0]).getpixel((5, 5)), RED
        )
    cyan = convert(picture("JPEG", mode="CMYK", colour=(255, 0, 0, 0)), "png")
    red, green, blue = look(cyan.files[0][0]).getpixel((5, 5))
    assert red < 60 and 140 < green < 200 and blue > 200
    assert codes(cyan) == ["colour_profile_assumed"]


def test_sixteen_bits_are_scaled_not_clipped(convert):
    for [path] in convert(picture(mode="I;16", colour=0x8000), "jpg", "pdf").files:
        assert near(look(path).convert("RGB").getpixel((5, 5)), (128, 128, 128))


def animation(format, plays):
    first, *rest = (Image.new("RGB", (40, 20), colour) for colour in ("red", "lime", "blue"))
    loop = plays - 1 if format == "GIF" and plays else plays  # a GIF counts its repeats
    return saved(first, format, save_all=True, append_images=rest, duration=[100, 200, 300], loop=loop)


def assert_moves(path, size, plays):
    frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(look(path))]
    assert [(f.size, f.info["duration"]) for f in frames] == [(size, delay) for delay in (100, 200, 300)]
    assert all(near(f.getpixel((0, 0)), c) for f, c in zip(frames, (RED, (0, 255, 0), BLUE), strict=True))
    if path.suffix != ".avif":
        assert frames[0].info["loop"] == (plays - 1 if path.suffix == ".gif" and plays else plays)


@pytest.mark.parametrize("format", ["GIF", "WEBP", "PNG"])
@pytest.mark.parametrize("plays", [0, 3])
def test_an_animation_keeps_its_frames_delays_and_loop(convert, format, plays):
    targets = ["gif", "webp", "avif"] + ["png"] * (format == "PNG")
    result = convert(animation(format, plays), *({"format": to, "width": 20} for to in targets))
    back = convert(result.files[2][0], "webp")
    for [path] in result.files + back.files:
        assert_moves(path, (20, 10), plays)
    assert not result.warnings and not back.warnings


@pytest.mark.parametrize("format", ["GIF", "WEBP", "PNG", "AVIF"])
def test_an_animation_is_neither_stilled_nor_shortened_in_silence(convert, format):
    source = animation(format, 0)
    still = convert(source, "jpg")
    assert codes(still) == ["frames_dropped"] and near(look(still.files[0][0]).getpixel((5, 5)), RED)
    with refused("corrupt_input"):
        convert(source[:-25], "webp")


def test_a_tiff_has_pages(convert):
    source = picture("TIFF", save_all=True, append_images=[Image.new("RGB", (10, 30), "red")])
    result = convert(source, "png", "pdf", "tiff", name="scan.tif")
    assert names(result) == [["scan-1.png", "scan-2.png"], ["scan.pdf"], ["scan.tiff"]]
    assert [page.size for page in ImageSequence.Iterator(look(result.files[2][0]))] == [(40, 20), (10, 30)]
    assert look(result.files[0][1]).size == (10, 30)
    assert near(look(result.files[1][0], page=1).getpixel((3, 3)), RED)


def test_a_scans_pages_keep_their_compression_and_their_look_in_a_pdf(convert):
    fax, jpeg, deflate = "/CCITTFaxDecode", "/DCTDecode", "/FlateDecode"
    colours, fill_order, orientation, predictor = 262, 266, 274, 317
    pages = [  # mode, compression, tags, further options, filter, whether the strip is copied
        ("1", "group4", {}, {}, fax, True),
        ("1", "group4", {colours: 0}, {}, fax, True),
        ("1", "group4", {colours: 0, fill_order: 2}, {}, fax, False),
        *(("1", "group4", {orientation: each}, {}, fax, True) for each in range(2, 9)),
        ("1", "group4", {orientation: 6}, {"dpi": (72, 36)}, fax, True),
        ("1", "group4", {}, {"strip_size": 64}, fax, False),
        ("1", "group3", {colours: 0, orientation: 3}, {}, fax, False),
        ("L", "jpeg", {}, {}, jpeg, False),
        ("YCbCr", "jpeg", {orientation: 8}, {}, jpeg, False),
        ("L", "tiff_adobe_deflate", {}, {}, deflate, True),
        ("RGB", "tiff_adobe_deflate", {predictor: 2}, {}, deflate, True),
        ("L", "tiff_adobe_deflate", {colours: 0}, {}, deflate, False),
        ("RGB", "tiff_lzw", {}, {}, deflate, False),
    ]
    drawing, alone = Image.new("RGB", (61, 40), "white"), []
    drawing.paste("blue", (0, 0, 32, 16))
    with AppendingTiffWriter(file := io.BytesIO()) as joined:
        for mode, compression, tags, options, *_ in pages:
            options = {"compression": compression, "tiffinfo": tags, "dpi": (72, 72)} | options
            alone.append(saved(drawing.convert(mode, dither=Image.Dither.NONE), "TIFF", **options))
            joined.write(alone[-1])
            joined.newFrame()
    source = file.getvalue()

    [path], decoded = convert(source, "pdf", "png").files

    with pikepdf.open(path) as pdf:
        for number, (mode, _, _, options, filter, copied) in enumerate(pages):
            stored = pdf.pages[number].Resources.XObject.Picture
            assert (stored.Filter, stored.read_raw_bytes() in alone[number]) == (filter, copied), number
            ours, theirs = look(path, page=number).convert("RGB"), look(decoded[number]).convert("RGB")
            assert ours.size == theirs.size
            error = max(ImageStat.Stat(ImageChops.difference(ours, theirs)).mean)
            assert error <= (2 if "dpi" in options or mode == "YCbCr" else 0), number
        strip = pdf.pages[0].Resources.XObject.Picture.read_raw_bytes()
    with refused("corrupt_input"):
        convert(source.replace(strip, strip[:4] + b"\x02" * (len(strip) - 4), 1), "pdf")


def test_the_content_decides(convert):
    result = convert(picture(), {"format": "webp", "pages": 1}, name="../a\nb [1].JPG")
    assert (names(result), codes(result)) == ([["a_b [1].webp"]], ["extension_mismatch"])
    with refused("unsupported_conversion", "png, which cannot become csv"):
        convert(picture(), "csv")
    with refused("unsupported_conversion", "no format"):
        convert(b"\x7fELF\x00\x00\x00", "pdf", name="program")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "HEIF", "AVIF"])
def test_half_a_picture_is_corrupt(convert, format):
    whole = saved(Image.effect_noise((200, 200), 60).convert("RGB"), format)
    for output in {"format": "png"}, {"format": "jpg", "width": 20}:
        with refused("corrupt_input"):
            convert(whole[: len(whole) // 2], output)


def test_a_huge_picture_is_refused_by_its_header(convert):
    png = picture()
    header = b"IHDR" + struct.pack(">II", 50_000, 50_000) + png[24:29]
    with refused("limit_exceeded", "megapixels: 2,500"):
        convert(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:], "jpg")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_every_orientation(convert, format):
    image = Image.new("RGB", (160, 80), "blue")
    image.paste("red", (0, 0, 48, 48))
    for orientation in range(1, 9):
        image.getexif()[0x0112] = orientation
        wanted = ImageOps.exif_transpose(image).reduce(4)
        source = saved(image.copy(), format, exif=image.getexif().tobytes())
        made = look(convert(source, {"format": "png", "width": 40, "height": 40}).files[0][0])
        corners = [(x, y) for x in (3, wanted.width - 4) for y in (3, wanted.height - 4)]
        assert made.size == wanted.size, orientation
        assert all(near(made.getpixel(corner), wanted.getpixel(corner)) for corner in corners), orientation


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
def test_sixteen_bits_stay_where_the_target_has_them(convert, suffix):
    colour = [0x1234, 0x5678, 0x9ABC, 0xFFFF]
    image = (pyvips.Image.black(40, 20) + colour).cast("ushort").copy(interpretation="rgb16")
    result = convert(image.write_to_buffer(suffix), {"format": "png", "width": 20}, "tiff", "jpg")
    for [path] in result.files[:2]:
        assert pyvips.Image.new_from_file(str(path))(5, 5) == pytest.approx(colour, abs=2)
    assert near(look(result.files[2][0]).getpixel((5, 5)), (0x12, 0x56, 0x9A)) and not result.warnings


def test_display_p3_becomes_srgb(convert):
    in_p3, in_srgb = (200, 80, 60), (216, 69, 50)
    profile = (
        pyvips.Image.black(1, 1, bands=3).icc_transform("p3", input_profile="srgb").get("icc-profile-data")
    )
    sources = [
        picture(f, colour=in_p3, icc_profile=profile) for f in ("JPEG", "WEBP", "TIFF", "HEIF", "AVIF")
    ]
    sources.append(picture("HEIF", colour=in_p3, color_primaries=12, transfer_characteristics=13))
    for source in sources:
        result = convert(source, "png")
        assert look(result.files[0][0]).getpixel((5, 5)) == pytest.approx(in_srgb, abs=4)
        assert not result.warnings


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_cmyk_with_a_profile_is_no_guess(convert, format):
    profile = (
        pyvips.Image.black(1, 1, bands=3).icc_transform("cmyk", input_profile="srgb").get("icc-profile-data")
    )
    result = convert(picture(format, mode="CMYK", colour=(255, 0, 0, 0), icc_profile=profile), "jpg")
    red, green, blue = look(result.files[0][0]).getpixel((5, 5))
    assert red < 60 and 140 < green < 200 and blue > 200 and not result.warnings


def test_a_fax_is_not_squashed(convert):
    fax = picture("TIFF", size=(200, 100), mode="1", colour=1, dpi=(200, 100), compression="group4")
    [png], [pdf] = convert(fax, "png", "pdf").files
    assert look(png).size == (200, 200) and look(pdf).size == (72, 72)


def test_a_heic_with_tiles_and_alpha(convert):
    tiled = picture("HEIF", size=(200, 150), tile_size=64)
    clear = picture("HEIF", size=(200, 150), mode="RGBA", colour=(0, 0, 255, 128))
    assert b"grid" in tiled
    for source, colour in (tiled, BLUE), (clear, (*BLUE, 128)):
        result = convert(source, "png")
        assert look(result.files[0][0]).getpixel((190, 140)) == pytest.approx(colour, abs=12)
        assert not result.warnings


def test_the_main_picture_of_a_heic_comes_first(convert):
    source = picture(
        "HEIF", save_all=True, append_images=[Image.new("RGB", (20, 30), "red")], primary_index=1
    )
    assert [look(path).size for path in convert(source, "png").files[0]] == [(20, 30), (40, 20)]


def test_what_phones_add_to_a_jpeg_is_harmless(convert):
    plain = picture("JPEG")
    for source in (
        plain + b"\0\0\0\x18ftypmp42SecretVideo",
        plain.replace(b"\xff\xda", b"\0\0\xff\xda"),  # libjpeg warns of the padding
        picture("MPO", save_all=True, append_images=[Image.new("RGB", (40, 20), "red")]),
    ):
        result = convert(source, "jpg")
        [[path]] = result.files
        assert near(look(path).getpixel((5, 5)), BLUE) and b"Secret" not in path.read_bytes()
        assert not result.warnings


def test_half_a_jpeg_with_an_end_marker_is_corrupt(convert):
    whole = saved(Image.effect_noise((200, 200), 60).convert("RGB"), "JPEG")
    half = whole[: len(whole) // 2] + b"\xff\xd9"
    for source, to in (half, "jpg"), (half.replace(b"\xff\xda", b"\0\0\xff\xda")[:-2], "png"):
        with refused("corrupt_input"):
            convert(source, to)


def svg(body, attributes='width="50" height="50"', prologue=""):
    return f'{prologue}<svg xmlns="http://www.w3.org/2000/svg" {attributes}>{body}</svg>'.encode()


def test_an_svg_needs_no_size(convert):
    shape = '<rect width="60" height="30" fill="blue"/>'
    for attributes in 'viewBox="0 0 60 30"', 'width="100%" height="100%" viewBox="0 0 60 30"', "":
        made = look(convert(svg(shape, attributes), "png").files[0][0])
        assert made.size == (60, 30) and near(made.getpixel((55, 25)), BLUE)


def test_an_svg_has_its_text_and_its_own_entities(convert):
    prologue = '<!DOCTYPE svg [<!ENTITY word "漢H">]>'
    result = convert(svg('<text y="30" font-size="30" fill="blue">&word;</text>', prologue=prologue), "png")
    assert look(result.files[0][0]).getchannel("A").getbbox()[2] > 40 and not result.warnings


def test_an_svg_loads_only_what_it_embeds(convert, canary):
    embedded = "data:image/png;base64," + base64.b64encode(canary.picture.read_bytes()).decode()
    for link in canary.picture, canary.picture.as_uri(), canary.url, embedded:
        result = convert(svg(f'<image href="{link}" width="50" height="50"/>'), "png")
        assert has_colour(result.files[0][0], RED) == (link == embedded)
        assert codes(result) == ([] if link == embedded else ["link_blocked"])
    prologue = f'<!DOCTYPE svg [<!ENTITY secret SYSTEM "{canary.text.as_uri()}">]>'
    result = convert(svg('<text y="30">&secret;</text>', prologue=prologue), "png")
    assert look(result.files[0][0]).getbbox() is None and codes(result) == ["link_blocked"]
    assert not canary.called


def test_an_inch_of_svg_is_96_pixels_and_72_points(convert):
    [png], [pdf] = convert(svg("", 'width="2in" height="25.4mm"'), "png", "pdf").files
    assert look(png).size == (192, 96) and look(pdf).size == pytest.approx((144, 72), abs=1)


def test_the_thumbnails_in_a_tiff_are_not_pages(convert):
    source = pyvips.Image.black(100, 100).tiffsave_buffer(pyramid=True, tile_width=32, tile_height=32)
    assert [look(path).size for path in convert(source, "png").files[0]] == [(100, 100)]


def test_a_tiff_that_lost_its_last_page_is_corrupt(convert):
    source = picture(
        "TIFF", compression="tiff_lzw", save_all=True, append_images=[Image.effect_noise((90, 90), 60)]
    )
    with refused("corrupt_input"):
        convert(source[: len(source) // 2], "pdf")


def test_grey_floats_are_not_black(convert):
    made = look(convert(picture("TIFF", mode="F", colour=0.5), "jpg").files[0][0])
    assert made.getpixel((5, 5)) == pytest.approx(128, abs=2)


@pytest.mark.parametrize(("mode", "compression"), [("LAB", None), ("YCbCr", None), ("RGB", "zstd")])
def test_rare_tiffs_keep_their_colours_and_pages(convert, mode, compression):
    colours = (200, 60, 40), (40, 90, 160)
    first, second = (Image.new("RGB", (40, 20), colour).convert(mode) for colour in colours)
    source = saved(first, "TIFF", compression=compression, save_all=True, append_images=[second])
    result = convert(source, "png")
    assert len(result.files[0]) == 2 and codes(result) == []
    for path, colour in zip(result.files[0], colours, strict=True):
        assert near(look(path).getpixel((5, 5)), colour)


def test_a_tiff_with_spare_channels(convert):
    image = (pyvips.Image.black(8, 8) + [*BLUE, 255, 0]).cast("uchar").copy(interpretation="srgb")  # noqa: RUF005
    result = convert(image.tiffsave_buffer(), "jpg")
    assert near(look(result.files[0][0]).getpixel((4, 4)), BLUE) and codes(result) == ["content_dropped"]


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_marker_but_no_more(convert, progressive):
    whole = saved(Image.effect_noise((200, 200), 60), "JPEG", progressive=progressive)
    complete, unmarked = (look(convert(data, "png").files[0][0]) for data in (whole, whole[:-2]))
    assert complete.tobytes() == unmarked.tobytes()
    with refused("corrupt_input"):
        convert(whole[:-200], "png")


def test_an_svg_keeps_its_html_labels(convert):
    label = '<foreignObject width="50" height="50"><p xmlns="urn:html">A &amp; B</p></foreignObject>'
    result = convert(svg(f'<g fill="blue">{label}</g>'), "png")
    assert look(result.files[0][0]).getchannel("A").getbbox() and codes(result) == ["content_dropped"]
    assert codes(convert(svg(f'<switch>{label}<text y="20">A</text></switch>'), "png")) == []


def test_an_svg_resolves_its_css_variables(convert):
    style = "<style>svg { --ink: #00f; --fill: var(--ink) } rect { fill: var(--fill, red) }</style>"
    result = convert(svg(f'{style}<rect width="50" height="50"/>'), "png")
    assert near(look(result.files[0][0]).convert("RGB").getpixel((5, 5)), BLUE)


@pytest.mark.parametrize(
    ("attributes", "missing"),
    [
        ('font-family="Gotham" font-size="9"', True),
        ("style=\"font-family:'Gotham Book';fill:red\"", True),
        ("font-family='Arial' font-size='9'", False),
        ('style="font-family: &quot;Gotham&quot;, sans-serif"', False),
    ],
)
def test_an_svg_misses_a_font_only_if_no_other_is_named(convert, attributes, missing):
    assert codes(convert(svg(f'<text y="20" {attributes}>A</text>'), "png")) == ["font_substituted"] * missing


@pytest.mark.parametrize(
    ("format", "mode", "options"),
    [
        ("JPEG", "RGB", {"dpi": (300, 150)}),
        ("JPEG", "RGB", {"progressive": True, "comment": "Secret"}),
        ("PNG", "RGBA", {"dpi": (300, 300)}),
        ("WEBP", "RGBA", {"lossless": True, "method": 0, "quality": 0}),
    ],
)
def test_a_small_picture_is_scaled_and_turned_exactly(convert, format, mode, options):
    glows = [Image.radial_gradient("L").rotate(turn, translate=(turn, 0)) for turn in (0, 40, 80)]
    image = Image.merge("RGB", glows).resize((413, 301)).convert(mode)  # no decoder's factor divides these
    image.paste((200, 30, 30, 128)[: len(mode)], (0, 0, 150, 100))
    for orientation, width in (None, 300), *((each, 41) for each in range(2, 9)):
        (exif := Image.Exif())[0x0112] = orientation
        source = saved(image, format, **options, **({"exif": exif.tobytes()} if orientation else {}))
        upright = ImageOps.exif_transpose(Image.open(io.BytesIO(source)))
        lossy = () if orientation else ("webp",) if mode == "RGBA" else ("webp", "jpg")
        for [path] in convert(source, *({"format": to, "width": width} for to in ("png", *lossy))).files:
            made = look(path)
            assert (made.width, made.mode) == (width, mode) and b"Secret" not in path.read_bytes()
            difference = ImageChops.difference(made, upright.resize(made.size, Image.Resampling.LANCZOS))
            assert max(ImageStat.Stat(difference).mean) < (1.5 if orientation else 3), (path, orientation)
            if "dpi" in options and path.suffix != ".webp" and not orientation:
                inches = [side / dpi for side, dpi in zip(image.size, options["dpi"], strict=True)]
                assert made.info["dpi"] == pytest.approx((300 / inches[0], made.height / inches[1]), abs=1)


def test_a_profile_is_srgb_by_its_effect_and_not_by_its_name(convert):
    true = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = true.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    assert [srgb_profile.is_one(each) for each in (true, swapped, b"sRGB")] == [True, False, False]
    for profile, colour in (true, BLUE), (swapped, RED):
        [[path]] = convert(picture("WEBP", icc_profile=profile), {"format": "png", "width": 20}).files
        assert near(look(path).getpixel((5, 5)), colour) and "icc_profile" not in look(path).info


def test_a_small_jpeg_gets_none_of_a_webps_metadata(convert):
    (exif := Image.Exif())[0x010F] = "Secret"
    [[path]] = convert(picture("WEBP", xmp=b"Secret", exif=exif), {"format": "jpg", "width": 20}).files
    assert near(look(path).getpixel((5, 5)), BLUE) and b"Secret" not in path.read_bytes()
