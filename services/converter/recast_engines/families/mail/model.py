"""A mail, whatever its format."""

import mimetypes
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from recast import formats
from recast.errors import ErrorCode, RequestError
from recast_engines.shared.hidden.rule import Hidden

Fields = list[tuple[str, str]]  # labels and their values; an empty value is not shown

# Control characters, and the marks that make a line read backwards.
UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff]")
EXTENSIONS = {
    **{kind: end for end, kind in reversed(mimetypes.MimeTypes().types_map[True].items())},
    **{kind.partition(";")[0]: f".{format}" for format, kind in formats.CONTENT_TYPES.items()},
    "application/octet-stream": "",
}
LONGEST_NAME = 200
SIGNED = ("Signed", "Yes; the signature was not checked")


@dataclass(eq=False)
class File:
    name: str
    content: bytes = b""
    id: str = ""  # a body may show it by this, or by its location
    location: str = ""
    problem: RequestError | None = None  # why its content cannot be had


class Text(NamedTuple):
    text: str
    flowed: bool = False  # RFC 3676
    deletes_space: bool = False


class Html(NamedTuple):
    markup: str
    base: str = ""  # the address that its relative ones start from
    files: Sequence[File] = ()  # those that came with it, whose ids another body's may have too
    hidden: Mapping[Hidden, bool] = {}  # what the markup leaves out, and whether `revealed` has that
    revealed: str = ""


class Card(NamedTuple):
    """The key facts of an appointment, a contact or a task."""

    fields: Fields


Body = Text | Html | Card | File  # a file among the bodies is named at that place


@dataclass
class Mail:
    subject: str = ""
    fields: Fields = field(default_factory=list)
    bodies: list[Body] = field(default_factory=list)
    files: list[File] = field(default_factory=list)


def one_line(text: str) -> str:
    return " ".join(UNPRINTABLE.sub("", text).split())


def file_name(given: str, content_type: str = "") -> str:
    """Without the sender's folders, and with an extension where the type tells one."""
    name = one_line(re.split(r"[/\\]", given)[-1])[-LONGEST_NAME:] or "attachment"
    return name if "." in name else name + EXTENSIONS.get(content_type, "")


def mail_name(subject: str, format: str) -> str:
    stem = re.sub(r"[/\\]", "-", one_line(subject))[:LONGEST_NAME]
    return f"{stem or 'message'}.{format}"


def encrypted() -> RequestError:
    message = "The mail is encrypted with its reader's key; decrypt it in a mail program and save it again."
    return RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
