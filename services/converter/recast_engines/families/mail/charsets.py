"""The text of a mail's bytes. Its labels are often missing or wrong."""

import codecs
import re
from contextlib import suppress

import webencodings

from recast_engines.shared import decoding
from recast_engines.task import Task

SAY_NOTHING = ("", "us-ascii", "ascii", "unknown-8bit", "x-unknown", "x-user-defined")
# Browsers refuse these or know only a part of them, but mail has them.
SEVEN_BITS = {
    **dict.fromkeys(["iso-2022-jp", "csiso2022jp", "cp50220", "cp50221", "cp50222"], "iso2022_jp_ext"),
    **dict.fromkeys(["utf-7", "unicode-1-1-utf-7", "cp65000"], "utf-7"),
    **{"iso-2022-jp-2": "iso2022_jp_2", "iso-2022-kr": "iso2022_kr", "hz-gb-2312": "hz"},
}
CODE_PAGES = {
    **{f"cp{28590 + part}": f"iso-8859-{part}" for part in range(1, 16)},
    **{"cp936": "gbk", "cp54936": "gbk", "cp20866": "koi8-r", "cp21866": "koi8-u", "cp51932": "euc-jp"},
    **{"cp51949": "euc-kr", "cp65001": "utf-8", "cp20127": "ascii", "cp10000": "macintosh"},
}
CONTEXT_BYTES = 200
JAPANESE_ESCAPE = re.compile(rb"\x1b\$[B@]")
OTHER_SCRIPT = re.compile(rb"[\xc0-\xff]{5}")  # no Western word has so many accents in a row


def decode(data: bytes, task: Task, *labels: str) -> str:
    """By the first label that fits. What is plainly Unicode stays so, whatever they say."""
    names = [name for label in labels if (name := codec(label))]
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    if wide := [
        name for name in names if name.startswith("utf-16") and (b"\0" in data or not _is_utf_8(data))
    ]:
        return data.decode(wide[0], "replace")
    if data.isascii():
        shifting = [name for name in names if name in SEVEN_BITS.values()]
        usual = "iso2022_jp_ext" if JAPANESE_ESCAPE.search(data) else "ascii"
        return data.decode(shifting[0] if shifting else usual, "recast.japanese")
    if _is_utf_8(data):
        return data.decode("utf-8-sig", "ignore")
    for name in names:
        if not name.startswith("utf") and (name != decoding.COMMONEST or not OTHER_SCRIPT.search(data)):
            with suppress(UnicodeError):
                return data.decode(name)
    start = max(len(data) - len(data.lstrip(decoding.ASCII)) - CONTEXT_BYTES, 0)
    guess = decoding.encoding_of(data[start : start + decoding.SAMPLE_BYTES] + b"\n")
    task.warn("encoding_guessed", f"Some of the mail's text has no label that fits, and was read as {guess}.")
    return data.decode(guess, "replace")


def decode_html(data: bytes, task: Task, label: str) -> str:
    own = decoding.DECLARATION.search(data, 0, decoding.SAMPLE_BYTES)
    return decode(data, task, label, own[1].decode() if own else "")


def codec(label: str) -> str | None:
    """Python's name for a charset, or for a Windows code page that is spelt as `cp1252`."""
    label = label.strip("\"' ").lower()
    label = CODE_PAGES.get(label, label)
    if label in SAY_NOTHING or label in SEVEN_BITS:
        return SEVEN_BITS.get(label)
    if (known := webencodings.lookup(label)) and known.name != "replacement":
        return decoding.WINDOWS_VARIANTS.get(known.name, str(known.codec_info.name))
    with suppress(LookupError):
        if re.fullmatch(r"(cp|ibm|ms|windows-)\d+", label):
            return codecs.lookup(label.replace("windows-", "cp")).name
    return None


def _as_windows_does(error: UnicodeError) -> tuple[str, int]:
    """Japanese mail has the circled numbers and rare names that Windows adds to JIS X 0208."""
    assert isinstance(error, UnicodeDecodeError)
    if error.encoding.startswith("iso2022_jp") and error.end - error.start == 2:
        row, cell = (byte - 0x21 for byte in error.object[error.start : error.end])
        place = cell + row % 2 * 94
        with suppress(ValueError):
            pair = row // 2 + (0x81 if row < 62 else 0xC1), place + (0x40 if place < 63 else 0x41)
            return bytes(pair).decode("cp932"), error.end
    return "\ufffd", error.end


codecs.register_error("recast.japanese", _as_windows_does)


def _is_utf_8(data: bytes) -> bool:
    """A mail that is cut short may end in half a character."""
    try:
        text, used = codecs.utf_8_decode(data)
    except UnicodeError:
        return False
    return used == len(data) or not text.isascii()
