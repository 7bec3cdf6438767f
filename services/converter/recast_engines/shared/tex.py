"""TeX to MathML, which a browser draws with no script."""

import re

from math_core import LatexError, LatexToMathML

# The library recurses, and a formula nested thousands deep would overflow its stack.
MOST_CHARACTERS, MOST_EXPANSIONS = 8_000, 500

# What GitHub's MathJax knows and the library does not, in terms that it does.
MACROS = {
    "mbox": r"\text{#1}",
    "hbox": r"\text{#1}",
    "substack": r"\begin{subarray}{c}#1\end{subarray}",
    "LaTeX": r"\text{LaTeX}",
    "TeX": r"\text{TeX}",
}
RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\(begin|end)\{split\}", r"\\\1{aligned}"),
        (r"\\(begin|end)\{smallmatrix\}", r"\\\1{matrix}"),
        (r"\\(begin|end)\{eqnarray\*?\}", r"\\\1{align*}"),
        (r"\\(begin|end)\{(equation|align|gather|multline)\}", r"\\\1{\2*}"),  # only \tag gives a number
        (r"\\(?:re)?newcommand\*?\s*\{?(\\[A-Za-z]+)\}?\s*(?=\{)", r"\\def\1"),  # it may replace a built-in
        (r"\\DeclareMathOperator(\*?)\{(\\[A-Za-z]+)\}(\{[^{}]*\})", r"\\def\2{\\operatorname\1\3}"),
        (r"(\\(?:text)?color)\{#([0-9A-Fa-f]{6})\}", r"\1[HTML]{\2}"),
        (r"\\(?:tiny|small|normalsize|large|Large|LARGE|huge|Huge)(?![A-Za-z])", ""),
        (r"(?<=\d)%", r"\\%"),  # a percentage, which as a comment would take the rest of the line with it
    )
]
TEXT = re.compile(r"(\\(?:text(?:rm|tt|bf|it|sf)?|[mh]box))\{([^{}]*)\}")
ENVIRONMENT_OR_BREAK = re.compile(r"\\begin\b|\\end\b|\\substack\{[^{}]*\}|\\\\|\\newline\b")
# Chromium draws the arrow of \vec, which has no width, beside its letter.
COMBINING_ARROW = re.compile("<mo[^>]*>\u20d7</mo>")
ARROW = '<mo stretchy="false" style="font-size: 60%">\u2192</mo>'
NUMBERABLE = re.compile(r"\\begin\{(equation|align|alignat|gather|multline)\*?\}")


class Formulas:
    """Those of one document, which share the commands that any of them defines."""

    def __init__(self) -> None:
        self._converter = LatexToMathML(
            macros=MACROS, global_group=True, allow_unreliable_rendering=True, max_expansions=MOST_EXPANSIONS
        )

    def mathml(self, tex: str, *, display: bool) -> str | None:
        """None if it cannot be drawn."""
        if len(tex) > MOST_CHARACTERS:
            return None
        for pattern, replacement in RESPELLINGS:
            tex = pattern.sub(replacement, tex)
        tex = TEXT.sub(_plain_text, tex)
        if "\\tag" in tex and not NUMBERABLE.search(tex):
            tex = f"\\begin{{gather*}}{tex}\n\\end{{gather*}}"
        elif _has_loose_break(tex):
            tex = f"\\begin{{gathered}}{tex}\n\\end{{gathered}}"
        try:
            drawn = self._converter.convert_with_global_state(tex, displaystyle=display)
        except LatexError:
            return None
        return COMBINING_ARROW.sub(ARROW, drawn)


def _plain_text(text: re.Match[str]) -> str:
    """MathJax takes `_`, `&` and `#` in text as they are, and `$` as the way back to math."""
    pieces = re.split(r"(?<!\\)\$", text[2])
    if len(pieces) % 2 == 0:
        return text[0]
    pieces[::2] = (text[1] + "{" + re.sub(r"(?<!\\)([_&#%])", r"\\\1", words) + "}" for words in pieces[::2])
    return pieces[0] if len(pieces) == 1 else "{" + " ".join(pieces) + "}"


def _has_loose_break(tex: str) -> bool:
    """The library ignores a line break outside an environment, which would run two equations together."""
    depth = 0
    for found in ENVIRONMENT_OR_BREAK.findall(tex):
        depth += (found == "\\begin") - (found == "\\end")
        if depth == 0 and found in ("\\\\", "\\newline"):
            return True
    return False
