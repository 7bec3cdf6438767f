"""The fonts of the text in the shapes and tables of a pptx's shown slides."""

from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element

from recast_engines.families.office.typefaces import theme
from recast_engines.families.office.typefaces.scripts import scripts_of
from recast_engines.families.office.typefaces.theme import TAGS, A
from recast_engines.shared import placeholders
from recast_engines.shared.ooxml import Package

P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
THEME_FONTS = {
    f"+{short}-{ending}": (role, script)
    for short, role in (("mj", "major"), ("mn", "minor"))
    for ending, script in (("lt", "latin"), ("ea", "asian"), ("cs", "complex"))
}


def used(archive: Package) -> set[str]:
    @cache
    def behind(layout: str) -> tuple[Element, Element, dict[tuple[str, str], str]]:
        [master] = archive.related(layout, "slideMaster").values()
        return archive.parse(layout), archive.parse(master), theme.of(master, archive)

    found: set[str] = set()
    defaults = archive.parse(archive.main).findall(f"{P}defaultTextStyle")
    for name in archive.related(archive.main, "slide").values():
        if (slide := archive.parse(name)).get("show") in ("0", "false"):
            continue
        [layout_name] = archive.related(name, "slideLayout").values()
        layout, master, of_theme = behind(layout_name)
        named = {font for cell in slide.iter(f"{A}tc") for font in _fonts(cell, defaults)}
        for shape in slide.iter(f"{P}sp"):
            if shape.find(f"{P}nvSpPr/{P}cNvPr[@hidden='1']") is None:
                named.update(_fonts(shape, [*placeholders.list_styles(shape, layout, master), *defaults]))
        found.update(of_theme[THEME_FONTS[font]] if font in THEME_FONTS else font for font in named)
    return found


def _fonts(shape: Element, list_styles: list[Element]) -> Iterator[str]:
    for paragraph in shape.iter(f"{A}p"):
        level = 1 + sum(int(settings.get("lvl", 0)) for settings in paragraph.findall(f"{A}pPr"))
        inherited = [
            layer for style in list_styles for tier in style.findall(f"{A}lvl{level}pPr") for layer in tier
        ]
        for run in paragraph:
            layers = run.findall(f"{A}rPr") + inherited
            for script in scripts_of(run.findtext(f"{A}t", "")):
                named = (font.get("typeface") for layer in layers for font in layer.findall(TAGS[script]))
                yield next(filter(None, named), "")
