"""MathML as TeX."""

from recast_engines.families.text.equations import ACCENTS, ALPHABETS, FUNCTIONS, OPERATORS, SPECIAL
from recast_engines.shared.hidden.html import Element

INVISIBLE = dict.fromkeys(range(0x2061, 0x2065))
MARKS = {
    **{f"{sign}": name for sign, name in ACCENTS.items()},
    **{"^": "hat", "\u02c6": "hat", "~": "tilde", "\u02dc": "tilde", "¯": "overline", "‾": "overline"},
    **{"→": "vec", "˙": "dot", "¨": "ddot"},
}
SCRIPTS = {"msub": "_", "msup": "^", "msubsup": "_^", "munder": "_", "mover": "^", "munderover": "_^"}


def formula(math: Element) -> str:
    """The author's own TeX, if the page has it."""
    for annotation in math.iter("annotation"):
        if "tex" in annotation.get("encoding", "").lower().replace("text", "") and annotation.text:
            return str(annotation.text).strip()
    return (_tex(math) if len(math) else math.get("alttext") or _tex(math)).strip()


def _tex(node: Element) -> str:
    parts, text = [_tex(child) for child in node], " ".join((node.text or "").translate(INVISIBLE).split())
    match node.tag, parts:
        case "annotation" | "annotation-xml" | "mphantom", _:
            return ""
        case "mtext" | "ms", _:
            words = "".join(node.itertext()).replace("\xa0", " ").translate(SPECIAL)
            return rf"\text{{{words}}}" if words.strip() else r"\ "
        case "mspace", _:
            return r"\ "
        case "mfrac", [above, below]:
            command = r"\genfrac{}{}{0pt}{}" if node.get("linethickness") in ("0", "0px") else r"\frac"
            return f"{command}{{{above}}}{{{below}}}"
        case "msqrt", _:
            return rf"\sqrt{{{''.join(parts)}}}"
        case "mroot", [base, degree]:
            return rf"\sqrt[{degree}]{{{base}}}"
        case "mover", [base, _] if mark := MARKS.get((node[1].text or "").strip()):
            return f"\\{mark}{{{base}}}"
        case "munder" | "mover", [base, script] if not base.startswith("\\"):
            return f"\\{node.tag[1:]}set{{{script}}}{{{base}}}"
        case tag, [base, *scripts] if tag in SCRIPTS:
            base = base.strip() if len(base) == 1 or base[1:].strip().isalpha() else f"{{{base}}}"
            return base + "".join(
                f"{sign}{{{each}}}" for sign, each in zip(SCRIPTS[tag], scripts, strict=False)
            )
        case "mmultiscripts", [base, *scripts]:
            tags = [child.tag for child in node[1:]]
            at = tags.index("mprescripts") if "mprescripts" in tags else len(tags)
            return f"{_pairs(scripts[at + 1 :])}{base}{_pairs(scripts[:at])}"
        case "mfenced", _:
            left, between, right = node.get("open", "("), node.get("separators", ","), node.get("close", ")")
            return str(left.translate(SPECIAL) + between.strip()[:1].join(parts) + right.translate(SPECIAL))
        case "menclose", _:
            return f"\\{'cancel' if 'strike' in node.get('notation', '') else 'boxed'}{{{''.join(parts)}}}"
        case "mtable", _:
            return r"\begin{matrix}" + r" \\ ".join(parts) + r"\end{matrix}"
        case "mtr" | "mlabeledtr", _:
            return " & ".join(parts)
        case "maction", [first, *_]:
            return first
    if name := OPERATORS.get(text) or (text if text in FUNCTIONS else ""):
        return f"\\{name} "
    upright = "mathrm" if node.tag == "mi" and len(text) > 1 else ""
    if alphabet := ALPHABETS.get(node.get("mathvariant"), upright):
        return f"\\{alphabet}{{{text.translate(SPECIAL)}{''.join(parts)}}}"
    return text.translate(SPECIAL) + "".join(parts)


def _pairs(scripts: list[str]) -> str:
    return "".join(
        f"{{}}_{{{low}}}^{{{high}}}" for low, high in zip(scripts[::2], scripts[1::2], strict=False)
    )
