"""What every format of text document treats in the same way."""

from typing import Protocol

from recast import formats
from recast_engines.shared.hidden import rule
from recast_engines.shared.hidden.rule import Hidden
from recast_engines.task import Target, Task


def comment(author: str, text: str) -> str:
    """It is printed at the place that it is about."""
    return f" [Comment{f' by {author}' if author else ''}: {text}]"


def warn_of_lost_shape(task: Task) -> None:
    task.warn("content_dropped", "A hidden shape was left out, because it could not stay hidden.")


def shapes_must_go(targets: list[Target], task: Task) -> bool:
    """For the hidden shapes of a doc or an RTF file, which LibreOffice would draw like any other."""
    kept = bool(targets[0].options.hidden)
    for target in targets:
        rule.found(Hidden.OBJECTS, target, kept=kept)
        if target.format in formats.EDITABLE and not target.interim:
            warn_of_lost_shape(task)
    return not kept


class Story(Protocol):
    """A part of a document whose text is printed, such as its body or a header."""

    def keep_hidden(self, task: Task) -> None: ...
    def show(self) -> None: ...
    def leave_out(self) -> None: ...


def treat(story: Story, target: Target, task: Task) -> None:
    """Do with what the story hides as the rule wants for this target."""
    if target.format in formats.EDITABLE:
        story.keep_hidden(task)
    elif rule.keeps(Hidden.TEXT, target):
        story.show()
    else:
        story.leave_out()
