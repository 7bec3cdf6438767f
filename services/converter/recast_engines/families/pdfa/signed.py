"""A signed file that is PDF/A-2 already stays as it is, since any change would break its signature."""

import re
from dataclasses import replace

import pikepdf
from pikepdf import Name, Stream, pdfa

from recast_engines.families.pdf.missing_looks import needing_looks
from recast_engines.families.pdf.source import Source
from recast_engines.families.pdfa import annotations, checking, removals, repairs
from recast_engines.shared.pdf_objects import Node, at, members
from recast_engines.task import Task

START = re.compile(rb"%PDF-1\.[0-7](\r\n?|\n)%[\x80-\xff]{4}")
END = re.compile(rb"%%EOF(\r\n?|\n)?\Z")
SIGNED_RANGE = re.compile(rb"/ByteRange\s*\[\s*0\s+\d{1,12}\s+(\d{1,12})\s+(\d{1,12})")
# The validator reads objects, and not how they are spelt.
BADLY_SPELT = re.compile(rb">>\s*stream(?!\r?\n)|[^\r\n]end(stream|obj)\b|[\r\n]\d+ \d+ obj[^\r\n]")


def can_stay(source: Source, task: Task) -> bool:
    if not source.signed or source.encrypted:
        return False
    content = source.path.read_bytes()
    ends = [int(start) + int(length) for start, length in SIGNED_RANGE.findall(content)]
    # Each signature must cover a whole revision.
    if not ends or not all(END.search(content[end - 9 : end]) for end in (*ends, len(content))):
        return False
    if not START.match(content) or BADLY_SPELT.search(content):
        return False
    with source.objects() as pdf:
        if not _needs_no_repair(pdf, replace(task, warnings={})) or pdf.get_warnings():
            return False
    return not checking.check(source.path, pdfa.validate_written(source.path, checking.FLAVOUR))


def _needs_no_repair(pdf: pikepdf.Pdf, trial: Task) -> bool:
    """Of those on which the check relies."""
    if "/ID" not in pdf.trailer or at(pdf.Root, "/AcroForm", "/NeedAppearances"):
        return False
    if at(pdf.Root, "/AcroForm", "/XFA") is not None:
        return False
    if not all(_has_one_look(annotation) for _, annotation in needing_looks(pdf)):
        return False
    layers = at(pdf.Root, "/OCProperties")
    settings = [each for key in ("/D", "/Configs") for each in members(at(layers, key))]
    before = [each.unparse(resolved=True) for each in settings]
    repairs.settle_layers(layers)
    removals.apply(pdf, trial)
    return not trial.warnings and before == [each.unparse(resolved=True) for each in settings]


def _has_one_look(annotation: Node) -> bool:
    if (looks := at(annotation, "/AP")) is None:
        return True  # the check knows which may have none
    has_states = annotations.inherited(annotation, "/FT") == Name.Btn
    return {*looks.keys()} == {"/N"} and isinstance(looks.N, Stream) != has_states
