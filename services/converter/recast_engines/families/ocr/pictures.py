"""Making a grey picture of a page easy to read."""

import math
from array import array
from typing import NamedTuple

from PIL import Image, ImageChops, ImageFilter, ImageMath, ImageOps

from recast_engines.families.ocr.lines import Line

WHITE = 255
PATCH = 16  # pixels: a few of these always reach the paper beside a letter
LEAST_CONTRAST = 24
FAINTEST_RULE, BUSY_LEVEL, DENSEST_PRINT = 190, 210, 0.3
WORD_INK = 10  # dark pixels, at half the size
DARKEST_PAPER = 0.3  # of the lightest
MOST_SKEW, LEAST_SKEW = 20, 1  # degrees; Tesseract follows a line that is nearly level
STRIPS, PROFILE_ROWS = 64, 500
EXCERPT_PIXELS = 300
SAMPLE_LINES, SAMPLE_LENGTH, SAMPLE_SIZE = 3, 22, 32  # the length in sizes of its letters


class Lie(NamedTuple):
    """How the lines of a page lie."""

    skew: float  # how far to turn it counterclockwise for them to run level, or straight up
    sideways: float  # how many times more it looks as if they ran up than across


def is_blank(picture: Image.Image) -> bool:
    levels = [level for level, count in enumerate(picture.reduce(4).histogram()) if count]
    return levels[-1] - levels[0] < LEAST_CONTRAST


def is_mostly_paper(even: Image.Image) -> bool:
    return _level(even, 0.15) > 200


def evened(picture: Image.Image) -> Image.Image:
    """Dark print on white paper, without the shadows of a photo."""
    small = picture.reduce(PATCH // 4)
    dark, usual, light = (_level(small, share) for share in (0.002, 0.5, 0.998))
    if usual - dark < (light - usual) / 3 and _level(small.reduce(4), 0.97) < (usual + light * 2) / 3:
        picture, small = ImageOps.invert(picture), ImageOps.invert(small)
    paper = small.filter(ImageFilter.MaxFilter(3)).reduce(4)
    paper = paper.filter(ImageFilter.MaxFilter(5)).filter(ImageFilter.MinFilter(5))
    lightest = _level(paper, 0.98)
    if _level(paper, 0.05) > lightest * 0.85:
        # Paper with no grain is less work for Tesseract.
        white = max(_level(small, 0.5) * 0.94, lightest * 0.85, 1)
        return picture.point(lambda level: min(WHITE, round(level * WHITE / white)))
    paper = paper.point(lambda level: max(level, round(lightest * DARKEST_PAPER), 1))
    paper = paper.resize(picture.size, Image.Resampling.BILINEAR)
    even: Image.Image = ImageMath.lambda_eval(lambda x: x["a"] * WHITE / x["b"], a=picture, b=paper)
    return even.convert("L")


def lie(picture: Image.Image) -> Lie:
    small = ImageOps.invert(picture.reduce(max(1, min(picture.size) // PROFILE_ROWS)))
    across, down = _sharpest(small), _sharpest(small.transpose(Image.Transpose.ROTATE_90))
    degrees = max(across, down)[1]
    return Lie(degrees if abs(degrees) >= LEAST_SKEW else 0, (down[0] + 1) / (across[0] + 1))


def turned(picture: Image.Image, degrees: float) -> Image.Image:
    """Counterclockwise, around its centre."""
    return picture.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=WHITE)


def excerpt(page: Image.Image) -> Image.Image:
    """A few whole lines from above its middle, whichever way they run."""
    turn = 90 if lie(page).sideways > 2 else 0
    level = page.rotate(turn, expand=True)
    if level.height < EXCERPT_PIXELS * 3:
        return page
    rows = level.resize((1, level.height), Image.Resampling.BOX).tobytes()
    top, bottom = (
        max(range(near, near + EXCERPT_PIXELS // 4), key=rows.__getitem__)  # between two lines
        for near in (level.height // 3, level.height // 3 + EXCERPT_PIXELS)
    )
    band = ImageOps.expand(level.crop((0, top, level.width, bottom)), SAMPLE_SIZE, rows[top])
    return band.rotate(-turn, expand=True)


def sample(picture: Image.Image, lines: list[Line]) -> Image.Image:
    """The first few of these lines, one below the other, the way up that they were read."""
    pitch = SAMPLE_SIZE * 3
    sheet = Image.new("L", (SAMPLE_SIZE * (SAMPLE_LENGTH + 2), pitch * SAMPLE_LINES + SAMPLE_SIZE), WHITE)
    negative = ImageChops.invert(picture)  # so that what lies past the edge comes out as paper
    for row, line in enumerate(lines[:SAMPLE_LINES]):
        left, top, right, bottom = line.box
        cut = negative.crop((left - 2, top - 2, right + 2, bottom + 2)).rotate(-line.angle, expand=True)
        scale = min(SAMPLE_SIZE / line.size, SAMPLE_SIZE * 2 / cut.height)
        cut = cut.crop((0, 0, min(cut.width, math.ceil(SAMPLE_SIZE * SAMPLE_LENGTH / scale)), cut.height))
        sheet.paste(ImageChops.invert(ImageOps.scale(cut, scale)), (SAMPLE_SIZE, SAMPLE_SIZE + row * pitch))
    return sheet


def remainder(picture: Image.Image, lines: list[Line], size: float) -> Image.Image | None:
    """The picture without these lines, and without rules or photos; None if it cannot hold another word."""
    rest = picture.copy()
    for line in lines:
        margin = round(line.size / 5)
        for left, top, right, bottom in (word.box for word in line.words):
            rest.paste(WHITE, (left - margin, top - margin, right + margin, bottom + margin))
    if not _holds_a_word(rest):
        return None
    rest.paste(WHITE, mask=_busy(rest, size))
    if not _holds_a_word(rest):
        return None
    ink = rest.point(lambda level: WHITE * (level < FAINTEST_RULE))
    for across, down in (round(size * 1.5), 0), (0, round(size)):  # half of a stroke too long for a letter
        middles = ink.filter(ImageFilter.BoxBlur((across, down))).point(lambda level: WHITE * (level > 250))
        strokes = middles.filter(ImageFilter.BoxBlur((across + 2, down + 2)))
        rest.paste(WHITE, mask=strokes.point(lambda level: WHITE * (level > 0)))
    return rest if _holds_a_word(rest) else None


def _busy(picture: Image.Image, size: float) -> Image.Image:
    """Where it is covered more densely than print covers paper, and around that."""
    cover = picture.point(lambda level: WHITE * (level < BUSY_LEVEL)).reduce(max(1, round(size)))
    dense = cover.filter(ImageFilter.BoxBlur(2)).point(lambda level: WHITE * (level > WHITE * DENSEST_PRINT))
    return dense.filter(ImageFilter.MaxFilter(7)).resize(picture.size, Image.Resampling.NEAREST)


def _holds_a_word(picture: Image.Image) -> bool:
    return sum(picture.reduce(2).histogram()[:128]) > WORD_INK


def with_bullet(line: Line, picture: Image.Image) -> Line:
    """The models know no bullets, and take one for such a character as "e" or "©"."""
    first, *rest = line.words
    left, top, right, bottom = first.box
    narrow, wide = sorted((right - left, bottom - top))
    if rest and len(first.text) <= 2 and line.size / 6 < narrow and wide < min(narrow * 1.4, line.size * 0.6):
        dot = picture.crop(first.box)
        middle = dot.crop(
            (dot.width // 4, dot.height // 4, dot.width - dot.width // 4, dot.height - dot.height // 4)
        )
        if _level(middle, 0.95) < 128 and _level(dot, 0.6) < 128:
            return line._replace(words=[first._replace(text="•"), *rest])
    return line


def _level(picture: Image.Image, share: float) -> int:
    """The grey that this share of the pixels is darker than."""
    left = share * picture.width * picture.height
    for level, count in enumerate(picture.histogram()):
        if (left := left - count) <= 0:
            return level
    return WHITE


def _sharpest(ink: Image.Image) -> tuple[float, float]:
    """Seen along its lines, print is a row of sharp stripes. Returns how sharp, and at what angle."""
    strips = ink.resize((STRIPS, ink.height), Image.Resampling.BOX).convert("F")

    def along(degrees: float) -> tuple[float, float]:
        step = math.tan(math.radians(degrees)) * ink.width / STRIPS
        sheared = strips.transform(
            strips.size, Image.Transform.AFFINE, (1, 0, 0, step, 1, -step * STRIPS / 2)
        )
        rows = array("f", sheared.reduce((STRIPS, 1)).tobytes())
        return sum((a - b) ** 2 for a, b in zip(rows, rows[3:], strict=False)) * ink.width, degrees

    rough = [along(degrees) for degrees in range(-MOST_SKEW, MOST_SKEW + 1)]
    best = max(along(max(rough)[1] + fifths / 5) for fifths in range(-4, 5))
    return best if best[0] > 1.5 * rough[MOST_SKEW][0] else rough[MOST_SKEW]
