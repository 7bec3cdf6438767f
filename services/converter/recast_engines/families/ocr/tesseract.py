"""Warm `tesseract` processes, each of which reads picture after picture.

It runs as a program because every build of its library loads libjbig, which is under the GPL.
"""

import html
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import IO, cast

from PIL import Image

from recast.errors import ErrorCode, RequestError
from recast_engines.families.ocr.lines import Line, Word

DPI = 200  # 6 pt print still reads, and 300 costs up to a third more
PAGE, BLOCK = 3, 6  # Tesseract's modes: find the columns, or take the picture as one block of lines
SPARE_PROCESSES = 3  # that stay warm beside those that read whole pages
END_OF_PAGE = "  </div>\n"
ELEMENT = re.compile(
    r"""class='ocrx?_(?P<kind>\w+)'(?P<before>[^>]*?)title=(['"])bbox (?P<box>[-\d ]+)(?P<more>.*?)\3"""
    r"(?P<after>[^>]*)>(?P<text>[^<]*)"
)
CUT_ANYWHERE = ("chi", "jpn", "kor", "tha")
LINES = ("line", "header", "caption", "textfloat")


class _Process:
    def __init__(self, languages: str, mode: int) -> None:
        self.key = languages, mode
        settings = ["stream_filelist=1", "tessedit_create_hocr=1"]
        if any(name in languages for name in CUT_ANYWHERE):
            settings += ["tessedit_create_txt=1", "preserve_interword_spaces=1", "page_separator="]
        self._process = subprocess.Popen(
            [
                *("tesseract", "stdin", "stdout", "-l", languages, "--oem", "1"),
                *("--psm", str(mode), "--dpi", str(DPI)),
                *(part for setting in settings for part in ("-c", setting)),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
            errors="replace",
        )

    def read(self, picture: Image.Image) -> list[Line]:
        """A page comes as hOCR and perhaps then as plain text, whose end only the next page shows."""
        with tempfile.TemporaryDirectory() as folder:
            picture.save(page := Path(folder, "page.tiff"))  # which it loads fastest
            Image.new("L", (8, 8), 255).save(blank := Path(folder, "blank.tiff"))
            print(page, blank, sep="\n", file=self._process.stdin, flush=True)
            hocr, rest = self._next_page(), self._next_page()
        return list(_lines(hocr, rest.rpartition("<div class='ocr_page'")[0]))

    def _next_page(self) -> str:
        lines: list[str] = []
        for line in cast(IO[str], self._process.stdout):
            if line == END_OF_PAGE:
                return "".join(lines)
            lines.append(line)
        raise RuntimeError(f"tesseract ended with status {self._process.wait()}")

    def close(self) -> None:
        with self._process:
            self._process.kill()


class Pool:
    """Any number of threads may read at once."""

    def __init__(self) -> None:
        self.readers = 1
        self._idle: list[_Process] = []  # the longest unused first
        self._lock = threading.Lock()

    def read(self, picture: Image.Image, languages: str, mode: int) -> list[Line]:
        with self._lock:
            process = next((each for each in self._idle if each.key == (languages, mode)), None)
            if process:
                self._idle.remove(process)
        process = process or _Process(languages, mode)
        lines = process.read(picture)
        with self._lock:
            self._idle.append(process)
            while len(self._idle) > self.readers + SPARE_PROCESSES:
                self._idle.pop(0).close()
        return lines


pool = Pool()


@cache
def data_folder() -> Path:
    if not shutil.which("tesseract"):
        message = "Tesseract is not installed, so scans cannot be read; install it, or set `ocr` to false."
        raise RequestError(ErrorCode.CONVERSION_FAILED, message)
    listing = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True, check=True)
    return Path(listing.stdout.split('"')[1])


def installed() -> list[str]:
    return sorted({path.stem for path in data_folder().glob("*.traineddata")} - {"osd"})


def _lines(hocr: str, plain: str) -> Iterator[Line]:
    """Only the plain text says where the spaces are: hOCR cuts some scripts anywhere."""
    line, language, paragraph, position = None, "", 0, 0
    for element in ELEMENT.finditer(hocr):
        left, top, right, bottom = map(int, element["box"].split())
        numbers = {name: rest for name, *rest in map(str.split, element["more"].split(";")[1:])}
        named = re.search(r"lang='(\w+)'", element["before"] + element["after"])
        if element["kind"] == "par":
            language, paragraph = named[1] if named else "", paragraph + 1
        elif element["kind"] in LINES:
            if line and line.words:
                yield line
            slope, rise = map(float, numbers.get("baseline", "00"))
            size = float(numbers.get("x_size", "0")[0]) or min(bottom - top, right - left)
            # A line that is read downwards has neither an angle nor a baseline.
            angle = int(numbers.get("textangle", [0 if "baseline" in numbers else 270])[0])
            line = Line((left, top, right, bottom), bottom + rise, slope, size, angle, paragraph, [])
        elif element["kind"] == "word" and line and (text := html.unescape(element["text"]).strip()):
            confidence, box = float(numbers["x_wconf"][0]), (left, top, right, bottom)
            word, found = (
                Word(text, box, confidence, named[1] if named else language),
                plain.find(text, position),
            )
            if found == position and line.words and word.language.startswith(CUT_ANYWHERE):
                word = line.words.pop().followed_by(word)
            line.words.append(word)
            position = position if found < 0 else found + len(text)
    if line and line.words:
        yield line
