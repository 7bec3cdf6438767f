"""The events and tasks of an iCalendar file (RFC 5545), as cards."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from recast_engines.families.mail.model import Card

LINE = re.compile(r'^([\w-]+)((?:;(?:"[^"\n]*"|[^":\n])*+)?):(.*?)\r?$', re.MULTILINE)
PARAMETER = re.compile(r';([\w-]+)=(?:"([^"]*)"|([^;]*))')
MOMENT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:T(\d\d)(\d\d)\d\d(Z?))?")
TITLES = {"REQUEST": "Invitation", "CANCEL": "Cancelled", "REPLY": "Reply to", "COUNTER": "Proposal for"}
KINDS = {"VEVENT": "Event", "VTODO": "Task", "VJOURNAL": "Note"}
LABELS = {
    **{"DTSTART": "Start", "DTEND": "End", "DURATION": "Duration", "DUE": "Due", "RRULE": "Repeats"},
    **{"EXDATE": "Except", "LOCATION": "Location", "ORGANIZER": "Organiser", "ATTENDEE": "Attendees"},
    **{"STATUS": "Status", "URL": "Link", "COMMENT": "Comment", "DESCRIPTION": "Description"},
}


class Property(NamedTuple):
    name: str
    parameters: dict[str, str]
    value: str


def unfolded(content: bytes) -> bytes:
    """A fold may lie within a character."""
    return re.sub(rb"\r?\n[ \t]", b"", content)


def cards(text: str) -> list[Card]:
    found, inside, method = [], [""], ""
    values: dict[str, list[str]] = defaultdict(list)
    for name, parameters, value in LINE.findall(text):
        named = {key.upper(): quoted or bare for key, quoted, bare in PARAMETER.findall(parameters)}
        if (name := name.upper()) == "BEGIN":
            inside.append(value.strip().upper())
        elif name == "METHOD":
            method = value.strip().upper()
        elif name == "END" and len(inside) > 1:
            if kind := KINDS.get(inside.pop()):
                title = (TITLES.get(method, kind), ", ".join(values["SUMMARY"]) or "(no title)")
                found.append(
                    Card([title, *((label, ", ".join(values[key])) for key, label in LABELS.items())])
                )
                values.clear()
        elif inside[-1] in KINDS:
            values[name].append(_spelt(Property(name, named, value)))
    return found


def _spelt(property: Property) -> str:
    name, parameters, value = property
    if name in ("ORGANIZER", "ATTENDEE"):
        address = re.sub("(?i)^mailto:", "", value)
        person = f"{own} <{address}>" if (own := parameters.get("CN", address)) != address else address
        answer = parameters.get("PARTSTAT", "").lower()
        return f"{person} ({answer})" if answer in ("accepted", "declined", "tentative") else person
    if name == "RRULE":
        return MOMENT.sub(_moment, value).lower().replace("freq=", "").replace(";", ", ").replace("=", " ")
    if name == "DTEND" and len(value) == len("YYYYMMDD"):  # the day after the last
        with suppress(ValueError, OverflowError):
            return (datetime.fromisoformat(value) - timedelta(days=1)).date().isoformat()
    if name in ("DTSTART", "DTEND", "DUE", "EXDATE"):
        return MOMENT.sub(_moment, value) + (f" ({zone})" if (zone := parameters.get("TZID")) else "")
    return re.sub(r"\\(.)", lambda found: "\n" if found[1] in "nN" else found[1], value).strip()


def _moment(found: re.Match[str]) -> str:
    year, month, day, hour, minute, is_utc = found.groups()
    return f"{year}-{month}-{day}" + (f" {hour}:{minute}" if hour else "") + (" UTC" if is_utc else "")
