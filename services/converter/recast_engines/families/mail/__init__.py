"""E-mail: its attachments as the parts of a bundle, and the mail itself as a web page with its pictures.

model                  what every reader yields
eml, mime, headers     Internet mail and web archives; signed has S/MIME, and invitations has iCalendar
outlook/               msg files and winmail.dat
mbox                   a file of many mails
transfer, charsets     base64 and its kin; bytes to text, whatever their label says
page                   the headers and the bodies as one page
plain, markup, styles  a body of text, one of HTML, and that one's CSS; pictures has the files that it shows
sizes                  which of those are large enough to be attachments too
"""

from recast_engines.families.mail import eml, mbox
from recast_engines.families.mail.model import Mail
from recast_engines.families.mail.page import Page
from recast_engines.shared.hidden import rule
from recast_engines.task import MEGA, Task, corrupt

SECONDS_PER_MEGABYTE = 0.1
MEMORY_PER_MEGABYTE = 5


def unpack(task: Task) -> None:
    if task.format == "mbox":
        _expect(task)
        mbox.unpack(task)
        return
    files = Page(_read(task), task).attachments
    task.expect_parts(len(files), sum(len(file.content) for file in files))
    for file in files:
        path = task.new_part(file.name)
        if file.problem:
            task.give_up_part(file.problem)
        else:
            path.write_bytes(file.content)


def convert(task: Task) -> None:
    mail = _read(task)
    for target in task.targets:
        page = Page(mail, task, reveals=rule.keeps(rule.Hidden.TEXT, target))
        for kind, can_show in page.hidden.items():
            rule.found(kind, target, kept=None if can_show else False)
        page.write(target.new_file(), task.inputs[0].contents)


def _read(task: Task) -> Mail:
    _expect(task)
    if task.format == "msg":
        from recast_engines.families.mail.outlook import msg

        return msg.read(task)
    if task.format == "tnef":
        from recast_engines.families.mail.outlook import tnef

        if not (mail := tnef.read(task.source.read_bytes(), task)):
            raise corrupt("tnef")
        return mail
    return eml.read(task)


def _expect(task: Task) -> None:
    megabytes = task.source.stat().st_size / MEGA
    task.check_limit("unpacked_megabytes", megabytes)
    task.expect(seconds=megabytes * SECONDS_PER_MEGABYTE, megabytes=megabytes * MEMORY_PER_MEGABYTE)
