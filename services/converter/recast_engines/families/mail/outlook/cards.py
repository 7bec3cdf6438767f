"""The key facts of Outlook's items that are no mail."""

import struct
from datetime import timedelta

from recast_engines.families.mail.model import Card, Fields
from recast_engines.families.mail.outlook.properties import Properties
from recast_engines.task import Task

# All that these have to show is in their headers and their body.
LIKE_MAIL = ("ipm.note", "ipm.post", "ipm.stickynote", "ipm.document", "ipm.microsoft mail", "report.")
START, END, ALL_DAY = (0x820D, 0x0060), (0x820E, 0x0061), 0x8215
APPOINTMENT = {"Location": 0x8208, "Repeats": 0x8232, "Time zone": 0x8234, "Attendees": 0x8238}
CONTACT = {
    **{"Name": 0x3001, "Job title": 0x3A17, "Department": 0x3A18, "Company": 0x3A16, "E-mail": 0x8083},
    **{"E-mail 2": 0x8093, "E-mail 3": 0x80A3, "Work phone": 0x3A08, "Home phone": 0x3A09, "Mobile": 0x3A1C},
    **{"Fax": 0x3A24, "Work": 0x801B, "Home": 0x801A, "Other": 0x801C, "Web page": 0x3A51},
}
BIRTHDAY = 0x3A42
TASK_STATUS, TASK_DONE, TASK_START, TASK_DUE, TASK_OWNER = 0x8101, 0x8102, 0x8104, 0x8105, 0x811F
STATUSES = dict(enumerate(["Not started", "In progress", "Complete", "Waiting", "Deferred"]))


def of(item: Properties, kind: str, task: Task) -> list[Card]:
    """`kind` is the item's message class."""
    lower = kind.lower()
    if lower.startswith(("ipm.appointment", "ipm.schedule.meeting")):
        return [Card(_appointment(item))]
    if lower.startswith("ipm.contact"):
        return [Card([*_texts(item, CONTACT), ("Birthday", _day(item, BIRTHDAY))])]
    if lower == "ipm.task" or lower.startswith("ipm.task."):
        return [Card(_task(item))]
    if lower not in ("", "ipm") and not lower.startswith(LIKE_MAIL):
        message = (
            f"The item is an Outlook form ({kind[:60]}), of which only the headers and the body are shown."
        )
        task.warn("content_dropped", message)
    return []


def _appointment(item: Properties) -> Fields:
    if item.binary(ALL_DAY)[:1] == b"\1":
        start, end = _day(item, *START), _day(item, *END, later=-1)
    else:
        start, end = (f"{at:%Y-%m-%d %H:%M} UTC" if (at := item.time(*ids)) else "" for ids in (START, END))
    return [("Start", start), ("End", end), *_texts(item, APPOINTMENT)]


def _task(item: Properties) -> Fields:
    [done] = struct.unpack("<d", item.binary(TASK_DONE)[:8].ljust(8, b"\0"))
    return [
        ("Status", STATUSES.get(item.number(TASK_STATUS), "")),
        ("Done", f"{done:.0%}"),
        ("Start", _day(item, TASK_START)),
        ("Due", _day(item, TASK_DUE)),
        ("Owner", item.text(TASK_OWNER)),
    ]


def _texts(item: Properties, ids: dict[str, int]) -> Fields:
    return [(label, item.text(id)) for label, id in ids.items()]


def _day(item: Properties, *ids: int, later: int = 0) -> str:
    """A day is stored as its owner's midnight, which is the nearest one."""
    moment = item.time(*ids)
    return f"{moment + timedelta(days=later, hours=12):%Y-%m-%d}" if moment else ""
