"""What the fields of a form show."""

from recast_engines.shared.hidden.html import Element
from recast_engines.shared.structure.plain import BOXES

TAGS = ("input", "select", "textarea", "progress", "meter")
WITHOUT_TEXT = ("password", "hidden", "file", "range", "color")


def shown(field: Element) -> str:
    """A placeholder is left out, since it would pass for a value."""
    match field.tag, field.get("type", "").strip().lower():
        case "textarea", _:
            return str(field.text or "")
        case "select", _:
            options = list(field.iter("option"))
            chosen = [option for option in options if option.get("selected") is not None]
            if field.get("multiple") is None:
                chosen = chosen[-1:] or [each for each in options if each.get("disabled") is None][:1]
            return ", ".join(
                each.get("label") or " ".join("".join(each.itertext()).split()) for each in chosen
            )
        case "progress" | "meter", _:
            return f"{field.get('value')}/{field.get('max', '1')}" if field.get("value") else ""
        case _, "checkbox":
            return BOXES[field.get("checked") is not None].strip()
        case _, "radio":
            return "○" if field.get("checked") is None else "◉"
        case _, "image":
            return str(field.get("alt", ""))
        case _, "submit" | "reset" as kind:
            return str(field.get("value", kind.title()))
        case _, kind:
            return "" if kind in WITHOUT_TEXT else str(field.get("value", ""))
