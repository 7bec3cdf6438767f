"""The maps that lead from a font's codes to its glyphs and to its text. `space` lists the codes' ranges."""

from collections.abc import Iterable, Mapping

from recast_engines.families.pdfa.outlines import Glyph


def to_numbers(name: str, codes: Iterable[bytes], space: str) -> bytes:
    """The codes' glyphs are numbered from 1."""
    return _cmap(name, space, "cid", [f"<{code.hex()}> {number}" for number, code in enumerate(codes, 1)])


def to_unicode(glyphs: Mapping[bytes, Glyph], space: str) -> bytes:
    texts = [f"<{code.hex()}> <{(n.text or ' ').encode('utf-16-be').hex()}>" for code, n in glyphs.items()]
    return _cmap("Text", space, "bf", texts)


def _cmap(name: str, space: str, kind: str, entries: list[str]) -> bytes:
    groups = (entries[start : start + 100] for start in range(0, len(entries), 100))
    lines = [
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
        "/CIDSystemInfo 3 dict dup begin /Registry (Adobe) def /Ordering (Identity) def /Supplement 0 def",
        f"end def /CMapName /{name} def /CMapType {1 if kind == 'cid' else 2} def",
        f"{space.count('<') // 2} begincodespacerange {space} endcodespacerange",
        *("\n".join([f"{len(group)} begin{kind}char", *group, f"end{kind}char"]) for group in groups),
        "endcmap CMapName currentdict /CMap defineresource pop end end",
    ]
    return "\n".join(lines).encode()
