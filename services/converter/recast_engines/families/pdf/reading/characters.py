"""A page's characters as one string, in which each has the index that PDFium gives it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import pypdfium2
from pypdfium2 import raw

from recast_engines.families.pdf.reading.scripts import HANGUL, SEAM
from recast_engines.shared import pdf_calls, symbol_fonts

CUT = "\uffff"  # which is no character
UNKNOWN = "\ufffd"
MEANINGLESS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # also PDFium's marks for a final hyphen
ACCENTS = dict(
    zip(
        "´`¨ˆ^˜~¯˘˙˚˝ˇ¸˛",
        "\u0301\u0300\u0308\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
ACCENT = re.compile(f"[{''.join(ACCENTS)}]")
DOTTED = {"ı": "i", "ȷ": "j"}
PRESENTED = re.compile("[\ufb00-\ufdef\ufe70-\ufefc\u2f00-\u2fd5]")  # ligatures and other shapes of letters
SURROGATE = re.compile("[\ud800-\udfff]")
TONES = re.compile("[\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u0eb1\u0eb4-\u0ebc\u0ec8-\u0ecd]+")  # of Thai and Lao
LONGEST_LINE = 200
STUTTER = re.compile(r"(.)\1(?<=\w)(?!\1)(\w)\2(\w)\3")
MARK = re.compile("[\u0300-\u036f]")


def read(text: pypdfium2.PdfTextPage, cut: set[int]) -> str:
    """With `CUT` for what is not to be read, and `UNKNOWN` for what has no meaning."""
    handle, count = pdf_calls.address(text.raw), text.count_chars()
    whole: str = text.get_text_range(errors="replace") if count > 0 else ""
    if len(whole) != count:
        codes = pdf_calls.codes(handle, range(count))
        whole = "".join([chr(code) if code < 0x110000 else UNKNOWN for code in codes])
    whole = MEANINGLESS.sub(lambda at: "-" if raw.FPDFText_IsHyphen(text, at.start()) else UNKNOWN, whole)
    accents = [found.start() for found in ACCENT.finditer(whole)]
    if STUTTER.search(whole):
        cut = cut | set(_shadows(handle, whole))
    if not (cut or accents):
        return whole
    letters = list(whole)
    for index in cut:
        letters[index] = CUT
    for index in accents:
        _compose(text, letters, index)
    return "".join(letters)


def without_strays(text: pypdfium2.PdfTextPage, whole: str) -> tuple[str, dict[int, str]]:
    """PDFium may list a raised Thai mark far behind its letter. Gives those by the index that they follow."""
    handle, letters = pdf_calls.address(text.raw), list(whole)
    strays: defaultdict[int, str] = defaultdict(str)
    for index in (at for found in TONES.finditer(whole) for at in range(*found.span()) if at):
        if _continues_a_run(handle, index) and letters[index - 1] != CUT:
            continue
        near = [at for at in range(max(index - LONGEST_LINE, 0), index) if whole[at].isalpha()]
        (_, top, x, bottom), *boxes = pdf_calls.boxes(handle, [index, *near])
        under = [
            (abs(right - x), at)
            for at, (left, high, right, low) in zip(near, boxes, strict=True)
            if abs(right - x) < right - left and low < (top + bottom) / 2 < high
        ]
        if under:
            base = min(under)[1]
            while base + 1 < index and TONES.match(letters[base + 1]):
                base += 1
            strays[base] += whole[index]
            letters[index] = CUT
            for at in index - 1, index + 1:
                if whole[at : at + 1] == " " and raw.FPDFText_IsGenerated(text, at):
                    letters[at] = CUT
    return "".join(letters), strays


def set_off(text: pypdfium2.PdfTextPage, whole: str) -> set[int]:
    """The characters after a gap that nobody typed, with which East Asian text is set off from Western.

    Korean has spaces between its words, so there a gap says nothing on a page that draws no spaces.
    """
    gaps = {found.end() for found in SEAM.finditer(whole) if raw.FPDFText_IsGenerated(text, found.start())}
    spaces = (found.start() for found in re.finditer(" ", whole))
    if gaps and HANGUL.search(whole) and all(raw.FPDFText_IsGenerated(text, at) for at in spaces):
        return set()
    return gaps


def spelt(word: str) -> str:
    """As it would be typed."""
    if SURROGATE.search(word):
        word = word.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    word = PRESENTED.sub(lambda found: unicodedata.normalize("NFKC", found[0]).strip(), word)
    word = word.replace(CUT, "")
    return unicodedata.normalize("NFC", word) if MARK.search(word) else word


@cache
def symbols(family: str) -> dict[int, str]:
    """PDFium knows what the letters of Symbol mean, unless the file calls them private."""
    least = symbol_fonts.PRIVATE_USE if family == "symbol" else 0
    return {code: symbol for code, symbol in symbol_fonts.table(family).items() if code >= least}


def _continues_a_run(handle: int, index: int) -> bool:
    before, own = pdf_calls.objects(handle, [index - 1, index])
    return bool(before == own)


def _shadows(handle: int, whole: str) -> Iterator[int]:
    """Letters that are drawn twice, a little apart, for a shadow or to look bold."""
    seconds = [found.end() for found in re.finditer(r"(\S)(?=\1)", whole)]
    boxes = pdf_calls.boxes(handle, [index - 1 for index in seconds]), pdf_calls.boxes(handle, seconds)
    for index, (left, top, right, bottom), other in zip(seconds, *boxes, strict=True):
        over = abs(other[0] - left) < (right - left) * 0.6 and abs(other[1] - top) < (top - bottom) * 0.2
        if over and not _continues_a_run(handle, index):
            yield index


def _compose(text: pypdfium2.PdfTextPage, letters: list[str], index: int) -> None:
    """TeX sets an accent as a character of its own, over or under the letter after it or before it."""
    if not (mark := ACCENTS.get(letters[index])):
        return
    left, bottom, right, top = text.get_charbox(index)
    x, y = (left + right) / 2, (bottom + top) / 2
    for step in 1, -1:
        other = index + step
        while 0 <= other < len(letters) and raw.FPDFText_IsGenerated(text, other):
            other += step
        if not (0 <= other < len(letters) and letters[other].isalpha()):
            continue
        left, bottom, right, top = text.get_charbox(other, loose=True)
        if left < x < right and abs(y - (top + bottom) / 2) < top - bottom:
            first, last = sorted((index, other))
            letter = DOTTED.get(letters[other], letters[other])
            letters[first : last + 1] = [letter, *CUT * (last - first - 1), mark]
            if len(composed := unicodedata.normalize("NFC", letter + mark)) == 1:
                letters[first], letters[last] = (composed, CUT) if other == first else (CUT, composed)
            return
