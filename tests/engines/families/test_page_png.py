"""A palette must not show."""

import random

import pytest
import pyvips
from PIL import Image, ImageChops, ImageDraw, ImageFont

from recast_engines.families.pdf import page_png


def page(*inks, fill=(255, 255, 255), gradient=False, photo=False):
    image = Image.new("RGB", (256, 300), "white")
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 200, 60, 230), fill)
    pen.line((0, 260, 200, 260), (250, 250, 250))
    for line, ink in enumerate(inks * 2):
        pen.text(
            (2, line * 16), "Sphinx of black quartz, judge my vow", ink, ImageFont.load_default(13 + line % 3)
        )
    if gradient:
        image.paste(Image.linear_gradient("L").resize((40, 1500)), (210, -200))
    if photo:  # its halves suit different filters, and it touches the edges
        noise = Image.frombytes("RGB", (256, 1), random.Random(1).randbytes(768))
        image.paste(noise.resize((256, 64), Image.Resampling.NEAREST))
        image.paste(noise.transpose(Image.Transpose.TRANSPOSE).resize((256, 900)), (0, 128))
        image.paste(noise.resize((2560, 64)), (0, 64))
    return image


@pytest.mark.parametrize(
    ("source", "mode", "error"),
    [
        (lambda: page("black", gradient=True), "P", 0),
        (lambda: page("black", (54, 95, 145), "red", fill=(201, 201, 201)), "P", 3),
        (lambda: page("black", "blue", gradient=True), "RGB", 0),
        (lambda: page("black", "blue", fill=(253, 253, 253)), "RGB", 0),
        (lambda: page("black", "blue", "red", "green", "orange", "purple"), "P", 7),
        (lambda: page("black", "blue", photo=True), "RGB", 0),
    ],
)
def test_only_the_edges_of_letters_may_change(tmp_path, source, mode, error):
    pixels = memoryview((image := source()).tobytes())
    page_png.write(pyvips.Image.new_from_memory(pixels, *image.size, 3, "uchar"), pixels, tmp_path / "a.png")
    with Image.open(tmp_path / "a.png") as written:
        assert written.mode == mode
        difference = ImageChops.difference(written.convert("RGB"), image)
    assert max(most for _, most in difference.getextrema()) <= error
    assert difference.crop((0, 200, 200, 260)).getbbox() is None
    assert max(difference.getpixel((100, 260))) <= 3, "a faint line stays"
