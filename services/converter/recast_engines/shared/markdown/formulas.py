"""Finding math in Markdown by GitHub's rules, under which "$5 and $6" is text."""

import html
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from recast_engines.task import Task

INLINE = re.compile(
    r"""\$`(?P<quoted>[^`]+)`\$
      | (?<!\$) \$\$ (?P<display>(?:\\.|[^\\$`])++) \$\$ (?![$0-9])
      | (?<![A-Za-z0-9$]) \$ (?![\s).,;/"'])  # not a currency, as in "Price ($)"
        (?P<plain>(?:\\text\{[^{}]*\}|\\.|[^\\$`])++)
        (?<![\s/]) \$ (?![A-Za-z0-9{])  # nor the next price or variable
    """,
    re.VERBOSE | re.DOTALL,
)
# For the sanitiser: what draws, and nothing that links, loads or holds HTML.
TAGS = {
    *(
        "math",
        "semantics",
        "annotation",
        "mrow",
        "mi",
        "mn",
        "mo",
        "ms",
        "mtext",
        "mspace",
        "mstyle",
        "mfrac",
    ),
    *("msqrt", "mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover", "mmultiscripts"),
    *("mprescripts", "none", "mtable", "mtr", "mtd", "mpadded", "mphantom", "menclose", "merror"),
}
ATTRIBUTES = {
    *("display", "displaystyle", "scriptlevel", "mathvariant", "mathcolor", "mathsize", "linethickness"),
    *("accent", "accentunder", "form", "stretchy", "symmetric", "largeop", "movablelimits", "notation"),
    *(
        "lspace",
        "rspace",
        "minsize",
        "maxsize",
        "width",
        "height",
        "depth",
        "voffset",
        "columnspan",
        "rowspan",
    ),
}
STYLES = {
    *("justify-items", "math-shift", "math-style", "math-depth", "font-family", "font-variant-caps"),
    *(
        f"{box}-{side}"
        for box in ("margin", "padding", "border")
        for side in ("top", "right", "bottom", "left")
    ),
}


def plugin(parser: MarkdownIt) -> None:
    parser.inline.ruler.before("escape", "math", _inline)
    parser.block.ruler.before("table", "math", _block, {"alt": ["paragraph", "blockquote", "list"]})
    parser.add_render_rule("math", lambda _renderer, tokens, index, *_: tokens[index].meta["html"])


def draw(tokens: list[Token], task: Task) -> None:
    if not (found := list(_formulas(tokens))):
        return
    from recast_engines.shared.tex import Formulas

    formulas = Formulas()
    for token in found:
        drawn = formulas.mathml(token.content, display=token.info == "display")
        if drawn is None:
            typed = f"{token.markup}{token.content}{token.markup[::-1]}"
            task.warn("content_dropped", f"A formula could not be drawn, and is shown as typed: {typed[:60]}")
            drawn = f"<code>{html.escape(typed)}</code>"
            drawn = f"<pre>{drawn}</pre>" if token.block else drawn
        token.meta["html"] = drawn


def keep(tokens: list[Token], _task: Task) -> None:
    for token in _formulas(tokens):
        display = "block" if token.block else "inline"
        token.meta["html"] = f'<math display="{display}" alttext="{html.escape(token.content)}"></math>'


def _formulas(tokens: list[Token]) -> Iterator[Token]:
    for token in tokens:
        if token.type == "fence" and token.info.strip() == "math":
            token.type, token.info, token.markup = "math", "display", ""
        if token.type == "math":
            yield token
        elif token.type == "inline":
            yield from _formulas(token.children or [])


def _inline(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] != "$" or not (found := INLINE.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("math", "math", 0)
        token.info = kind = found.lastgroup or ""
        token.content, token.markup = found[kind], state.src[found.start() : found.start(kind)]
    state.pos = found.end()
    return True


def _block(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Lines between `$$` and `$$`, some of which might otherwise be taken for a list or a heading."""

    def line(number: int) -> str:
        return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()

    if not state.src.startswith("$$", state.bMarks[first] + state.tShift[first]) or state.is_code_block(
        first
    ):
        return False
    lines = [line(first)[2:]]
    while "$$" not in lines[-1]:
        number = first + len(lines)
        if number >= end or state.isEmpty(number) or state.sCount[number] < state.blkIndent:
            return False
        lines.append(line(number))
    tex, _, rest = "\n".join(lines).partition("$$")
    if rest or not tex.strip():
        return False
    if not silent:
        state.line = first + len(lines)
        token = state.push("math", "math", 0)
        token.content, token.markup, token.info, token.map = tex, "$$", "display", [first, state.line]
    return True
