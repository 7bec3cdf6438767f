"""winmail.dat (MS-OXTNEF), in which Outlook packs a mail's formatted body and its attachments."""

import io
import struct
from contextlib import suppress

from recast.errors import RequestError
from recast_engines.detection.mail import TNEF
from recast_engines.families.mail import model
from recast_engines.families.mail.model import File, Mail
from recast_engines.families.mail.outlook import compound, item, objects
from recast_engines.families.mail.outlook.properties import (
    ANSI,
    BINARY,
    FIRST_NAMED,
    OBJECT,
    OUTLOOK_SETS,
    UNICODE,
    Properties,
)
from recast_engines.task import Task

NEW_ATTACHMENT, CODE_PAGE, RECIPIENTS, PROPERTY_LISTS = 0x9002, 0x9007, 0x9004, (0x9003, 0x9005)
# The older attributes, by the properties that replaced them.
ATTRIBUTES = {0x8004: item.SUBJECT, 0x8008: item.CLASS, 0x800C: item.TEXT, 0x800F: item.DATA,
              0x8010: item.SHORT_NAME}  # fmt: skip
OF_ATTACHMENT, MANY, GUID_BYTES = 2, 0x1000, 16
SIZES = {0x05: 8, 0x06: 8, 0x07: 8, 0x14: 8, 0x40: 8, 0x48: 16}  # the other fixed types take 4 bytes


class Stream(io.BytesIO):
    def take(self, size: int, unit: int = 1) -> bytes:
        if len(data := self.read(size)) < size:
            raise EOFError
        self.read(-size % unit)
        return data

    def number(self) -> int:
        return int.from_bytes(self.take(4), "little")


def read(data: bytes, task: Task) -> Mail | None:
    """None if it is damaged."""
    stream, own = Stream(data[len(TNEF) + 2 :]), Properties(task)
    recipients, attachments = list[Properties](), list[Properties]()
    try:
        while len(head := stream.read(9)) == 9:
            level, name, size = struct.unpack("<BH2xI", head)
            content = stream.take(size)
            stream.read(2)  # a checksum, which some programs get wrong or leave out
            if name == NEW_ATTACHMENT:
                attachments.append(Properties(task))
                task.check_limit("contained_files", len(attachments))
            owner = attachments[-1] if level == OF_ATTACHMENT and attachments else own
            if name in ATTRIBUTES:
                owner.values.setdefault(ATTRIBUTES[name], (ANSI, content))
            elif name == CODE_PAGE:
                own.charset = f"cp{int.from_bytes(content[:4], 'little')}"
            elif name in PROPERTY_LISTS:
                _read_list(Stream(content), owner)
            elif name == RECIPIENTS:
                rows = Stream(content)
                recipients += (_read_list(rows, Properties(task)) for _ in range(rows.number()))
    except EOFError:
        return None
    if head.strip(b"\0\r\n") or not (own.values or attachments):  # some programs end it with a line break
        return None
    for each in *recipients, *attachments:
        each.charset = own.charset
    return item.to_mail(own, recipients, [_file(each, task) for each in attachments], task)


def _read_list(stream: Stream, properties: Properties) -> Properties:
    for _ in range(stream.number()):
        kind, id = struct.unpack("<HH", stream.take(4))
        if id >= FIRST_NAMED:
            guid, has_name, number = stream.take(GUID_BYTES), stream.number(), stream.number()
            stream.take(number if has_name else 0, 4)
            id = number if not has_name and guid[1:] == OUTLOOK_SETS and number >= FIRST_NAMED else 0
        is_variable = kind & ~MANY in (ANSI, UNICODE, BINARY, OBJECT)
        for _ in range(stream.number() if is_variable or kind & MANY else 1):
            value = stream.take(stream.number() if is_variable else SIZES.get(kind & ~MANY, 4), 4)
            properties.values[id] = kind, value[GUID_BYTES:] if kind == OBJECT else value
    return properties


def _file(attachment: Properties, task: Task) -> File:
    file = item.to_file(attachment)
    if file.content.startswith(TNEF):
        return File(model.mail_name(attachment.text(item.DISPLAY_NAME), "tnef"), file.content)
    if file.content and attachment.values[item.DATA][0] == OBJECT:
        with suppress(RequestError):  # as a part it is left out, with the reason
            return objects.unwrapped(file, compound.read(io.BytesIO(file.content), task))
    return file
