"""An equation of Word's or PowerPoint's (OMML) as TeX."""

import re
import unicodedata

from recast_engines.shared.trees import Node

SPECIAL = str.maketrans(
    {"\\": r"\backslash ", "^": r"\hat{}", "~": r"\sim ", "\u2061": "", "\u200b": "", "\u2212": "-"}
    | {character: f"\\{character}" for character in "{}#$%&_"}
)
SPECIAL_IN_TEXT = re.compile(r"[{}#$%&_]")
FUNCTIONS = {
    *("sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "coth", "arcsin", "arccos", "arctan"),
    *("log", "ln", "lg", "exp", "lim", "min", "max", "sup", "inf", "det", "dim", "gcd", "arg"),
}
OPERATORS = {
    **{"∑": "sum", "∏": "prod", "∐": "coprod", "∫": "int", "∬": "iint", "∭": "iiint", "∮": "oint"},
    **{"\u22c3": "bigcup", "⋂": "bigcap", "\u22c1": "bigvee", "⋀": "bigwedge", "⨁": "bigoplus"},
}
ACCENTS = {
    **{"\u0300": "grave", "\u0301": "acute", "\u0302": "hat", "\u0303": "tilde", "\u0304": "bar"},
    **{"\u0305": "overline", "\u0306": "breve", "\u0307": "dot", "\u0308": "ddot", "\u030c": "check"},
    **{"\u20d6": "overleftarrow", "\u20d7": "vec", "\u20db": "dddot", "⏞": "overbrace", "⏟": "underbrace"},
}
BRACKETS = {
    **{"": ".", "{": r"\{", "}": r"\}", "‖": r"\|", "⌊": r"\lfloor ", "⌋": r"\rfloor ", "⌈": r"\lceil "},
    **{"⌉": r"\rceil ", **dict.fromkeys("⟨\u2329〈", r"\langle "), **dict.fromkeys("⟩\u232a〉", r"\rangle ")},
    **{character: character for character in "()[]|"},
}
ALPHABETS = {"double-struck": "mathbb", "script": "mathcal", "fraktur": "mathfrak"}
# Each <name> stands for the part of that name.
SPELLING = {
    "sSup": "<base>^{<sup>}",
    "sSub": "<base>_{<sub>}",
    "sSubSup": "<base>_{<sub>}^{<sup>}",
    "sPre": "{}_{<sub>}^{<sup>}<e>",
    "limLow": r"\underset{<lim>}{<e>}",
    "limUpp": r"\overset{<lim>}{<e>}",
    "func": "<fName>{<e>}",
    "borderBox": r"\boxed{<e>}",
}
FRACTIONS = {
    "lin": "{<num>}/{<den>}",
    "skw": "{<num>}/{<den>}",
    "noBar": r"\genfrac{}{}{0pt}{}{<num>}{<den>}",
}
OFF = ("0", "false", "off")


def tex(node: Node) -> str:
    """Of an `oMath`, an `oMathPara` or any part of one."""
    match name := str(node.tag).rpartition("}")[2]:
        case "r":
            return _run(node)
        case "f":
            return _filled(FRACTIONS.get(_setting(node, "type"), r"\frac{<num>}{<den>}"), node)
        case "rad":
            degree = "" if _is_on(node, "degHide") else _part(node, "deg")
            return rf"\sqrt{degree and f'[{degree}]'}{{{_part(node, 'e')}}}"
        case "nary":
            sign = _setting(node, "chr", "∫")
            limits = ((mark, _part(node, limit)) for mark, limit in (("_", "sub"), ("^", "sup")))
            sign = f"\\{OPERATORS[sign]}" if sign in OPERATORS else sign.translate(SPECIAL)
            return f"{sign}{''.join(f'{mark}{{{text}}}' for mark, text in limits if text)} {_part(node, 'e')}"
        case "d":
            inner = _setting(node, "sepChr", "|").translate(SPECIAL).join(_each(node, "e"))
            left, right = _setting(node, "begChr", "("), _setting(node, "endChr", ")")
            if left in BRACKETS and right in BRACKETS:
                return rf"\left{BRACKETS[left]}{inner}\right{BRACKETS[right]}"
            return left.translate(SPECIAL) + inner + right.translate(SPECIAL)
        case "acc" | "groupChr":
            sign = _setting(node, "chr", "\u0302" if name == "acc" else "⏟")
            side = "over" if name == "acc" or _setting(node, "pos") == "top" else "under"
            command = ACCENTS.get(sign) or f"{side}set{{{sign.translate(SPECIAL)}}}"
            return f"\\{command}{{{_part(node, 'e')}}}"
        case "bar":
            return f"\\{'over' if _setting(node, 'pos') == 'top' else 'under'}line{{{_part(node, 'e')}}}"
        case "m":
            return _lines("matrix", [" & ".join(_each(row, "e")) for row in node.iterfind("{*}mr")])
        case "eqArr":  # a typed ampersand marks where the lines align
            return _lines("aligned", [line.replace(r"\&", "&") for line in _each(node, "e")])
        case "oMathPara" if len(lines := _each(node, "oMath")) > 1:
            return _lines("gathered", lines)
        case "phant" if _setting(node, "show") in OFF:
            return ""
        case _ if name in SPELLING:
            return _filled(SPELLING[name], node)
    return "" if name.endswith("Pr") else "".join(map(tex, node))


def _run(run: Node) -> str:
    text = "".join(each.text or "" for each in run.iter("{*}t"))
    # PowerPoint types italic letters as characters of their own.
    text = re.sub("[\U0001d434-\U0001d467\U0001d6e2-\U0001d71b\u210e]", _plain_letter, text)
    if _is_on(run, "nor") and text and not set(text) & set("\\^~"):
        return r"\text{" + SPECIAL_IN_TEXT.sub(r"\\\g<0>", text) + "}"
    if text.strip("\u2061 ") in FUNCTIONS:
        return "\\" + text.strip("\u2061 ") + " "
    style, spelt = _setting(run, "sty"), text.translate(SPECIAL)
    upright = "mathrm" if style == "p" and len(text) > 1 else "mathbf" if style == "b" else ""
    alphabet = ALPHABETS.get(_setting(run, "scr"), upright)
    return f"\\{alphabet}{{{spelt}}}" if alphabet and text.isalpha() else spelt


def _plain_letter(found: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", found[0])


def _filled(spelling: str, node: Node) -> str:
    def part(found: re.Match[str]) -> str:
        if found[1] != "base":
            return _part(node, found[1])
        return base if len(base := _part(node, "e")) == 1 else f"{{{base}}}"

    return re.sub(r"<(\w+)>", part, spelling)


def _lines(environment: str, lines: list[str]) -> str:
    return f"\\begin{{{environment}}}" + r" \\ ".join(lines) + f"\\end{{{environment}}}"


def _each(node: Node, name: str) -> list[str]:
    return [tex(child) for child in node.iterfind(f"{{*}}{name}")]


def _part(node: Node, name: str) -> str:
    return "".join(_each(node, name))


def _setting(node: Node, name: str, default: str = "") -> str:
    for found in node.iterfind(f"*/{{*}}{name}"):
        if found.getparent().tag.endswith("Pr"):
            return str(next(iter(found.values()), "1"))
    return default


def _is_on(node: Node, name: str) -> bool:
    return _setting(node, name, "0") not in OFF
