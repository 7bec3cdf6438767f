"""Internet mail, and web archives (MHTML), which are built the same way."""

import re
from urllib.parse import unquote

from recast.errors import ErrorCode, RequestError
from recast_engines.detection import mail as detection
from recast_engines.families.mail import charsets, invitations, model, signed, transfer
from recast_engines.families.mail.headers import Headers
from recast_engines.families.mail.mime import Entity
from recast_engines.families.mail.model import Body, Card, File, Html, Mail, Text
from recast_engines.task import Task

SHOWN = ("From", "Sender", "Reply-To", "To", "Cc", "Bcc", "Newsgroups", "Date")
MAILS = ("message/rfc822", "message/global", "message/news")
REPORTS = re.compile(r"message/.*(status|notification|report|headers|external-body)|text/rfc822-headers")
TEXTS = ("text/plain", "text/enriched", "text/markdown")
CALENDARS = ("text/calendar", "application/ics")
SIGNATURE = re.compile(r"application/(x-)?(pkcs7|pgp)-signature")
PGP_MESSAGE = re.compile(r"\s*-----BEGIN PGP MESSAGE-----")
CHARSET = re.compile(rb"""charset=["']?([\w-]+)""", re.IGNORECASE)
UNSEEN = re.compile(
    r"<(style|script|title)\b.*?(?:</\1|\Z)[^>]*>?|<!--.*?(?:-->|\Z)|<(?!img|svg)[^>]*>?|&(?:nbsp|#160);|\s+",
    re.IGNORECASE | re.DOTALL,
)
MOST_PARTS = 10_000
DEEPEST = 50  # parts inside one another, in one mail


def read(task: Task) -> Mail:
    data = detection.without_preamble(task.source.read_bytes())
    likeliest = CHARSET.search(data)
    top = Entity(data, task, likeliest[1].decode() if likeliest else "")
    mail = Mail(top.headers.text("subject"), [(name, top.headers.text(name.lower())) for name in SHOWN])
    Reader(mail, task).read(top)
    return mail


class Reader:
    """Adds an entity's bodies and files to a mail."""

    def __init__(self, mail: Mail, task: Task) -> None:
        self._mail, self._task = mail, task
        self._count = 0
        self._cards: set[str] = set()
        self._outlook_bodies: list[Body] = []

    def read(self, top: Entity) -> None:
        if top.type == "message/partial":
            message = "The mail is one piece of a larger one; join them in a mail program and save that."
            raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
        bodies = self._bodies(top, 0)
        # Beside a winmail.dat, Outlook puts a copy of its body as plain text.
        if self._outlook_bodies and _merit(bodies) < _merit(self._outlook_bodies):
            copy = next((body for body in bodies if isinstance(body, Text)), None)
            bodies = [*self._outlook_bodies, *(body for body in bodies if body is not copy)]
        else:
            bodies += [body for body in self._outlook_bodies if isinstance(body, Card)]
        if len(bodies) == 1 and isinstance(bodies[0], Text) and PGP_MESSAGE.match(bodies[0].text):
            raise model.encrypted()
        self._mail.bodies += bodies

    def _bodies(self, entity: Entity, depth: int, *, is_body: bool = False) -> list[Body]:
        self._count += 1
        if self._count > MOST_PARTS:
            message = f"The mail has more than {MOST_PARTS:,} parts; save it again from a mail program."
            raise RequestError(ErrorCode.LIMIT_EXCEEDED, message)
        if depth > DEEPEST:
            message = (
                f"The mail's parts are nested more than {DEEPEST} deep; save it again from a mail program."
            )
            raise RequestError(ErrorCode.LIMIT_EXCEEDED, message)
        kind, name = entity.type, entity.name.lower()
        if kind == "multipart/encrypted":
            return self._encrypted(entity, depth)
        if kind.startswith("multipart/"):
            return self._multipart(entity, depth + 1)
        if kind.endswith("pkcs7-mime") or name == "smime.p7m":
            return self._wrapped(entity, depth)
        content = entity.content()
        if content.startswith(detection.TNEF) and self._took_winmail(content):
            return []
        if (kind in CALENDARS or name.endswith(".ics")) and (cards := self._invitations(entity, content)):
            return [card for card in cards if self._is_new(card)]
        if is_body or not entity.is_attached:
            if kind == "text/html":
                return [
                    Html(
                        charsets.decode_html(content, self._task, entity.parameter("charset")),
                        entity.location,
                    )
                ]
            if kind in TEXTS:
                return [self._text(entity, content)]
        if REPORTS.fullmatch(kind):
            return [Text(self._decoded(entity, content))]
        self._attach(entity, content)
        return []

    def _multipart(self, entity: Entity, depth: int) -> list[Body]:
        kind = entity.type.removeprefix("multipart/")
        if kind == "alternative":
            return self._alternatives(entity, depth)
        bodies, start = list[Body](), entity.parameter("start").strip("<> ")
        has_start = kind == "related" and start and any(part.id == start for part in entity.parts())
        files = self._mail.files
        first = placed = len(files)
        for place, part in enumerate(entity.parts()):
            is_root = kind == "related" and (part.id == start if has_start else not place)
            is_resource = kind == "related" and not is_root and (part.id or part.location)
            if kind == "signed" and SIGNATURE.fullmatch(part.type):
                self._mail.fields.append(model.SIGNED)
            elif is_resource and bodies and part.type.startswith("text/"):
                self._attach(part, part.content())
            elif kind != "appledouble" or part.type != "application/applefile":  # the Finder's own notes
                before = len(files)
                if own := self._bodies(part, depth, is_body=is_root):
                    # Apple's programs put each file where it was dropped into the text.
                    between = files[placed:before] if bodies and _merit(own) else []
                    bodies += [*between, *own]
                    placed = len(files)
        return [
            body._replace(files=files[first:]) if isinstance(body, Html) and not body.files else body
            for body in bodies
        ]

    def _alternatives(self, entity: Entity, depth: int) -> list[Body]:
        """The richest body, with the invitations and the files of them all."""
        choices, files = list[list[Body]](), self._mail.files
        first = len(files)
        for part in entity.parts():
            before = len(files)
            bodies = self._bodies(
                part, depth, is_body=part.headers.kind("content-disposition") != "attachment"
            )
            is_other_text = part.type.startswith("text/") and not part.is_attached  # such as AMP
            if is_other_text and any(map(_merit, choices)):
                del files[before:]
            known = {(file.content, file.name): file for file in files[first:before]}
            for twin in filter(None, (known.pop((new.content, new.name), None) for new in files[before:])):
                files.remove(twin)
            choices.append(bodies)
        best = max(reversed(choices), key=_merit, default=[])
        return best + [
            body for other in choices if other is not best for body in other if isinstance(body, Card)
        ]

    def _wrapped(self, entity: Entity, depth: int) -> list[Body]:
        if not signed.is_signed(content := entity.content()):
            return self._encrypted(entity, depth)
        inner = signed.content_of(content)
        if inner and (unwrapped := Entity(inner, self._task)).headers.kind("content-type"):
            self._mail.fields.append(model.SIGNED)
            return self._bodies(unwrapped, depth + 1)
        # A signed file has its own name before the ending.
        self._add(File(model.file_name(entity.name.removesuffix(".p7m")), inner or content))
        return []

    def _encrypted(self, entity: Entity, depth: int) -> list[Body]:
        if not depth or (depth == 1 and model.SIGNED in self._mail.fields):
            raise model.encrypted()
        self._add(File(model.file_name(entity.name), entity.content(), problem=model.encrypted()))
        return []

    def _took_winmail(self, content: bytes) -> bool:
        from recast_engines.families.mail.outlook import tnef

        if not (inner := tnef.read(content, self._task)):
            return False
        self._mail.files += inner.files
        self._outlook_bodies += inner.bodies
        return True

    def _invitations(self, entity: Entity, content: bytes) -> list[Card]:
        return invitations.cards(self._decoded(entity, invitations.unfolded(content)))

    def _is_new(self, card: Card) -> bool:
        """An invitation often comes twice, as a body and as a file."""
        is_new = repr(card) not in self._cards
        self._cards.add(repr(card))
        return is_new

    def _text(self, entity: Entity, content: bytes) -> Text:
        def attach(found: re.Match[bytes]) -> bytes:
            name = model.file_name(self._decoded(entity, found[1]))
            self._add(File(name, transfer.from_uuencode(found[2])))
            return b""

        text = self._decoded(entity, transfer.UUENCODED.sub(attach, content))
        return Text(
            text, entity.parameter("format").lower() == "flowed", entity.parameter("delsp").lower() == "yes"
        )

    def _decoded(self, entity: Entity, content: bytes) -> str:
        return charsets.decode(content, self._task, entity.parameter("charset"))

    def _attach(self, entity: Entity, content: bytes) -> None:
        name = model.file_name(entity.name or unquote(re.split("[?#]", entity.location)[0]), entity.type)
        if entity.type in MAILS and not entity.name.lower().endswith((".eml", ".msg")):
            name = model.mail_name(entity.name or Headers(content, self._task).text("subject"), "eml")
        elif name.lower().endswith((".txt", ".csv", ".htm", ".html")) and entity.parameter("charset"):
            decode = charsets.decode_html if name.lower().endswith((".htm", ".html")) else charsets.decode
            # Or its label would be lost.
            content = decode(content, self._task, entity.parameter("charset")).encode(errors="replace")
        self._add(File(name, content, entity.id, entity.location))

    def _add(self, file: File) -> None:
        self._mail.files.append(file)
        if self._task.format != "mhtml":  # whose files are the page's own
            self._task.check_limit("contained_files", len(self._mail.files))


def _shows_something(markup: str) -> bool:
    at = 0
    while unseen := UNSEEN.match(markup, at):
        at = unseen.end()
    return at < len(markup)


def _merit(bodies: list[Body]) -> int:
    """HTML is better than text, and an empty one is worth nothing."""
    if any(isinstance(body, Html) and _shows_something(body.markup) for body in bodies):
        return 2
    return any(isinstance(body, Text) and body.text.strip() for body in bodies)
