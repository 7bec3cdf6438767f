"""Reading one page: finding which way up it is, and its language.

A page is first read as the one before it was. That is nearly always right, and then nothing more is tried.
Otherwise a few of its lines are tried in other ways, and it is read again in the best.
"""

from collections.abc import Callable
from statistics import median
from typing import NamedTuple

from PIL import Image

from recast_engines.families.ocr import languages, pictures
from recast_engines.families.ocr.languages import CYRILLIC, ENGLISH, LATIN, OTHER_SCRIPTS
from recast_engines.families.ocr.lines import (
    POOR,
    SURE,
    Line,
    are_cut,
    believable,
    confidence,
    letters,
    poor,
    solid_letters,
    without_crumbs,
    words_of,
)
from recast_engines.families.ocr.tesseract import BLOCK, PAGE, pool

MOST_READINGS = 4
FEW_LINES = 4
CLEARLY = 2  # see `Lie.sideways`
SMALLEST_SIZE, GOOD_SIZE = 15, 28  # of a line, in pixels
LARGEST_SIZE = 60  # Tesseract takes the stems of larger letters for the rules of a table, and wipes them out
SIGN_PIXELS = 900  # along the longer side, for letters too large or too few to be found as a page's


class Way(NamedTuple):
    languages: str
    turn: int = 0  # counterclockwise, in degrees


class Reading(NamedTuple):
    way: Way
    lines: list[Line]
    picture: Image.Image  # that they are in
    zoom: float  # of that picture
    degrees: float  # by which it was turned, skew included
    doubtful: bool = False


class Reader:
    def __init__(self, draw: Callable[[float], Image.Image], most_zoom: float, *, detect: bool) -> None:
        """`draw` takes a zoom. `detect` says that no one has named the language."""
        self._draw, self._most_zoom, self._detect = draw, most_zoom, detect

    def read(self, way: Way) -> Reading | None:
        """None for a blank page."""
        if pictures.is_blank(drawn := self._draw(1)):
            return None
        even = pictures.evened(drawn)
        self._skew, sideways = pictures.lie(even)
        upright = way._replace(turn=way.turn if way.turn % 180 == 0 else 0)
        turned = way._replace(turn=way.turn if way.turn % 180 else 90)
        # A table's columns look like lines too.
        first, second = (turned, upright) if sideways > (1 if way == turned else 2) else (upright, turned)
        best = self._read_from(first, even)
        if (best.doubtful or not best.lines) and 1 / CLEARLY < sideways < CLEARLY * 4:
            other = self._read_from(second, even)
            best = other if solid_letters(other.lines) > solid_letters(best.lines) * 1.2 else best
        return self._completed(best) if best.lines else best

    def _completed(self, reading: Reading) -> Reading:
        """In finding a page's columns, Tesseract may pass over whole cells of a table, or a lone number."""
        # It also takes a column of digits for a word on its side.
        lines = [
            line for line in reading.lines if not line.angle or confidence([line]) >= 90
        ] or reading.lines
        lines, usual = without_crumbs(lines), median(line.size for line in lines)
        if not (rest := pictures.remainder(reading.picture, lines, usual)):
            return reading._replace(lines=lines)
        for line in pool.read(rest, reading.way.languages, BLOCK):
            sure = [word for word in line.words if word.confidence >= POOR and word.letters]
            if sure and confidence([line]) >= SURE and 0.5 < line.size / usual < 3:
                lines.insert(_place(line, lines), line._replace(paragraph=-len(lines), words=sure))
        return reading._replace(lines=lines)

    def _read_from(self, way: Way, page: Image.Image) -> Reading:
        self._page, self._zoom, self._mode = page, 1.0, PAGE
        latest = self._read(way)
        if not believable(latest.lines) and len(poor(latest.lines)) <= FEW_LINES:
            self._mode = BLOCK  # a few lines are often taken for a picture, or for columns
            self._rescale(1 if poor(latest.lines) else min(1, SIGN_PIXELS / max(page.size)))
            latest = self._read(way)
        elif (size := median(line.size for line in latest.lines)) < SMALLEST_SIZE and self._most_zoom > 1.3:
            self._rescale(min(GOOD_SIZE / size, self._most_zoom))
            latest = self._read(way)
        elif size > LARGEST_SIZE and len(latest.lines) > FEW_LINES:
            self._rescale(GOOD_SIZE * 1.5 / size)
            if solid_letters((smaller := self._read(way)).lines) > solid_letters(latest.lines):
                latest = smaller
            else:  # it has small print too
                self._page, self._zoom, self._picture = page, 1.0, latest.picture
        elif (len(latest.lines) <= FEW_LINES and pictures.is_mostly_paper(page)) or are_cut(latest.lines):
            self._mode = BLOCK  # or some of them are lost, with no sign of it
            if solid_letters((block := self._read(way)).lines) > solid_letters(latest.lines) * 1.1:
                latest = block
            else:
                self._mode = PAGE
        readings = {way: latest}
        while len(readings) < MOST_READINGS and (way := self._better_way(latest)) not in readings:
            readings[way] = latest = self._read(way)
        # A wrong model may be as sure of itself as the right one, so only a clear loss undoes a change.
        most = max(solid_letters(each.lines) for each in readings.values())
        best = next(each for each in reversed(readings.values()) if solid_letters(each.lines) >= most * 0.8)
        lines = believable(best.lines)
        unsure = confidence(lines) < SURE or letters(poor(best.lines)) > letters(best.lines) / 8
        return best._replace(lines=lines, doubtful=bool(lines) and unsure)

    def _rescale(self, zoom: float) -> None:
        if zoom != 1:
            self._zoom, self._page = zoom, pictures.evened(self._draw(zoom))

    def _read(self, way: Way) -> Reading:
        self._picture = pictures.turned(self._page, degrees := way.turn + self._skew)
        found = pool.read(self._picture, way.languages, self._mode)
        lines = [pictures.with_bullet(line, self._picture) for line in found]
        return Reading(way, lines, self._picture, self._zoom, degrees)

    def _better_way(self, reading: Reading) -> Way:
        way, lines = reading.way, reading.lines
        angle = max(
            (0, 90, 180, 270), key=lambda angle: letters(each for each in lines if each.angle == angle)
        )
        unread = sorted(poor(lines), key=lambda line: -letters([line]))
        upright = way._replace(turn=(way.turn - angle) % 360)
        if letters(unread) > letters(lines) / 10:
            whole = solid_letters(lines) < letters(lines) / 2
            if found := self._way_to_read(unread, upright, may_flip=whole):
                return found
        if not believable(lines):
            return way
        return upright._replace(languages=self._languages(reading)) if self._detect else upright

    def _way_to_read(self, unread: list[Line], way: Way, *, may_flip: bool) -> Way | None:
        sample = pictures.sample(self._picture, unread)
        flipped = [(sample.rotate(180), way._replace(turn=(way.turn + 180) % 360))] if may_flip else []
        for picture, other in flipped:
            if _reads_well(pool.read(picture, way.languages, BLOCK), SURE):
                return other
        found = []
        for picture, other in [(sample, way), *flipped] if self._detect else ():
            lines = pool.read(picture, languages.jury(OTHER_SCRIPTS), BLOCK)
            if _reads_well(lines, POOR) and confidence(lines) > confidence(unread) + 15:
                script = languages.verdict(lines)
                chosen = Way(languages.with_latin(script, []) if script != ENGLISH else script, other.turn)
                found.append((confidence(lines), chosen))
                if confidence(lines) >= SURE:
                    break
        for picture, other in flipped if not found else ():  # a poor scan reads well neither way up
            if confidence(pool.read(picture, way.languages, BLOCK)) > confidence(unread) + 15:
                return other
        return max(found)[1] if found and max(found)[1] != way else None

    def _languages(self, reading: Reading) -> str:
        """Of a page that is upright, and was read in the right script."""
        used, words = reading.way.languages.split("+"), words_of(reading.lines)
        latin = languages.told_by_words(reading.lines, LATIN)
        if used[0] in OTHER_SCRIPTS:
            own = [word for word in words if word.language == used[0] and not word.text.isascii()]
            if sum(word.letters for word in own if word.confidence >= SURE) > letters(reading.lines) / 20:
                kin = languages.told_by_words(reading.lines, CYRILLIC) if used[0] in CYRILLIC else []
                return languages.with_latin((kin or used)[0], latin)
            used = [ENGLISH]
        if latin:
            return "+".join(sorted(latin))
        # Too few common words, as in a form. Accents that the model lacks make it doubt a word.
        doubts = sorted(((_doubted(line), line) for line in reading.lines), reverse=True)
        if not (doubted := [line for count, line in doubts if count]):
            return "+".join(used)
        heard = pool.read(pictures.sample(self._picture, doubted), languages.jury(LATIN), BLOCK)
        return "+".join(used) if (verdict := languages.verdict(heard)) == ENGLISH else verdict


def _place(new: Line, lines: list[Line]) -> int:
    """In the reading order: after the last line of the nearest row that is to its left, or above it."""
    before = {
        index: line.baseline
        for index, line in enumerate(lines)
        if new.baseline - line.baseline > (-new.size if line.box[0] < new.box[0] else new.size) / 2
    }
    row = max(before.values(), default=0) - new.size / 2
    return max((index for index, baseline in before.items() if baseline > row), default=-1) + 1


def _doubted(line: Line) -> int:
    return sum(word.confidence < 90 and sum(map(str.isalpha, word.text)) > 3 for word in line.words)


def _reads_well(lines: list[Line], least: float) -> bool:
    return confidence(lines) >= least and solid_letters(lines) > letters(lines) / 4
