"""Embeds a font for each that the PDF only names. The text keeps its codes and widths: nothing moves."""

import re
import zlib
from collections import defaultdict
from contextlib import suppress

import pikepdf
from fontTools import agl
from pikepdf import Array, Dictionary, Name, Stream

from recast_engines.families.pdfa import cmaps, meanings, outlines, walking
from recast_engines.families.pdfa.outlines import Glyph, Style, Undrawable
from recast_engines.shared import fonts
from recast_engines.shared.pdf_objects import Identity, Node, at, identity, members, values
from recast_engines.task import Task

# By a font's name, in lower case and with no spaces or style.
ALIKE = {
    "(arial|helvetica)(mt)?": "Liberation Sans",
    "times(newroman(ps)?(mt)?)?": "Liberation Serif",
    "courier(new(ps)?(mt)?)?": "Liberation Mono",
    "calibri": "Carlito",
    "cambria": "Caladea",
    "symbol(mt)?": "Liberation Serif",
    "zapfdingbats": "DejaVu Sans",
}
STYLE = re.compile(r"(?i)(bold|italic|oblique|regular|[-,].*)+$")
REGIONS = {"Japan1": "JP", "GB1": "SC", "CNS1": "TC", "Korea1": "KR"}
FIXED, SERIF, NOT_SYMBOLIC, ITALIC, BOLD = 1, 2, 32, 64, 1 << 18
PRINTABLE = [bytes([code]) for code in range(32, 256)]


def embed(pdf: pikepdf.Pdf, task: Task) -> None:
    """A font for which none can stand in is left to the check."""
    listed = (font for node in walking.dictionaries(pdf) for font in values(at(node, "/Resources", "/Font")))
    if not (lacking := {font.objgen: font for font in listed if identity(font) and _is_only_named(font)}):
        return
    shown, unlike = defaultdict[Identity, set[bytes]](set), []
    for _, instructions, shows in walking.contents(pdf):
        for index, font in shows:
            if font.objgen in lacking:
                shown[font.objgen].update(walking.strings(instructions[index]))
    of_fields = {identity(font) for font in values(at(pdf.Root, "/AcroForm", "/DR", "/Font"))}
    for key, font in lacking.items():
        if not (space := meanings.code_space(font)):
            continue
        codes = {code for text in shown[key] for code in re.findall(space[0], text, re.DOTALL)}
        name, is_simple = _name(font), font.Subtype != Name.Type0
        family = STYLE.sub("", name).replace(" ", "").casefold()
        style, is_alike = _style(font, name, family)
        typable = PRINTABLE if is_simple and key in of_fields else ()  # the form can still be filled in
        glyphs = meanings.glyphs(font, family, sorted({*codes, *typable}) if codes or is_simple else [])
        with suppress(Undrawable):
            if is_simple:
                _embed_simple(pdf, font, glyphs, style)
            else:
                _embed_composite(pdf, font, glyphs, style, space[1])
            unlike += [name] if codes and not is_alike else []
    if unlike:
        names = fonts.some(sorted({name[:60] for name in unlike}))
        task.warn("font_substituted", f"The PDF does not hold {names}, so a similar font stands in.")


def _inner(font: Node) -> Node:
    return next(iter(members(at(font, "/DescendantFonts"))), font)


def _is_only_named(font: Node) -> bool:
    files = (at(_inner(font), "/FontDescriptor", f"/FontFile{kind}") for kind in ("", "2", "3"))
    is_outlined = at(font, "/Subtype") in (Name.Type0, Name.Type1, Name.MMType1, Name.TrueType)
    return is_outlined and not any(isinstance(each, Stream) for each in files)


def _name(font: Node) -> str:
    name = _inner(font).get("/BaseFont")
    spelled = name.unparse().decode("latin-1")[1:] if isinstance(name, Name) else "a font"
    return re.sub(r"^[A-Z]{6}\+", "", spelled).replace("#20", " ").replace("#2c", ",")


def _style(font: Node, name: str, family: str) -> tuple[Style, bool]:
    """Also whether the stand-in looks the same."""
    flags = stated if isinstance(stated := at(_inner(font), "/FontDescriptor", "/Flags"), int) else 0
    bold = bool(flags & BOLD or re.search("(?i)bold|black|heavy|demi", name))
    italic = bool(flags & ITALIC or re.search("(?i)ital|obli", name))
    installed = {each.replace(" ", ""): each for each in fonts.installed()}
    same = next(
        (ours for theirs, ours in ALIKE.items() if re.fullmatch(theirs, family)), installed.get(family)
    )
    serif = bool(
        flags & SERIF or re.search("(?i)times|roman|min|song|sun|batang|myeong|georgia|garamond", name)
    )
    serif &= not re.search("(?i)sans|gothic|arial|helvet|verdana|tahoma", name)
    if region := REGIONS.get(str(at(_inner(font), "/CIDSystemInfo", "/Ordering"))):
        similar = f"Noto {'Serif' if serif else 'Sans'} CJK {region}"
    else:
        similar = f"Liberation {'Mono' if flags & FIXED else 'Serif' if serif else 'Sans'}"
    return Style(same or similar, bold, italic), bool(same) and not re.search("(?i)narrow|cond|light", name)


def _embed_simple(pdf: pikepdf.Pdf, font: Node, glyphs: dict[bytes, Glyph], style: Style) -> None:
    named, differences, widths = dict[str, Glyph](), list[Node](), [0.0] * 256
    for (code,), glyph in glyphs.items():
        name = _glyph_name(glyph.text or " ")
        name += f".{code}" if named.get(name, glyph) != glyph else ""
        named[name], widths[code] = glyph, glyph.width
        differences += code, Name(f"/{name}")
    title = _title(glyphs, style)
    program = pdf.make_stream(outlines.compact_font(title, named, style), Subtype=Name.Type1C)
    font.FontDescriptor = _descriptor(pdf, title, style, "/FontFile3", program)
    font.Type, font.Subtype, font.BaseFont = Name.Font, Name.Type1, Name(f"/{title}")
    font.Encoding = Dictionary(BaseEncoding=Name.WinAnsiEncoding, Differences=differences)
    font.FirstChar, font.LastChar, font.Widths = 0, 255, widths


def _glyph_name(text: str) -> str:
    """Readers get the text from it."""
    if text in outlines.LIGATURES:
        return text
    codes = map(ord, text)
    return "_".join(agl.UV2AGL.get(n, f"uni{n:04X}" if n <= 0xFFFF else f"u{n:X}") for n in codes)


def _embed_composite(
    pdf: pikepdf.Pdf, font: Node, glyphs: dict[bytes, Glyph], style: Style, space: str
) -> None:
    title, system = _title(glyphs, style), Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0)
    program = pdf.make_stream(outlines.truetype_font(list(glyphs.values()), style))
    inner = Dictionary(
        Type=Name.Font, Subtype=Name.CIDFontType2, BaseFont=Name(f"/{title}"), CIDSystemInfo=system
    )
    inner.FontDescriptor = _descriptor(pdf, title, style, "/FontFile2", program)
    inner.CIDToGIDMap, inner.W = Name.Identity, [1, [glyph.width for glyph in glyphs.values()]]
    numbers = cmaps.to_numbers(title, glyphs, space)
    font.Encoding = pdf.make_stream(numbers, Type=Name.CMap, CMapName=inner.BaseFont, CIDSystemInfo=system)
    font.ToUnicode = pdf.make_stream(cmaps.to_unicode(glyphs, space))
    font.BaseFont, font.DescendantFonts = inner.BaseFont, Array([pdf.make_indirect(inner)])


def _title(glyphs: dict[bytes, Glyph], style: Style) -> str:
    """A subset's name starts with six capitals that tell it from other subsets."""
    digest = zlib.crc32(repr(glyphs).encode())
    tag = "".join(chr(ord("A") + digest // 26**place % 26) for place in range(6))
    family = re.sub("[^A-Za-z0-9]", "", style.family)
    return f"{tag}+{family}{'-Bold' * style.bold}{'-Italic' * style.italic}"


def _descriptor(pdf: pikepdf.Pdf, title: str, style: Style, kind: str, program: Stream) -> Node:
    flags = NOT_SYMBOLIC | ITALIC * style.italic | FIXED * ("Mono" in style.family)
    shape = {"/FontBBox": [-600, -320, 2000, 1100], "/Ascent": 900, "/Descent": -210, "/CapHeight": 700}
    shape |= {"/ItalicAngle": -12 * style.italic, "/StemV": 140 if style.bold else 80}
    descriptor = Dictionary(Type=Name.FontDescriptor, FontName=Name(f"/{title}"), Flags=flags)
    descriptor[kind] = program
    for key, usual in shape.items():
        descriptor[key] = usual
    return pdf.make_indirect(descriptor)
