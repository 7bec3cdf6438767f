"""The text layer of a scan, in which sizes and baselines are only guesses."""

from recast_engines.families.pdf.reading import lines
from recast_engines.families.pdf.reading.shapes import Piece, Word, weighted_median

LARGE, SMALL = 1.4, 0.7  # of the usual size
MISREAD_BULLETS = set("©®¢°«")


def pieces(words: list[Word]) -> list[Piece]:
    """A line has a size of its own only if both the height and the width of its letters say so."""
    usual, pitch = _size(words), _pitch(words)
    guessed = {id(word): word.size for word in words}
    for word in words:
        word.size = usual if 0.5 < word.size / usual < 1.6 else word.size
    found = []
    for piece in lines.pieces(words):
        height = weighted_median([(guessed[id(word)], len(word.text)) for word in piece.words])
        low, high = sorted((height / usual, _pitch(piece.words) / pitch))
        scale = round(low * 4) / 4 if low > LARGE else high if high < SMALL else 1
        base = weighted_median([(word.base, len(word.text)) for word in piece.words])
        for word in piece.words:
            word.size, word.base = usual * scale if len(piece.text) > 2 else usual, base
        found.append(Piece.of(piece.words))
    _restore_bullets(found)
    return found


def _size(words: list[Word]) -> float:
    return weighted_median([(word.size, len(word.text)) for word in words]) or 1


def _pitch(words: list[Word]) -> float:
    return max(sum(word.right - word.left for word in words), 1) / (
        sum(len(word.text) for word in words) or 1
    )


def _restore_bullets(found: list[Piece]) -> None:
    starts = [piece.words[:2] for piece in found if len(piece.words) > 1]
    marks = [a for a, b in starts if a.text in MISREAD_BULLETS and b.spaced and b.text[0].isupper()]
    for mark in marks if len(marks) > 2 else ():
        mark.text = "•"
