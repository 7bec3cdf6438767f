"""A mail's own page: its headers, the list of its attachments, and its bodies."""

import posixpath
import zipfile
from collections import Counter
from collections.abc import Sequence
from html import escape
from pathlib import Path

from recast.errors import ErrorCode, RequestError
from recast_engines.families.mail import plain
from recast_engines.families.mail.model import UNPRINTABLE, Body, Card, Fields, File, Mail, Text
from recast_engines.families.mail.pictures import Pictures
from recast_engines.shared.hidden.rule import Hidden
from recast_engines.task import Content, Task

# With this one, the slices of a newsletter's picture have no gaps between them.
DOCTYPE = (
    '<!DOCTYPE html PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN" "http://www.w3.org/TR/html4/loose.dtd">'
)
WORDS_OWN = ("oledata.mso", "editdata.mso")  # what it needs to edit the body again, and no reader sees
CSS = Path(__file__).with_name("page.css").read_text()


class Page:
    def __init__(self, mail: Mail, task: Task, *, reveals: bool = False) -> None:
        self._mail, self._task, self._reveals = mail, task, reveals
        self.hidden: dict[Hidden, bool] = {}  # what the bodies hide, and whether the page can show it
        self._is_archive = task.format == "mhtml"  # a saved web page: its headers and spare files are no news
        self._pictures = pictures = Pictures(mail.files, sets_apart=not self._is_archive)
        _number_namesakes(mail.files)
        self._sheets = [CSS]
        try:
            self._bodies = [self._body(body) for body in mail.bodies]
        except RecursionError:
            message = "The mail's styles are nested too deeply; save it again from a mail program."
            raise RequestError(ErrorCode.LIMIT_EXCEEDED, message) from None
        self.attachments = [
            file
            for file in pictures.files
            if file in pictures.large or not (file in pictures.shown or self._is_asset(file))
        ]
        _number_namesakes(self.attachments)

    def write(self, path: Path, contents: Sequence[Content]) -> None:
        """As a zip. The page is in ASCII, so that the option `encoding` cannot garble it."""
        mail = self._mail
        entries = [_entry(file, fate.left_out) for file, fate in zip(self.attachments, contents, strict=True)]
        head = _fields(mail.fields)
        if entries:
            head += f'<p class="recast-field"><b>Attachments:</b></p><ul>{"".join(entries)}</ul>'
        heading = f'<h1 dir="auto">{escape(mail.subject or "(no subject)")}</h1>'
        bodies = "".join(body if isinstance(body, str) else self._place(body) for body in self._bodies)
        head = "" if self._is_archive else f'<div class="recast-head">{heading}{head}</div>'
        title = escape(mail.subject or self._task.stem)
        page = (
            f'{DOCTYPE}<html><head><meta charset="utf-8"><title>{title}</title>'
            f"<style>{''.join(self._sheets)}</style></head><body>{head}{bodies}</body></html>"
        )
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("index.html", page.encode("ascii", "xmlcharrefreplace"))
            for file, name in self._pictures.paths.items():
                archive.writestr(name, self._pictures.as_shown(file))

    def _body(self, body: Body) -> str | File:
        if isinstance(body, File):
            return body
        if isinstance(body, Text):
            return plain.to_html(body)
        if isinstance(body, Card):
            return f'<div class="recast-card">{_fields(body.fields)}</div>'
        from recast_engines.families.mail.markup import Piece

        self.hidden |= body.hidden
        if self._reveals and body.revealed:
            body = body._replace(markup=body.revealed)
        piece = Piece(body, f"recast-body-{len(self._sheets)}", self._pictures, self._task)
        self._sheets.append(piece.css)
        return piece.html

    def _place(self, file: File) -> str:
        is_named = file in self.attachments and file not in self._pictures.shown
        return plain.to_html(Text(f"[{file.name}]")) if is_named else ""

    def _is_asset(self, file: File) -> bool:
        name = file.name.lower()
        is_spare = not name.endswith((".html", ".htm")) if self._is_archive else name in WORDS_OWN
        return is_spare and bool(file.location or file.id)


def _number_namesakes(files: list[File]) -> None:
    """Mail programs call every pasted picture image.png."""
    counts = Counter[str]()
    for file in files:
        stem, extension = posixpath.splitext(name := file.name)
        counts[name] += 1
        while counts[name] > 1 and counts[numbered := f"{stem} ({counts[name]}){extension}"]:
            counts[name] += 1
        if counts[name] > 1:
            file.name, counts[numbered] = numbered, 1


def _fields(fields: Fields) -> str:
    def lines(value: str) -> str:
        return "<br>".join(escape(UNPRINTABLE.sub("", line)) for line in value.splitlines())

    return "".join(
        f'<p class="recast-field"><b>{label}:</b> <bdi>{lines(value)}</bdi></p>'
        for label, value in dict.fromkeys(fields)
        if value
    )


def _entry(file: File, left_out: str) -> str:
    size = f" ({_size(len(file.content))})" if file.content or not file.problem else ""
    fate = f": <b>not included.</b> {escape(left_out)}" if left_out else ""
    return f"<li><bdi>{escape(file.name)}</bdi>{size}{fate}</li>"


def _size(count: int) -> str:
    if count < 1000:
        return f"{count} byte{'s' * (count != 1)}"
    return f"{count / 1000:.0f} kB" if count < 999_500 else f"{count / 1e6:,.1f} MB"
