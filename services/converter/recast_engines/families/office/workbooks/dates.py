"""The short date, which a workbook leaves to its reader's country."""

import re
import struct

from recast.messages.locales import SHORT_DATES
from recast_engines.families.office.workbooks import records
from recast_engines.families.office.workbooks.draft import Draft, attributes, element
from recast_engines.shared import biff

ISO = "yyyy-mm-dd"
DATE, DATE_AND_TIME = 14, 22  # built-in formats
USED = re.compile(rb"""numFmtId\s*=\s*["'](?:14|22)["']""")
LIST = re.compile(rb"<numFmts\b[^>]*?(?:/>|>(.*?)</numFmts>)|(?=<fonts\b|<cellXfs\b)", re.DOTALL)
# The names that newer versions of Excel give the reader's long date and time.
SYSTEM_FORMATS = {b"[$-x-sysdate]": b"[$-F800]", b"[$-x-systime]": b"[$-F400]"}
XLS_FORMAT, XLS_STYLE = 0x41E, 0xE0
XLSB_FORMAT, XLSB_FORMATS, XLSB_END_OF_FORMATS = 44, 615, 616
ODF_DATE = re.compile(rb"<(\w+):date-style(\s[^>]*)(?<!/)>(.*?)</\1:date-style>", re.DOTALL)
ODF_DAY = re.compile(rb"(?:<\w+:(?:day|month|year)\b[^>]*/>(?:\s*<\w+:text>[^<]*</\w+:text>)?\s*){2}<[^>]*/>")
ODF_FIELDS = {"d": "day", "m": "month", "y": "year"}


def codes(locale: str | None) -> dict[int, str]:
    """Escaped, or LibreOffice would put its own separator in."""
    date = re.sub(r"\W", r"\\\g<0>", SHORT_DATES[locale] if locale else ISO)
    return {DATE: date, DATE_AND_TIME: date + (r"\ h:mm" if locale == "en-US" else r"\ hh:mm")}


def with_formats(styles: bytes, formats: dict[int, str]) -> bytes:
    """Of an xlsx. A format that the file defines itself comes later, and so wins."""
    ours = b"".join(
        element("numFmt", {"numFmtId": str(id), "formatCode": code}) for id, code in formats.items()
    )
    return LIST.sub(lambda own: b"<numFmts>%b%b</numFmts>" % (ours, own[1] or b""), styles, 1)


def in_xlsx(draft: Draft, locale: str | None) -> None:
    for part in draft.related("styles"):
        styles = draft.read(part)
        if USED.search(styles):
            styles = with_formats(styles, codes(locale))
        for name, number in SYSTEM_FORMATS.items():
            styles = styles.replace(name, number)
        draft.write(part, styles)


def in_xlsb(draft: Draft, locale: str | None) -> None:
    ours = [
        (XLSB_FORMAT, struct.pack("<HI", id, len(code)) + code.encode("utf-16-le"))
        for id, code in codes(locale).items()
    ]
    for part in draft.related("styles"):
        styles = records.of_xlsb(draft.read(part))
        styles[1:1] = [(XLSB_FORMATS, struct.pack("<I", len(ours))), *ours, (XLSB_END_OF_FORMATS, b"")]
        draft.write(part, records.as_xlsb(styles))


def in_xls(book: list[records.Record], locale: str | None) -> None:
    """Before Excel 97 a file spelt out all its formats."""
    styles = [at for at, (kind, _) in enumerate(book) if kind == XLS_STYLE]
    used = {biff.short(book[at][1], 2) for at in styles}
    if book[0][1].startswith(b"\x00\x06"):
        for id in used & codes(locale).keys() - {
            biff.short(data) for kind, data in book if kind == XLS_FORMAT
        }:
            code = codes(locale)[id].encode()
            book.insert(styles[0], (XLS_FORMAT, struct.pack("<2Hx", id, len(code)) + code))


def in_ods(draft: Draft, locale: str | None) -> None:
    """A style with no language of its own, whose order is automatic, follows its reader."""

    def fixed(style: re.Match[bytes]) -> bytes:
        prefix, own, inner = style[1].decode(), attributes(style[2]), style[3]
        automatic = own.pop(f"{prefix}:automatic-order", "") == "true"
        automatic |= own.pop(f"{prefix}:format-source", "") == "language"
        if not automatic or f"{prefix}:language" in own or b"textual" in inner or b":day-of-week" in inner:
            return style[0]
        date = "".join(
            f'<{prefix}:{ODF_FIELDS[piece[0]]} {prefix}:style="{"long" if piece[1:] else "short"}"/>'
            if piece.isalpha()
            else f"<{prefix}:text>{piece}</{prefix}:text>"
            for piece in re.split(r"(\W)", SHORT_DATES[locale] if locale else ISO)
        )
        inner, count = ODF_DAY.subn(date.encode(), inner, 1)
        start = element(f"{prefix}:date-style", own, end=">")
        return start + inner + b"</%b:date-style>" % style[1] if count else style[0]

    for part in {"content.xml", "styles.xml"} & draft.archive.NameToInfo.keys():
        xml = draft.read(part)
        styles = xml[: xml.rfind(b":date-style>") + len(b":date-style>")]
        draft.write(part, ODF_DATE.sub(fixed, styles) + xml[len(styles) :])
