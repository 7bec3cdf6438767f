"""Markdown within a line. Text stays text, with no more backslashes than that takes."""

import re
from collections.abc import Sequence
from itertools import groupby
from urllib.parse import quote

from recast_engines.shared.structure.blocks import (
    BOLD,
    CODE,
    FORMULA,
    ITALIC,
    LOWERED,
    NOTE,
    PICTURE,
    RAISED,
    STRUCK,
    Span,
    Text,
)

# From the outermost: the style, its marks, and the tag for where marks would not be read as such.
STYLES = (BOLD, "**", "b"), (ITALIC, "*", "i"), (STRUCK, "~~", "s"), (RAISED, "", "sup"), (LOWERED, "", "sub")
MARKED = sum(style for style, _, _ in STYLES)
ATOMS = CODE | FORMULA | NOTE | PICTURE

MAY_BE_MARKUP = re.compile(r"[\\`*_\[\]<&~$]")
NOT_PLAIN = re.compile(r"[\\`*_\[\]<&~$|]")
MARKUP = re.compile(
    r"""[`*~] | \\(?![^\W_]|\ +\S) | (?<![^\W_])_ | _(?![^\W_])
    | \[(?=[\^!]|[\ xX]\]|$) | \](?=[(:\[]|$) | <(?=[^\s\d=]|\S{1,64}@|$) | &(?=\#?\w*(;|$))""",
    re.VERBOSE,
)
# Two dollars make a formula, unless they look like prices.
CLOSING_DOLLAR = re.compile(r"(?<=\S)\$(?!\d)|(?<=\$)\$")
LINE_START = re.compile(r"(?=>|[-+](\s|$)|#+(\s|$)|[-=:|\s]+$)|[0-9]{1,9}(?=[.)](\s|$))")
LINE_BREAK = re.compile(r"[\n\r\f\v\x1c-\x1e\x85\u2028\u2029]")
CONTROL = re.compile(r"[\0-\x1f]")
ENDS_ADDRESS = re.compile(r"[\s<>()\\`|$]")
SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):", re.IGNORECASE)
SAFE_SCHEMES = ("http", "https", "mailto", "tel", "ftp", "ftps", "sftp", "sms")


def is_plain(text: str) -> bool:
    """Whether it can stand in a cell as it is."""
    return text.isprintable() and not NOT_PLAIN.search(text) and text == text.strip()


def lines(text: Text) -> list[str]:
    """Of a paragraph. None of them can begin a block."""
    parts = []
    for line in _parts(text, 0):
        start = LINE_START.match(line)
        parts.append(f"{start[0]}\\{line[start.end() :]}" if start else line)
    return [f"{line}  " for line in parts[:-1]] + parts[-1:]


def one_line(text: Text, between: str, *, without: int = 0) -> str:
    return between.join(_parts(text, without))


def spans(text: Text) -> Sequence[Span]:
    return [Span(text)] if isinstance(text, str) else text


def note(label: str) -> str:
    return f"[^{re.sub(r'[^A-Za-z0-9_-]', lambda found: f'x{ord(found[0]):x}', label)}]"


def backticks(text: str, least: int = 1) -> str:
    runs = re.findall("`+", text) if "`" in text else ()
    return "`" * max(least, max(map(len, runs), default=0) + 1)


def safe_address(address: str) -> str:
    """Empty for one that would run a script, hold a whole file or name a file on someone's machine."""
    address = CONTROL.sub("", address.strip())
    scheme = SCHEME.match(address)
    return address if not scheme or scheme[1].lower() in SAFE_SCHEMES else ""


def _parts(text: Text, without: int) -> list[str]:
    if isinstance(text, str):
        whole = _escaped(text, _closes_a_formula(text))
    else:
        shown = "".join([span.text for span in text])
        dollars = "$" in shown and (_closes_a_formula(shown) or _risky_dollars(text))
        whole = _links([span for span in text if span.text or span.style & PICTURE], without, dollars)
    if whole.isprintable():
        return [whole] if (whole := whole.strip()) else []
    return [line for part in LINE_BREAK.split(whole) if (line := part.strip())]


def _closes_a_formula(text: str) -> bool:
    return "$" in text and bool(CLOSING_DOLLAR.search(text, text.index("$") + 1))


def _risky_dollars(text: Sequence[Span]) -> bool:
    """Marks before a dollar could make it look like a formula's end."""
    marked = any(span.style or span.link for span in text)
    return marked and any(span.style & FORMULA or re.search(r"\$(?!\d)", span.text) for span in text)


def _escaped(text: str, dollars: bool, *, linked: bool = False) -> str:
    if not MAY_BE_MARKUP.search(text):
        return text
    text = MARKUP.sub(r"\\\g<0>", text)
    if linked:
        text = re.sub(r"(\\.)|([\[\]])", lambda found: found[1] or f"\\{found[2]}", text)
    return text.replace("$", r"\$") if dollars else text


def _links(text: Sequence[Span], without: int, dollars: bool) -> str:
    made = ""
    for link, group in groupby(text, _link_of):
        inner = _styled(list(group), ~without, dollars, bool(link))
        if link and inner.strip():
            before, inner, after = _trimmed(inner)
            inner = f"{before}[{LINE_BREAK.sub(' ', inner)}]({_address(link)}){after}"
        made = _joined(made, inner)
    return made


def _link_of(span: Span) -> str:
    return (span.link and not span.style & NOTE and safe_address(span.link)) or ""


def _styled(text: Sequence[Span], wanted: int, dollars: bool, linked: bool) -> str:
    """`wanted` has the styles that are still to be marked."""
    present = 0
    for span in text:
        present |= span.style
    if not present & wanted & MARKED:
        if present & ATOMS:
            return _atoms(text, dollars, linked)
        return _escaped("".join([span.text for span in text]), dollars, linked=linked)
    style, marks, tag = next(each for each in STYLES if each[0] & present & wanted)
    rest = wanted & ~style
    parts = [
        (on, _styled(list(group), rest, dollars, linked))
        for on, group in groupby(text, lambda span: bool(span.style & style and not span.style & NOTE))
    ]
    made = ""
    for (on, part), (_, following) in zip(parts, [*parts[1:], (False, "")], strict=True):
        before, inner, after = _trimmed(part)
        if on and inner:
            left, right = (made + before)[-1:], (after + following)[:1]
            if marks and _holds(left, inner[0]) and _holds(right, inner[-1]):
                part = f"{before}{marks}{inner}{marks}{after}"
            else:
                part = f"{before}<{tag}>{inner}</{tag}>{after}"
        made = _joined(made, part)
    return made


def _holds(outside: str, inside: str) -> bool:
    """Whether a mark between these two characters is sure to open or close."""
    return (
        not outside
        or outside.isspace()
        or outside in ".,:;!?()[\"'"
        or (inside.isalnum() and outside.isalnum())
    )


def _atoms(text: Sequence[Span], dollars: bool, linked: bool) -> str:
    made = ""
    for kind, group in groupby(text, lambda span: span.style & ATOMS):
        if kind & NOTE:
            part = "".join(note(span.text) for span in group)
        elif kind & PICTURE:
            part = "".join(_picture(span, dollars) for span in group)
        else:
            part = "".join([span.text for span in group])
            if kind & FORMULA:
                part = _formula(" ".join(part.split()))
            elif kind & CODE:
                part = "\n".join(map(_code, LINE_BREAK.split(part)))
            else:
                part = _escaped(part, dollars, linked=linked)
        made = _joined(made, part)
    return made


def _joined(made: str, part: str) -> str:
    """What ends one part may not change the meaning of the next."""
    if not made or part[:1] not in "[(:`":
        return made + part
    if part.startswith("[") and made.endswith("!"):
        return f"{made[:-1]}\\!{part}"
    if part.startswith(("(", ":", "[")) and made.endswith("]") and not part.startswith("[^"):
        return f"{made}\\{part}" if part[0] == "(" or (part[0] == ":" and made[0] == "[") else made + part
    if made[-1:] == part[:1] == "`":
        return f"{made}<!-- -->{part}"
    return made + part


def _code(line: str) -> str:
    before, inner, after = _trimmed(line)
    fence, space = backticks(inner), " " * ("`" in inner)
    return f"{before}{fence}{space}{inner}{space}{fence}{after}" if inner else line


def _formula(tex: str) -> str:
    """A reader that knows no formulas must not find a tag or a link in it. TeX ignores the spaces."""
    tex = re.sub(r"(?<=<)(?=\S)|(?<=\])(?=\()", " ", tex.replace("`", "'"))
    return tex and "${}$".format(re.sub(r"(?<!\\)\$", r"\\$", tex))


def _picture(span: Span, dollars: bool) -> str:
    described, source = _escaped(" ".join(span.text.split()), dollars, linked=True), safe_address(span.source)
    return f"![{described}]({_address(source)})" if described or source else ""


def _address(address: str) -> str:
    address = ENDS_ADDRESS.sub(lambda found: quote(found[0]), address)
    return re.sub(r"&(?=#?\w+;)", "&amp;", address) if "&" in address else address


def _trimmed(text: str) -> tuple[str, str, str]:
    inner = text.strip()
    start = text.find(inner) if inner else len(text)
    return text[:start], inner, text[start + len(inner) :]
