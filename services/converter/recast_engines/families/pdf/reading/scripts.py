"""What some scripts need: no spaces, or an order other than the one in which they are seen."""

import re
import unicodedata
from dataclasses import replace
from itertools import groupby, pairwise

from recast_engines.families.pdf.reading.shapes import Word

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
CLUSTERED = re.compile("[\u0900-\u109f\u1780-\u17ff]")  # of India and South-East Asia
WIDE = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")
UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")
HANGUL = re.compile("[\uac00-\ud7a3]")
EASTERN = re.compile("[\u2e80-\ud7a3]")
# A space between East Asian and Western text.
SEAM = re.compile(f" (?:(?<={EASTERN.pattern} )(?=[!-~])|(?<=[!-~] )(?={EASTERN.pattern}))")
BRACKETS = "()", "[]", "{}"


def runs_leftwards(text: str, *, likely: bool = False) -> bool:
    """By the share of such letters. It takes more of them if another script is at both ends."""
    if text.isascii() or not (count := len(RIGHT_TO_LEFT.findall(text))):
        return False
    letters = list(filter(str.isalpha, text)) or [text]
    enclosed = not (RIGHT_TO_LEFT.match(letters[0]) or RIGHT_TO_LEFT.match(letters[-1]))
    return count > len(letters) * (0.6 if enclosed else 0 if likely else 0.4)


def part_vertical(words: list[Word]) -> tuple[list[Word], list[Word]]:
    """Those in lines, and those in columns of upright characters, which are turned to be read as lines."""
    stacked = {
        at
        for at, (a, b) in enumerate(pairwise(words))
        if abs(a.left - b.left) < a.size / 8
        and 0.9 < (b.base - a.base) / a.size < 1.12
        and len(a.text) == len(b.text) == 1
        and WIDE.match(a.text)
    }
    if not any({at + 1, at + 2} <= stacked for at in stacked):
        return words, []
    stacked |= {at + 1 for at in stacked}
    turned = [
        replace(word, left=word.base - word.size, right=word.base, base=-word.left, spaced=None)
        for word in map(words.__getitem__, sorted(stacked))
    ]
    return [word for at, word in enumerate(words) if at not in stacked], turned


def as_typed(words: list[Word], leftwards: bool) -> list[Word]:
    """A line's words, which come as they are seen. Those of a right-to-left script are single letters."""
    seen: list[Word] = []
    for word in words:
        seen += [replace(word, text=" ", spaced=False)] * bool(word.spaced and seen)
        seen.append(replace(word, spaced=False))
    kinds = _directions([word.text for word in seen], "R" if leftwards else "L")
    typed: list[list[Word]] = []
    for left_to_right, group in groupby(zip(kinds, seen, strict=True), lambda each: each[0] == "L"):
        runs = [(kind, [word for _, word in run]) for kind, run in groupby(group, lambda each: each[0])]
        if not left_to_right:
            runs = [(kind, run[::-1] if kind == "R" else run) for kind, run in reversed(runs)]
        typed.append([word for _, run in runs for word in run])
    result = [word for run in (reversed(typed) if leftwards else typed) for word in run]
    _mirror([word for kind, word in zip(kinds, seen, strict=True) if kind == "R"][::-1])
    return result


def _directions(texts: list[str], base: str) -> str:
    """For each: L or R, or N for a number among right-to-left text."""
    classes = {"L": "L", "R": "R", "AL": "R", "EN": "N", "AN": "N", "CS": ",", "ES": ",", "ET": "%"}
    kinds = "".join(
        "R"
        if RIGHT_TO_LEFT.match(text) and not text.isdigit() and text not in "،٫٬"
        else classes.get(unicodedata.bidirectional(text[0]), " ")
        for text in texts
    )
    kinds = re.sub(r"N+(,N+)*%*", lambda found: "N" * len(found[0]), kinds)
    for sign in re.finditer(",N+", kinds):
        if _is_sign(texts, *sign.span()):
            kinds = f"{kinds[: sign.start()]}N{kinds[sign.start() + 1 :]}"
    kinds = re.sub("[,%]", " ", kinds)
    follows_latin = "L[ N]*N" if base == "R" else "(L|^)[ N]*N"
    kinds = re.sub(follows_latin, lambda found: "L" * len(found[0]), kinds)

    def between(found: re.Match[str]) -> str:
        around = (base + kinds + base).replace("N", "R")
        before, after = around[found.start()], around[found.end() + 1]
        return (before if before == after else base) * len(found[0])

    return re.sub(" +", between, kinds)


def _is_sign(texts: list[str], at: int, end: int) -> bool:
    """Of the number on its right. A label such as "3-" looks the same, and Arabic has those within lines."""
    if at and texts[at - 1] != " ":
        return False
    label = end == len(texts) or any("\u0600" <= text < "\u0900" or text >= "\ufb50" for text in texts)
    return texts[at] == "\u2212" or (texts[at] == "-" and not label)


def _mirror(words: list[Word]) -> None:
    """Some programs store a mirrored bracket as it looks. One that opens must come first."""
    for opening, closing in BRACKETS:  # type: ignore[str-unpack]
        found = [word for word in words if word.text in (opening, closing)]
        if found and found[0].text == closing and found[-1].text == opening:
            for word in found:
                word.text = opening if word.text == closing else closing
