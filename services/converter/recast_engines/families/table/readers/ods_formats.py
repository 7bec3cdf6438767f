"""The number styles of an ods, as format codes. Each cell also saves its text, which is mostly enough."""

from xml.etree.ElementTree import Element

from recast_engines.shared.number_formats import SHORT_DATE

NUMBER, STYLE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("datastyle", "style"))
LETTERS = {"day": "d", "month": "m", "year": "yy", "hours": "h", "minutes": "m", "seconds": "s"}
MOST_DIGITS = 30


class Formats:
    def __init__(self) -> None:
        self._cell_styles: dict[str, Element] = {}
        self._number_styles: dict[str, Element] = {}

    def learn(self, element: Element) -> None:
        if element.tag == f"{STYLE}style" and element.get(f"{STYLE}family") == "table-cell":
            self._cell_styles[element.get(f"{STYLE}name", "")] = element
        elif element.tag.startswith(NUMBER) and element.tag.endswith("-style"):
            self._number_styles[element.get(f"{STYLE}name", "")] = element

    def code(self, cell_style: str) -> str | None:
        """None for a style that has a language of its own, and so leaves nothing to its reader."""
        for _ in self._cell_styles:  # which bounds a ring of parents
            if (style := self._cell_styles.get(cell_style)) is None:
                break
            if (own := self._number_styles.get(style.get(f"{STYLE}data-style-name", ""))) is not None:
                return None if own.get(f"{NUMBER}language") else self._with_conditions(own)
            cell_style = style.get(f"{STYLE}parent-style-name", "")
        return ""

    def _with_conditions(self, style: Element) -> str:
        sections = []
        for each in style.iterfind(f"{STYLE}map"):
            if (other := self._number_styles.get(each.get(f"{STYLE}apply-style-name", ""))) is not None:
                condition = each.get(f"{STYLE}condition", "").removeprefix("value()").replace("!=", "<>")
                sections.append(f"[{condition}]{_section(other)}")
        return ";".join([*sections, _section(style)])


def _section(style: Element) -> str:
    parts = {part.tag.removeprefix(NUMBER) for part in style}
    automatic = (
        style.get(f"{NUMBER}automatic-order") == "true" or style.get(f"{NUMBER}format-source") == "language"
    )
    textual = "day-of-week" in parts or any(part.get(f"{NUMBER}textual") == "true" for part in style)
    if automatic and not textual and {"day", "month", "year"} <= parts and "seconds" not in parts:
        return f"[$-{SHORT_DATE}{'-time' if 'hours' in parts else ''}]d"
    pieces = [_piece(part, percentage=style.tag == f"{NUMBER}percentage-style") for part in style]
    if style.get(f"{NUMBER}truncate-on-overflow") == "false" and pieces:
        first = next((at for at, piece in enumerate(pieces) if piece.isalpha()), 0)
        pieces[first] = f"[{pieces[first]}]"
    return "".join(pieces)


def _piece(part: Element, *, percentage: bool) -> str:
    own = {name.rpartition("}")[2]: value for name, value in part.items()}

    def run(placeholder: str, name: str, usual: int = 0) -> str:
        return placeholder * min(int(own.get(name, usual)), MOST_DIGITS)

    long, decimals = own.get("style") == "long", run("0", "decimal-places")
    match kind := part.tag.removeprefix(NUMBER):
        case "text" | "currency-symbol":
            return "".join(each if percentage and each == "%" else f"\\{each}" for each in part.text or "")
        case "number" if "decimal-places" not in own and "grouping" not in own:
            return "General"
        case "number" | "scientific-number":
            whole = ("#,###" if own.get("grouping") == "true" else "") + (
                run("0", "min-integer-digits") or "#"
            )
            decimals = run("0", "min-decimal-places", len(decimals)).ljust(len(decimals), "#")
            scale = "," * (len(own.get("display-factor", "1")) // 3)
            exponent = "E+" + run("0", "min-exponent-digits", 2) if kind != "number" else ""
            return whole + (decimals and f".{decimals}") + scale + exponent
        case "fraction":
            below = own.get("denominator-value") or "?" * len(own.get("max-denominator-value", "9"))
            return f"{'# ' if 'min-integer-digits' in own else ''}?/{below}"
        case "month" if own.get("textual") == "true":
            return "mmmm" if long else "mmm"
        case "day-of-week":
            return "dddd" if long else "ddd"
        case _ if kind in LETTERS:
            return LETTERS[kind] * (1 + long) + (decimals and f".{decimals}")
    return {"am-pm": "AM/PM", "text-content": "@"}.get(kind, "")
