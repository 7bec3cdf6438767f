"""Markdown, as GitHub reads it, to one standalone page."""

import html
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.footnote import footnote_plugin

from recast_engines.shared import html_frame
from recast_engines.shared.markdown import emoji_codes, formulas
from recast_engines.task import Task

STYLE = Path(__file__).with_name("markdown.css").read_text()
# A second wall behind the sanitiser.
POLICY = "default-src 'none'; img-src * data: file:; style-src 'unsafe-inline'; form-action 'none'"
PRINTING_POLICY = "script-src 'none'"

# It must open with a key, or it is a rule followed by ordinary text.
FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*\n((?:#.*\n)*[\w-]+ ?[:=](?s:.*?)\n)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)"
)
TITLE = re.compile(r"""^title ?[:=][ \t]*(["']?)([^>|\s].*?)\1[ \t]*$""", re.MULTILINE | re.IGNORECASE)
CELL_END = re.compile(r"(?<!\\)\|")
RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff]")
DIRECTED = ("heading_open", "paragraph_open", "bullet_list_open", "ordered_list_open", "th_open", "td_open")
AFTER_WWW = re.compile(r"^[\w-]+(\.[\w-]+)+([/?#][^\s<]*(?<![?!.,:;*_~)'\"]))?")
DETAILS = re.compile(r"<details(?=[\s>])", re.IGNORECASE)

# What a reader would have seen, or what would have run, had the sanitiser left it.
ACTIVE = re.compile(r"<(script|style|iframe|object|embed|svg|form|video|audio|canvas)\b", re.IGNORECASE)
SAFE_STYLES = {
    *("text-align", "vertical-align", "color", "background-color", "font-weight", "font-style", "font-size"),
    *("text-decoration", "width", "height", "max-width", "float", "margin", "padding", "border"),
    *("page-break-before", "page-break-after", "break-before", "break-after"),
}

OPENING_TAG = re.compile(r"<([\w-]+)")
KNOWN_TAGS = (
    nh3.ALLOWED_TAGS
    | formulas.TAGS
    | {
        *("script", "style", "iframe", "object", "embed", "svg", "form", "video", "audio", "canvas"),
        *("input", "section", "tfoot", "font", "picture", "source", "track", "link", "meta", "main", "label"),
        *("html", "head", "body", "title", "base"),
    }
)
TOKENS_SEARCHED = 200  # for the end tag of one that is not known


def _with_scheme(_linkify: object, link: Any) -> None:
    link.url = f"http://{link.url}"


# Past `maxNesting` the parser drops text without a word, and ten levels of a list reach its default.
parser = MarkdownIt("gfm-like2", {"maxNesting": 400})
parser.use(footnote_plugin, inline=False).use(anchors_plugin, max_level=6).use(formulas.plugin)
if parser.linkify:
    parser.linkify.set({"fuzzy_link": False})  # or README.md and setup.py become web sites
    parser.linkify.add("www.", {"validate": AFTER_WWW, "normalize": _with_scheme})


def _tag_or_text(_renderer: object, tokens: list[Token], index: int, *_: object) -> str:
    """`List<String>` and `<your name>` are meant as text, and a browser would hide them."""
    content, nearby = tokens[index].content, tokens[max(0, index - TOKENS_SEARCHED) : index + TOKENS_SEARCHED]
    if (
        not (tag := OPENING_TAG.match(content))
        or tag[1].lower() in KNOWN_TAGS
        or content.rstrip().endswith("/>")
    ):
        return content
    is_closed = any(f"</{tag[1]}" in token.content for token in nearby)
    if is_closed:
        return content
    return f"<p>{html.escape(content)}</p>" if tokens[index].block else html.escape(content)


parser.add_render_rule("html_inline", _tag_or_text)
parser.add_render_rule("html_block", _tag_or_text)


def to_page(text: str, task: Task) -> str:
    """For printing, with the author's own HTML. Nobody can unfold a section on paper, so all are open."""
    title, body = _render(text, task)
    return _page(title, DETAILS.sub("<details open", body), PRINTING_POLICY)


def to_body(text: str, task: Task) -> str:
    """For reading its structure. Formulas stay TeX."""
    return DETAILS.sub("<details open", _render(text, task, formulas.keep)[1])


def to_safe_page(text: str, task: Task, picture: Callable[[str], str] = str) -> str:
    """For a reader's browser. `picture` gives the address to write for that of a picture."""
    title, body = _render(text, task)
    if ACTIVE.search(body):
        task.warn("content_dropped", "Scripts, styles or embedded objects in the Markdown were left out.")
    attributes = {tag: set(names) for tag, names in nh3.ALLOWED_ATTRIBUTES.items()}
    attributes |= {"*": {"id", "class", "style", "align", "dir", "lang", "title"}, "input": {"checked"}}
    attributes["a"] |= {"name"}
    attributes["details"] = {"open"}
    attributes |= dict.fromkeys(formulas.TAGS, formulas.ATTRIBUTES)
    clean = nh3.clean(
        body,
        tags=nh3.ALLOWED_TAGS | formulas.TAGS | {"input", "section", "tfoot"},
        attributes=attributes,
        set_tag_attribute_values={"input": {"type": "checkbox", "disabled": ""}},
        url_schemes=nh3.ALLOWED_URL_SCHEMES | {"data"},
        attribute_filter=partial(_attribute, picture),
        filter_style_properties=SAFE_STYLES | formulas.STYLES,
    )
    return _page(title, clean, POLICY)


def _attribute(picture: Callable[[str], str], tag: str, attribute: str, value: str) -> str | None:
    if (tag, attribute) == ("img", "src"):
        return picture(value)
    # Only a picture may be `data:`. Browsers skip white space and control characters in a scheme.
    is_data = re.sub(r"[\x00-\x20]", "", value).lower().startswith("data:")
    return None if is_data and attribute in ("href", "cite") else value


def _render(
    text: str, task: Task, treat_formulas: Callable[[list[Token], Task], None] = formulas.draw
) -> tuple[str, str]:
    """The title, as HTML, and the body."""
    text, title = text.replace("\r\n", "\n"), ""
    if front := FRONT_MATTER.match(text):
        text = text[front.end() :]
        title = html.escape(named[2]) if (named := TITLE.search(front[2])) else ""
    notes: dict[str, object] = {}
    tokens = parser.parse(text, notes)
    treat_formulas(tokens, task)
    emoji_codes.replace(tokens)
    if RIGHT_TO_LEFT.search(text):
        _mark_direction(tokens)
    if line := _overfull_row(tokens, text.replace("\r", "\n").split("\n")):
        message = f"A table row has more cells than its header, which were left out: {line[:60]!r}."
        task.warn("content_dropped", f"{message} Write a | inside a cell as \\|.")
    body = parser.renderer.render(tokens, parser.options, notes)
    if title and "<h1" not in body:
        body = f"<h1>{title}</h1>\n{body}"
    return title or html.escape(task.stem), body


def _overfull_row(tokens: list[Token], lines: list[str]) -> str | None:
    width = 0
    for token in tokens:
        width = 0 if token.type == "table_open" else width + (token.type == "th_open")
        if token.type == "tr_open" and token.map and width:
            line = lines[token.map[0]]
            if any(cell.strip() for cell in CELL_END.split(line.lstrip("> \t").removeprefix("|"))[width:]):
                return line
    return None


def _mark_direction(tokens: list[Token]) -> None:
    for token in tokens:
        if token.type in DIRECTED:
            token.attrSet("dir", "auto")


def _page(title: str, body: str, policy: str) -> str:
    return html_frame.HEAD.format(policy=policy, title=title, style=STYLE) + body + html_frame.END
