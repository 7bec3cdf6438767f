"""Outlook's msg files (MS-OXMSG): an item's properties as the streams of a compound file."""

import re
import struct
from collections.abc import Iterator

from recast_engines.families.mail import eml, model
from recast_engines.families.mail.mime import Entity
from recast_engines.families.mail.model import File, Mail
from recast_engines.families.mail.outlook import compound, item, objects
from recast_engines.families.mail.outlook.compound import Storage, inner_storage, stream
from recast_engines.families.mail.outlook.properties import FIRST_NAMED, OUTLOOK_SETS, Properties
from recast_engines.task import Task, corrupt

FIXED, NAMES = "__properties_version1.0", "__nameid_version1.0"
RECIPIENT, ATTACHMENT, INNER = "__recip_version1.0_", "__attach_version1.0_", "__substg1.0_3701000D"
VARIABLE = re.compile(r"__substg1\.0_([0-9A-F]{4})([0-9A-F]{4})", re.IGNORECASE)
FIXED_TYPES = (0x02, 0x03, 0x05, 0x0B, 0x14, 0x40)
ITEM_HEADER, INNER_ITEM_HEADER, OTHER_HEADER = 32, 24, 8  # before the fixed properties
OPAQUE_HEADERS = b"Content-Type: application/pkcs7-mime\n\n"


def read(task: Task) -> Mail:
    with task.source.open("rb") as file:
        root = compound.read(file, task)
    task.check_limit("contained_files", sum(name.startswith(ATTACHMENT) for name in root))
    names = _names(inner_storage(root, NAMES))
    own = _properties(root, ITEM_HEADER, task, names=names)
    if not own.values:
        raise corrupt("msg")
    own.learn_charset()
    recipients = [_properties(each, OTHER_HEADER, task, own.charset) for each in _storages(root, RECIPIENT)]
    files = [_file(each, root, own.charset, task) for each in _storages(root, ATTACHMENT)]
    mail = item.to_mail(own, recipients, files, task)
    stated_recipients, stated_files = struct.unpack_from("<II", stream(root, FIXED).ljust(24, b"\0"), 16)
    if stated_files > len(files) or stated_recipients > len(recipients):
        task.leave_out_files("The mail counts more attachments or recipients than it holds.")
    if ".smime" in own.text(item.CLASS).lower() and len(files) == 1:  # its one file is the real mail
        mail.bodies, mail.files, content = [], [], files[0].content
        eml.Reader(mail, task).read(Entity(OPAQUE_HEADERS * content.startswith(b"\x30") + content, task))
    return mail


def _names(storage: Storage) -> dict[int, int]:
    """The numbers of Outlook's named properties, by the ids that this file gives them."""
    guids, entries = (stream(storage, f"__substg1.0_000{n}0102") for n in (2, 3))
    return {
        FIRST_NAMED + index: number
        for number, kind, index in struct.iter_unpack("<IHH", entries[: len(entries) // 8 * 8])
        if not kind & 1 and number >= FIRST_NAMED and guids[(kind // 2 - 3) * 16 :][1:16] == OUTLOOK_SETS
    }


def _properties(
    storage: Storage, header: int, task: Task, charset: str = "", names: dict[int, int] | None = None
) -> Properties:
    fixed = stream(storage, FIXED)[header:]
    records = struct.iter_unpack("<HH4x8s", fixed[: len(fixed) // 16 * 16])
    values = [(id, kind, value) for kind, id, value in records if kind in FIXED_TYPES]
    for name, content in storage.items():
        if isinstance(content, bytes) and (tag := VARIABLE.fullmatch(name)):
            values.append((int(tag[1], 16), int(tag[2], 16), content))
    properties = Properties(task, charset)
    for id, kind, value in values:
        if key := id if id < FIRST_NAMED else (names or {}).get(id):
            properties.values[key] = kind, value
    return properties


def _file(attachment: Storage, root: Storage, charset: str, task: Task) -> File:
    file = item.to_file(_properties(attachment, OTHER_HEADER, task, charset))
    if not (inner := inner_storage(attachment, INNER)):
        return file
    if fixed := stream(inner, FIXED):
        subject = _properties(inner, INNER_ITEM_HEADER, task, charset).text(item.SUBJECT)
        fixed = fixed[:INNER_ITEM_HEADER].ljust(ITEM_HEADER, b"\0") + fixed[INNER_ITEM_HEADER:]
        whole = compound.written({**inner, FIXED: fixed, NAMES: inner_storage(root, NAMES)})
        return File(model.mail_name(subject or file.name, "msg"), whole)
    return objects.unwrapped(file, inner)


def _storages(storage: Storage, prefix: str) -> Iterator[Storage]:
    return (inner_storage(storage, name) for name in sorted(storage) if name.startswith(prefix))
