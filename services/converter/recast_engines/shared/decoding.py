"""Bytes to text, for every format that is text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TextIO

from recast.errors import ErrorCode, RequestError
from recast_engines.task import Task

# What Windows and the web save. With DOS and old Mac code pages as rivals, short texts are often misread.
CANDIDATES = (
    *("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5hkscs", "euc-jp", "koi8-r"),
)
BLOCK_BYTES = 1 << 12
SAMPLE_BYTES = 1 << 16
# A lone £ or è says next to nothing, and then the commonest code page is the likeliest.
COMMONEST, HEAD_START = "cp1252", 0.01
MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF32_BE: "utf-32",
         codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}  # fmt: skip
# Bytes that are not UTF-8, as `surrogateescape` spells them. Western words never have so many in a row.
STRAY, STRAY_WORD = re.compile("[\udc80-\udcff]"), re.compile("[\udc80-\udcff]{5}")
FEW_STRAY_BYTES = 16

DECLARATION = re.compile(
    rb"""<(?:meta\s[^<>]*?charset|\?xml[^<>]*?encoding)\s*=\s*["']?([\w:-]+)""", re.IGNORECASE
)
ASCII = bytes(range(128))
# Browsers read these labels as the larger sets that Windows writes under them.
WINDOWS_VARIANTS = {"shift_jis": "cp932", "euc-kr": "cp949", "gbk": "gb18030", "big5": "big5hkscs"}


@contextmanager
def open_text(task: Task, encoding: str | None) -> Iterator[TextIO]:
    """The source as a stream, without its byte order mark and with its line ends as they are.

    `encoding` is the option of that name. Bytes that do not fit the encoding are an error, but for the stray
    ones in a text that was detected as UTF-8.
    """
    errors = "strict"
    if "shown" in task.inputs[0].extras:  # the browser has decoded the page
        encoding = "utf-8"
    if not encoding and task.format == "html":
        encoding = declared_encoding(task.source)
    if not encoding:
        encoding = encoding_of(_sample(task.source))
        if encoding == "utf-8":
            errors = _mending(task)
        elif not encoding.startswith("utf"):
            message = f"The text is not Unicode and was read as {encoding}; set `encoding` if that is wrong."
            task.warn("encoding_guessed", message)
    try:
        with task.source.open("rb") as raw:
            # Programs put the mark of UTF-8 before text in any encoding.
            marked = raw.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
            raw.seek(len(codecs.BOM_UTF8) * marked)
            with io.TextIOWrapper(raw, encoding, errors, newline="") as file:
                start = file.tell()
                if file.read(1) != "\ufeff":
                    file.seek(start)
                yield file
    except UnicodeError as error:
        message = f"The text is not valid {encoding} throughout; set `encoding`, or save it again as UTF-8."
        raise RequestError(ErrorCode.CORRUPT_INPUT, message) from error


def read_text(task: Task, encoding: str | None) -> str:
    with open_text(task, encoding) as file:
        return file.read()


def encoding_of(sample: bytes) -> str:
    """Python's name for the encoding of a sample."""
    if _is_plain(sample):  # nothing to detect, so no import to pay for
        return "utf-8"
    if sample.startswith(codecs.BOM_UTF8):
        sample = sample.removeprefix(codecs.BOM_UTF8)
        sound, stray = _utf_8_counts(sample)
        if stray <= max(sound, FEW_STRAY_BYTES) and not _is_another_script(sample):
            return "utf-8"
    elif marked := next((name for mark, name in MARKS.items() if sample.startswith(mark)), None):
        return marked
    sound, stray = _utf_8_counts(sample)
    # UTF-16 with no mark has many zero bytes, and an export from a database the odd one.
    if (sound > 2 * stray or not stray) and sample.count(0) <= len(sample) // 100:
        return "utf-8"
    import chardet

    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=CANDIDATES, compat_names=False
    )
    best = max(guesses, key=lambda guess: guess["confidence"] + HEAD_START * (guess["encoding"] == COMMONEST))
    return codecs.lookup(best["encoding"] or "utf-8").name


def _utf_8_counts(sample: bytes) -> tuple[int, int]:
    """The characters beyond ASCII, and the bytes that are part of none."""
    text = codecs.utf_8_decode(sample, "surrogateescape")[0]
    valid = codecs.utf_8_decode(sample, "ignore")[0]
    return len(valid) - len(valid.encode("ascii", "ignore")), len(text) - len(valid)


def _is_another_script(data: bytes) -> bool:
    return bool(STRAY_WORD.search(data.decode(errors="surrogateescape")))


def _mending(task: Task) -> str:
    """The name of a handler that reads a stray byte in UTF-8, most often pasted in, as Windows would."""

    @cache
    def warn() -> None:
        with task.source.open(encoding="utf-8", errors="surrogateescape") as file:
            line = next(number for number, text in enumerate(file, 1) if STRAY.search(text))
        task.warn(
            "encoding_guessed",
            f"The text is UTF-8 but for some bytes, the first on line {line:,}, "
            f"which were read as {COMMONEST}; check them, or set `encoding`.",
        )

    def mend(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeDecodeError)
        if _is_another_script(error.object[error.start : error.start + 8]):
            raise error
        warn()
        return error.object[error.start : error.end].decode(COMMONEST, "replace"), error.end

    codecs.register_error(__name__, mend)  # a worker has one task at a time
    return __name__


def declared_encoding(page: Path) -> str | None:
    """Editors change a file's encoding and leave its declaration, so what is plainly Unicode stays so."""
    import webencodings

    with page.open("rb") as file:
        label = DECLARATION.search(file.read(SAMPLE_BYTES))
    declared = label and webencodings.lookup(label[1].decode())
    if not declared or declared.name.startswith("utf"):
        return None
    if (telling := _sample(page).lstrip(ASCII)) and encoding_of(telling).startswith("utf"):
        return None
    return WINDOWS_VARIANTS.get(declared.name, str(declared.codec_info.name))


def _sample(path: Path) -> bytes:
    """The first stretch that says anything about the encoding, which may lie far into the file."""
    with path.open("rb") as file:
        while (block := file.read(BLOCK_BYTES)) and _is_plain(block):
            pass
        return block + file.read(SAMPLE_BYTES)


def _is_plain(data: bytes) -> bool:
    return data.isascii() and b"\0" not in data
