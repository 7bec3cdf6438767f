"""What a form does to its fields by name, or to all of them, must not reach those of another part."""

from pikepdf import Array, Dictionary, Name, String

from recast_engines.families.bundle.merging.part import Part, actions_of
from recast_engines.shared.pdf_objects import Node, at, lineage, members, remove

ALL_BUT = 1  # the flag that makes an action's list one of exceptions


def confine(part: Part, fields: list[Node]) -> None:
    """Each action that clears, sends or hides fields comes to refer to the fields themselves."""
    for action in actions_of([*part.annotations, *part.pages, *fields]) if fields else ():
        if action.get("/S") in (Name.ResetForm, Name.SubmitForm):
            flags = flags if isinstance(flags := action.get("/Flags"), int) else 0
            listed = {_full_name(each) for each in members(action.get("/Fields"))}
            wanted = "/Fields" in action and not flags & ALL_BUT
            ends = (field for field in fields if "/T" in field and not _has_named_kids(field))
            action.Fields = Array(field for field in ends if _is_among(field, listed) == wanted)
            action.Flags = flags & ~ALL_BUT
        elif action.get("/S") == Name.Hide:
            targets = members(action.get("/T"))
            names = {str(each) for each in targets if isinstance(each, String)}
            named = (field for field in fields if "/Rect" in field and _is_among(field, names))
            action.T = Array([*(each for each in targets if isinstance(each, Dictionary)), *named])


def stop_calculating(part: Part, fields: list[Node]) -> None:
    """A script names the fields that it reads, so after a renaming it would read another part's."""
    if calculated := [field for field in fields if at(field, "/AA", "/C") is not None]:
        for field in calculated:
            remove(field.AA, "/C")
        remove(part.root.get("/AcroForm"), "/CO")
        message = "The form's fields were renamed, so they keep their values but no longer calculate."
        part.task.warn("content_dropped", message)


def _full_name(field: Node) -> str:
    if isinstance(field, String):
        return str(field)
    return ".".join(reversed([str(each.T) for each in lineage(field) if "/T" in each]))


def _is_among(field: Node, names: set[str]) -> bool:
    """A name stands for the fields below it too."""
    return any(_full_name(each) in names for each in lineage(field))


def _has_named_kids(field: Node) -> bool:
    return any(at(kid, "/T") is not None for kid in members(field.get("/Kids")))
