"""Any PDF as PDF/A-2b, or a refusal that says why. A file gets the label only if its bytes were checked."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from shutil import move

import pikepdf
from pikepdf import pdfa

from recast.errors import ErrorCode, RequestError
from recast_engines.shared.pdfa import checking, repairs
from recast_engines.task import Task

MISSING_GLYPH = "ISO_19005_2:6.2.11.8-1"
REASONS = {
    "pikepdf:internal": "it is damaged",
    "ISO_19005_2:6.2.11.4.1-1": "a font is not embedded",
    "ISO_19005_2:6.1.13-8": "its clipped or transparent parts are nested too deeply",
    MISSING_GLYPH: "a font lacks a character that the text uses",
}


def write_pdfa(pdf: pikepdf.Pdf, path: Path, task: Task) -> None:
    """This changes `pdf`. Nothing is written to `path` if the file is refused."""
    prepared = pdfa.prepare(pdf, checking.FLAVOUR)
    repairs.drop_needless_entries(pdf)
    repairs.shorten_destination_names(pdf)
    with tempfile.TemporaryDirectory() as folder:
        findings = _save_and_check(pdf, draft := Path(folder, "draft.pdf"))
        if any(finding.rule == MISSING_GLYPH for finding in findings):
            repairs.leave_gaps_for_missing_glyphs(pdf)
            task.warn("font_substituted", "PDF/A allows no box for a missing character, so a gap stands in.")
            findings = _save_and_check(pdf, draft)
        if findings:
            raise _refusal(findings)
        move(draft, path)
    if prepared.annotations_removed or prepared.document_javascript_removed:
        task.warn("content_dropped", "PDF/A allows no scripts or hidden annotations, so they were left out.")


def _save_and_check(pdf: pikepdf.Pdf, path: Path) -> list[pdfa.Finding]:
    settings = pdfa.resolve_save_kwargs(checking.FLAVOUR)
    pdf.trailer.Size = 0  # saving corrects it, but does not add it to a damaged file
    pdf.save(path, **settings)
    return checking.findings(path, settings)


def _refusal(findings: Sequence[pdfa.Finding]) -> RequestError:
    first = min(findings, key=lambda finding: (finding.rule not in REASONS, finding.kind != "violation"))
    reason = REASONS.get(first.rule) or first.message[:200].rstrip(".")
    verdict = "cannot be made" if first.kind == "violation" else "cannot be shown to be"
    message = f"The PDF {verdict} PDF/A: {reason}. Change the source, or leave out `pdfa`."
    return RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
