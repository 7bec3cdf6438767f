"""A body in RTF as HTML: the HTML that it wraps (MS-OXRTFEX), or else its own text, tables and pictures."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape

from recast_engines.families.mail import charsets
from recast_engines.families.mail.model import Html
from recast_engines.shared import rtf, symbol_fonts
from recast_engines.shared.hidden.rule import Hidden
from recast_engines.task import Task

TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d{1,10})? ?|(?P<brace>[{}])"
    rb"|(?P<text>(?:\\'[0-9a-fA-F]{2}|\\[\\{}]|[^\\{}]+)++)|\\(?P<symbol>.)",
    re.DOTALL,
)
ESCAPE = re.compile(rb"\\'(..)|\\(.)|[\r\n\0]")
FONT = re.compile(rb"\\f(\d{1,9})[^;]{0,200}?\\fcharset(\d{1,3})(?:\\\w+|\{[^{}]*\}|\s)*+([^;{}]*)")
COLOUR = re.compile(rb"(?:\\red(\d+)\\green(\d+)\\blue(\d+))?\s*;")
LINK = re.compile(rb'HYPERLINK\s+"([^"\\]+)"')
CODE_PAGES = {128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256,
              186: 1257, 204: 1251, 222: 874, 238: 1250}  # fmt: skip
CHARACTERS = {
    **{"tab": "\t", "emdash": "—", "endash": "\u2013", "bullet": "•", "~": "\xa0", "_": "-", "emspace": " "},
    **{"enspace": " ", "lquote": "\u2018", "rquote": "\u2019", "ldblquote": "“", "rdblquote": "”"},
}
BREAKS = ("par", "line", "page", "sect", "nestrow", "\n", "\r")
UNSEEN = ("fonttbl", "colortbl", "stylesheet", "info", "header", "footer", "nonshppict", "nonesttables")
# A group that is marked with \* is passed over, but for these.
SEEN = ("htmltag", "fldinst", "shppict", "nesttableprops")
LOOKS = {"b": "b", "i": "i", "ul": "u", "strike": "s", "super": "sup", "sub": "sub"}
HIDING = {"v": Hidden.TEXT, "deleted": Hidden.DELETED_TEXT, "mvf": Hidden.DELETED_TEXT}
ALIGNMENTS = {"qc": "center", "qr": "right", "qj": "justify", "ql": ""}


@dataclass
class Group:
    """What holds until a brace closes."""

    font: int = 0
    fallback: int = 1  # how many characters follow a Unicode one, for readers that know none
    is_tag: bool = False
    only_rtf: bool = False
    hidden: frozenset[Hidden] = frozenset()
    looks: frozenset[str] = frozenset()
    colour: int = 0
    size: int = 0
    link: str = ""


def is_from_text(source: bytes) -> bool:
    return rb"\fromtext" in source[:200]


def to_html(source: bytes, task: Task) -> Html:
    reader = _Reader(source, task)
    if rb"\fromhtml" in source[:200]:
        return Html(_paired("".join(_wrapped(reader.events()))))
    writer = _Writer(source, task)
    markup, hidden = writer.html(reader.events(), reveals=False), writer.hidden
    revealed = _Writer(source, task).html(reader.events(), reveals=True) if hidden else ""
    if rb"\annotation" in source:
        hidden[Hidden.COMMENTS] = False
    if rb"\shptxt" in source:
        task.warn("content_dropped", "A text box in the mail's body could not be drawn.")
    return Html(_paired(markup), hidden=hidden, revealed=_paired(revealed))


def _paired(html: str) -> str:
    return html.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # RTF has surrogate pairs


Event = tuple[str, str | bytes, Group]  # a control word; or "" and text; or "pict" and its whole group


class _Reader:
    def __init__(self, source: bytes, task: Task) -> None:
        self._source, self._task = source, task
        page = re.search(rb"\\ansicpg(\d+)", source[:200])
        self._charset = f"cp{page[1].decode() if page else 1252}"
        fonts = FONT.findall(_table(source, b"fonttbl"))
        self._fonts = {int(n): (CODE_PAGES.get(int(set)), name.decode("latin-1")) for n, set, name in fonts}
        usual = re.search(rb"\\deff(\d{1,9})", source[:200])
        self._usual_font = int(usual[1]) if usual else 0

    def events(self) -> Iterator[Event]:
        source, groups, at = self._source, [Group(self._usual_font)], 0
        to_skip, is_optional = 0, False
        while token := TOKEN.search(source, at):
            at, group = token.end(), groups[-1]
            if token["text"]:
                data = ESCAPE.sub(lambda m: bytes.fromhex(m[1].decode()) if m[1] else m[2] or b"", token[0])
                yield "", self._text(data[to_skip:], group), group
                to_skip = max(to_skip - len(data), 0)
                continue
            word, number = (
                (token["word"] or token["symbol"] or b"").decode("latin-1"),
                int(token["number"] or 1),
            )
            to_skip = 0
            if token["brace"] == b"{":
                groups.append(replace(group))
            elif token["brace"]:
                groups = groups[:-1] or groups
            elif word in (*UNSEEN, "pict", "fldinst") or (is_optional and word not in SEEN):
                start, at = at, rtf.group_end(source, at)
                if word == "pict":
                    yield word, source[start:at], group
                elif word == "fldinst" and len(groups) > 1 and (link := LINK.search(source, start, at)):
                    groups[-2].link = link[1].decode("latin-1")
            elif word == "u":
                yield "", chr(number % 0x10000), group
                to_skip = group.fallback
            elif word == "bin":
                at += max(number, 0)
            elif word in CHARACTERS:
                yield "", CHARACTERS[word], group
            elif not self._set(group, word, number):
                yield word, "", group
            is_optional = word == "*"

    def _text(self, data: bytes, group: Group) -> str:
        page, family = (None, "") if group.is_tag else self._fonts.get(group.font, (None, ""))
        if (family := family.strip().lower()) in symbol_fonts.FAMILIES and not group.only_rtf:
            table = symbol_fonts.table(family)
            return "".join(table.get(code, chr(code)) for code in data)
        return data.decode(charsets.codec(f"cp{page}" if page else self._charset) or "cp1252", "replace")

    def _set(self, group: Group, word: str, number: int) -> bool:
        match word:
            case "f":
                group.font = number
            case "uc":
                group.fallback = max(number, 0)
            case "htmltag":
                group.is_tag = True
            case "htmlrtf":
                group.only_rtf = bool(number)
            case _ if word in HIDING:
                group.hidden = group.hidden | {HIDING[word]} if number else group.hidden - {HIDING[word]}
            case "cf":
                group.colour = number
            case "fs":
                group.size = number
            case "plain":
                group.looks, group.colour, group.size, group.hidden = frozenset(), 0, 0, frozenset()
                group.font = self._usual_font
            case "ulnone" | "nosupersub":
                group.looks -= {"u"} if word == "ulnone" else {"sup", "sub"}
            case _ if word in LOOKS:
                group.looks = group.looks | {LOOKS[word]} if number else group.looks - {LOOKS[word]}
            case _:
                return False
        return True


def _wrapped(events: Iterator[Event]) -> Iterator[str]:
    for word, text, group in events:
        if isinstance(text, str) and (group.is_tag or not group.only_rtf):
            yield "\n" if word in BREAKS else text if group.is_tag else _as_text(text)


def _as_text(text: str) -> str:
    """Outlook keeps an entity in a tag of its own, but other programs leave it in the text."""
    return text.replace("<", "&lt;")


class _Writer:
    def __init__(self, source: bytes, task: Task) -> None:
        self._task = task
        self._colours = [b",".join(parts).decode() for parts in COLOUR.findall(_table(source, b"colortbl"))]
        self._blocks, self._runs, self._cell, self._row = list[str](), list[str](), list[str](), list[str]()
        self._alignment, self._in_table = "", False
        self.hidden: dict[Hidden, bool] = {}  # what it met, and whether that can be revealed

    def html(self, events: Iterator[Event], *, reveals: bool) -> str:
        for word, content, group in events:
            if group.hidden and word == "pict":  # the attachments, which it might join, are for every output
                self.hidden[Hidden.OBJECTS] = False
                continue
            if group.hidden and (content or word in BREAKS):
                self.hidden |= dict.fromkeys(group.hidden if content.strip() else (), True)
                if not reveals:
                    continue
            if isinstance(content, bytes):
                self._runs.append(self._picture(content))
            elif content:
                self._runs.append(self._run(content, group))
            else:
                self._obey(word)
        if self._runs or self._cell or self._row:
            self._obey("row" if self._in_table else "par")
        return f'<div class="recast-rtf">{"".join(self._blocks).replace("</table><table>", "")}</div>'

    def _obey(self, word: str) -> None:
        if word in ("line", "nestcell"):
            self._runs.append("<br>" if word == "line" else "\t")
        elif word in BREAKS:
            (self._cell if self._in_table else self._blocks).append(self._paragraph())
        elif word in ("cell", "row"):
            if word == "cell" or self._runs or self._cell:
                self._row.append(f"<td>{''.join(self._cell)}{self._paragraph()}</td>")
            if word == "row":
                self._blocks.append(f"<table><tr>{''.join(self._row)}</tr></table>")
                self._row = []
            self._cell = []
        elif word == "pard":
            self._alignment, self._in_table = "", bool(self._row or self._cell)
        elif word == "intbl":
            self._in_table = True
        elif word in ALIGNMENTS:
            self._alignment = ALIGNMENTS[word]

    def _paragraph(self) -> str:
        runs, self._runs = "".join(self._runs), []
        return f'<p dir="auto" align="{self._alignment}">{runs or "<br>"}</p>'

    def _run(self, text: str, group: Group) -> str:
        text = escape(text)
        if re.fullmatch("[\ud800-\udfff]", text):  # no tag may come between the halves of a pair
            return text
        for tag in sorted(group.looks):
            text = f"<{tag}>{text}</{tag}>"
        colour = self._colours[group.colour] if 0 < group.colour < len(self._colours) else ""
        is_dark = colour.strip(",") and min(map(int, colour.split(","))) < 200  # its background is not kept
        style = f"color:rgb({colour});" * bool(is_dark) + f"font-size:{group.size / 2}pt" * (group.size > 0)
        text = f'<span style="{style}">{text}</span>' if style else text
        return f'<a href="{escape(group.link)}">{text}</a>' if group.link else text

    def _picture(self, group: bytes) -> str:
        kind = re.search(rb"\\(png|jpeg)blip", group)
        digits = (
            re.sub(rb"\{[^{}]*\}|\\[a-z]+-?\d*", b" ", group).rpartition(b"}")[2].translate(None, b" \r\n")
        )
        if not kind or not re.fullmatch(rb"(?:[0-9a-fA-F]{2})++", digits):
            self._task.warn("content_dropped", "A picture in the mail's body could not be drawn.")
            return ""
        goal, scale = (re.search(rb"\\%b(\d{1,6})" % word, group) for word in (b"picwgoal", b"picscalex"))
        width = f' width="{int(goal[1]) * (int(scale[1]) if scale else 100) // 1500}"' if goal else ""
        data = base64.b64encode(bytes.fromhex(digits.decode())).decode()
        return f'<img src="data:image/{kind[1].decode()};base64,{data}"{width}>'


def _table(source: bytes, name: bytes) -> bytes:
    return next((source[start:end] for start, end in rtf.groups(source, name)), b"")
