"""The MAPI properties of an item, a recipient or an attachment (MS-OXPROPS)."""

from datetime import UTC, datetime, timedelta

from recast_engines.families.mail import charsets
from recast_engines.task import Task

ANSI, UNICODE, BINARY, OBJECT = 0x1E, 0x1F, 0x102, 0x0D
MESSAGE_CODE_PAGE, INTERNET_CODE_PAGE, LOCALE = 0x3FFD, 0x3FDE, 0x3FF1
FIRST_NAMED = 0x8000  # a named property is kept under its own number, which is past this too
OUTLOOK_SETS = bytes.fromhex("20060000000000c000000000000046")  # how their GUIDs end
# The code page of Windows for those that mail travels in, and for languages.
WINDOWS_PAGES = {
    **{page: page for page in (874, 932, 936, 949, 950, 1250, 1251, *range(1253, 1259))},
    **{50220: 932, 50221: 932, 50222: 932, 51932: 932, 51949: 949, 54936: 936, 52936: 936, 20866: 1251},
    **{21866: 1251, 28595: 1251, 28592: 1250, 28597: 1253, 28599: 1254, 28598: 1255, 38598: 1255},
}
LANGUAGES = {
    **dict.fromkeys([0x02, 0x19, 0x22, 0x23], 1251),
    **dict.fromkeys([0x05, 0x0E, 0x15, 0x18, 0x1B, 0x24], 1250),
    **{0x01: 1256, 0x04: 950, 0x804: 936, 0x1004: 936, 0x08: 1253, 0x0D: 1255, 0x11: 932, 0x12: 949},
    **{0x1E: 874, 0x1F: 1254, 0x25: 1257, 0x26: 1257, 0x27: 1257, 0x2A: 1258},
}


class Properties:
    def __init__(self, task: Task, charset: str = "") -> None:
        self.values: dict[int, tuple[int, bytes]] = {}  # each with its type
        self.charset = charset
        self._task = task

    def learn_charset(self) -> None:
        """From an item's own properties, which its recipients and attachments lack."""
        locale = self.number(LOCALE)
        page = (
            self.number(MESSAGE_CODE_PAGE)
            or WINDOWS_PAGES.get(self.number(INTERNET_CODE_PAGE))
            or LANGUAGES.get(locale, LANGUAGES.get(locale & 0x3FF))
        )
        self.charset = f"cp{page}" if page else self.charset or "cp1252"

    def binary(self, id: int) -> bytes:
        return self.values.get(id, (0, b""))[1]

    def number(self, id: int) -> int:
        return int.from_bytes(self.binary(id)[:4], "little")

    def text(self, *ids: int) -> str:
        """The first that is set."""
        for kind, data in (self.values[id] for id in ids if id in self.values):
            if kind == UNICODE:
                text = data.decode("utf-16-le", "replace")
            else:
                text = charsets.decode(data.rstrip(b"\0"), self._task, self.charset)
            if text := text.rstrip("\0").strip():
                return text
        return ""

    def time(self, *ids: int) -> datetime | None:
        """Outlook writes the year 4501 for none."""
        ticks = (int.from_bytes(self.binary(id)[:8], "little") for id in ids)
        valid = next((each for each in ticks if 0 < each < 9e17), None)
        return datetime(1601, 1, 1, tzinfo=UTC) + timedelta(seconds=valid // 10**7) if valid else None
