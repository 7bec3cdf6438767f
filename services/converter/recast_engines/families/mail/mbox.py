"""A file of many mails, each after a line that begins with "From "."""

import re

from recast_engines.detection import mail as detection
from recast_engines.families.mail import model
from recast_engines.families.mail.headers import Headers
from recast_engines.task import Task

ESCAPED = re.compile(rb"\n>(?=>*From )")


def unpack(task: Task) -> None:
    data = detection.without_preamble(task.source.read_bytes())
    task.expect_parts(1 + sum(1 for _ in detection.NEXT_MAIL.finditer(data)), len(data))
    for mail in detection.NEXT_MAIL.split(data):
        name = model.mail_name(Headers(mail, task).text("subject"), "eml")
        task.new_part(name).write_bytes(ESCAPED.sub(b"\n", mail))
