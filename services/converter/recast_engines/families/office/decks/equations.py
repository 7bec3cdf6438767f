"""Equations in a pptx. LibreOffice drops one that shares its shape with anything, or drops the shape."""

from lxml import etree

from recast_engines.shared.hidden.slides import Element
from recast_engines.task import Target, Task

A14 = "{http://schemas.microsoft.com/office/drawing/2010/main}"
# How each structure is written on one line, from its parts. Any other is its parts in order.
SPELLING = {
    "f": "{num}/{den}",
    "sSup": "{e}^{sup}",
    "sSub": "{e}_{sub}",
    "sSubSup": "{e}_{sub}^{sup}",
    "limLow": "{e}_{lim}",
    "limUpp": "{e}^{lim}",
    "rad": "{deg}√{e}",
    "func": "{fName} {e}",
}
SEPARATORS = {"m": "; ", "mr": ", ", "eqArr": "; ", "oMathPara": "; "}
FAINTEST = "3000"  # of 100,000. Text that is any fainter counts as hidden


def replace(root: Element, target: Target, task: Task) -> bool:
    """A page gets PowerPoint's picture of the shape, if there is one. Returns whether there were any."""
    equations = list(root.iter(f"{A14}m"))
    choices = {equation: next(equation.iterancestors("{*}Choice"), None) for equation in equations}
    for equation in equations:
        equation.getparent().replace(equation, _run(equation, _spell(equation)))
    for choice in dict.fromkeys(choices.values()):
        fallback = None if choice is None else choice.getparent().find("{*}Fallback")
        if target.format == "pdf" and fallback is not None and fallback.find(".//{*}blip") is not None:
            _keep_text(choice, fallback)
            _choose(fallback)
            continue
        task.warn("content_dropped", "An equation could not be drawn, and is written as a line of text.")
        if choice is not None:
            _choose(choice)
    return bool(equations)


def _choose(branch: Element) -> None:
    alternatives = branch.getparent()
    for each in list(branch):
        alternatives.addprevious(each)
    alternatives.getparent().remove(alternatives)


def _keep_text(choice: Element, fallback: Element) -> None:
    """Too faint to see, as over a scan, so that it can still be searched and extracted."""
    if (body := fallback.find("{*}sp/{*}txBody")) is None:
        return
    etree.strip_elements(body, "{*}p")
    for paragraph in choice.iterfind("{*}sp/{*}txBody/{*}p"):
        space = paragraph.tag.removesuffix("p")
        line = etree.SubElement(body, paragraph.tag)
        etree.SubElement(etree.SubElement(line, f"{space}pPr"), f"{space}buNone")
        run = etree.SubElement(line, f"{space}r")
        fill = etree.SubElement(etree.SubElement(run, f"{space}rPr", sz="1000"), f"{space}solidFill")
        etree.SubElement(
            etree.SubElement(fill, f"{space}srgbClr", val="808080"), f"{space}alpha", val=FAINTEST
        )
        etree.SubElement(run, f"{space}t").text = "".join(each.text or "" for each in paragraph.iter("{*}t"))


def _run(equation: Element, text: str) -> Element:
    paragraph = next(equation.iterancestors("{*}p"), equation)
    run = etree.Element(f"{{{etree.QName(paragraph).namespace}}}r")
    etree.SubElement(run, f"{{{etree.QName(paragraph).namespace}}}t").text = text
    return run


def _spell(element: Element) -> str:
    def setting(name: str, default: str) -> str:
        values = (value for each in element.iterfind(f"*/{{*}}{name}") for value in each.values())
        return str(next(values, default))

    def part(name: str) -> str:
        text = "".join(map(_spell, element.iterfind(f"{{*}}{name}")))
        return f"({text})" if len(text) > 1 and not text.isalnum() else text

    name = etree.QName(element).localname
    if name in SPELLING:
        names = ("num", "den", "e", "sup", "sub", "lim", "deg", "fName")
        return SPELLING[name].format_map({each: part(each) for each in names})
    if name == "nary":
        limits = (mark + text for mark, text in (("_", part("sub")), ("^", part("sup"))) if text)
        return f"{setting('chr', '∫')}{''.join(limits)} {part('e')}"
    inner = [_spell(each) for each in element.iterchildren("*") if not each.tag.endswith("Pr")]
    if name == "d":
        return setting("begChr", "(") + setting("sepChr", "|").join(inner) + setting("endChr", ")")
    if name == "acc":
        return "".join(inner) + setting("chr", "\N{COMBINING CIRCUMFLEX ACCENT}")
    return (element.text or "") if name == "t" else SEPARATORS.get(name, "").join(inner)
