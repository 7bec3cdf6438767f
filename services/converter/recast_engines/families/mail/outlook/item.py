"""An Outlook item as a mail."""

from email.utils import format_datetime

from recast.errors import ErrorCode, RequestError
from recast_engines.families.mail import charsets, model
from recast_engines.families.mail.headers import Headers
from recast_engines.families.mail.model import Body, File, Html, Mail, Text
from recast_engines.families.mail.outlook import cards, lzfu, rtf
from recast_engines.families.mail.outlook.properties import BINARY, INTERNET_CODE_PAGE, Properties
from recast_engines.task import Task

CLASS, SUBJECT, TOPIC, TRANSPORT_HEADERS = 0x001A, 0x0037, 0x0070, 0x007D
SENT, RECEIVED = 0x0039, 0x0E06
TEXT, RTF, HTML = 0x1000, 0x1009, 0x1013
# A name, and then the places where its address may be.
AUTHOR, SENDER, RECIPIENT = (
    (0x0042, 0x5D02, 0x0065),
    (0x0C1A, 0x5D01, 0x0C1F),
    (0x3001, 0x39FE, 0x3003, 0x403E),
)
RECIPIENT_KIND = 0x0C15
# For each kind of recipient, from 1, the property that lists their names.
LISTS = {"To": 0x0E04, "Cc": 0x0E03, "Bcc": 0x0E02}
DATA, METHOD, MIME_TYPE, CONTENT_ID, LOCATION = 0x3701, 0x3705, 0x370E, 0x3712, 0x3713
LONG_NAME, SHORT_NAME, DISPLAY_NAME = 0x3707, 0x3704, 0x3001
LINKS = (2, 3, 4, 7)  # among the methods of attaching


def to_mail(item: Properties, recipients: list[Properties], files: list[File], task: Task) -> Mail:
    headers = Headers(
        item.text(TRANSPORT_HEADERS)
        .removeprefix("Microsoft Mail Internet Headers Version 2.0")
        .strip()
        .encode(),
        task,
    )
    author, sender = _person(item, *AUTHOR), _person(item, *SENDER)
    if "@" not in (author := author or sender):
        author = headers.text("from") or author
    is_delegated = item.text(AUTHOR[0]) not in ("", item.text(SENDER[0]))
    fields = [
        ("From", author),
        ("Sender", sender if is_delegated else ""),
        ("Reply-To", headers.text("reply-to")),
    ]
    for kind, (label, names) in enumerate(LISTS.items(), 1):
        people = (_person(each, *RECIPIENT) for each in recipients if each.number(RECIPIENT_KIND) & 3 == kind)
        fields.append((label, ", ".join(people) or item.text(names) or headers.text(label.lower())))
    moment = item.time(SENT, RECEIVED)
    fields.append(("Date", headers.text("date") or (format_datetime(moment) if moment else "")))
    bodies = [*cards.of(item, item.text(CLASS), task), *_body(item, task)]
    return Mail(model.one_line(item.text(SUBJECT, TOPIC)), fields, bodies, files)


def to_file(attachment: Properties) -> File:
    name = model.file_name(attachment.text(LONG_NAME, SHORT_NAME, DISPLAY_NAME), attachment.text(MIME_TYPE))
    file = File(
        name, attachment.binary(DATA), attachment.text(CONTENT_ID).strip("<>"), attachment.text(LOCATION)
    )
    if not file.content and attachment.number(METHOD) & 7 in LINKS:
        file.problem = RequestError(
            ErrorCode.UNSUPPORTED_CONVERSION, "The mail holds only a link to the file."
        )
    return file


def _person(owner: Properties, name_id: int, *address_ids: int) -> str:
    """An address within Exchange, such as /O=FIRM/CN=SALES, means nothing to a reader who has the name."""
    name, addresses = owner.text(name_id).strip("'"), [owner.text(id) for id in address_ids]
    address = next((each for each in addresses if "@" in each and not each.startswith("/")), "")
    if name and address and name != address:
        return model.one_line(f"{name} <{address}>")
    return model.one_line(name or address or owner.text(*address_ids))


def _body(item: Properties, task: Task) -> list[Body]:
    if (html := item.binary(HTML).rstrip(b"\0")).strip():
        if item.values[HTML][0] != BINARY:
            return [Html(item.text(HTML))]
        return [Html(charsets.decode_html(html, task, f"cp{item.number(INTERNET_CODE_PAGE)}"))]
    text = item.text(TEXT)
    if packed := item.binary(RTF):
        if (source := lzfu.unpacked(packed, task)) is None:
            task.warn(
                "content_dropped", "The mail's formatted body is damaged; only its plain text is shown."
            )
        elif not text or not rtf.is_from_text(source):
            return [rtf.to_html(source, task)]
    return [Text(text)] if text else []
