"""Many files to Markdown, as whole commands: `recast convert` beside markitdown. Both use every core."""

import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import docx
import openpyxl
import pptx

from benchmarks.shared import inputs
from benchmarks.shared.unoserver import PEERS

FILES, CORES = 100, len(os.sched_getaffinity(0))
# Its command takes one file and a second to start, so the peer gets the better way: its library, kept warm.
PEER = """
import pathlib, sys
from markitdown import MarkItDown
converter, (folder, *files) = MarkItDown(), map(pathlib.Path, sys.argv[1:])
for file in files:
    (folder / f"{file.stem}.md").write_text(converter.convert(file).markdown)
"""
Rows = list[tuple[str, ...]]
Side = Callable[[list[Path], Path], None]
Section = tuple[str, list[str], Rows]  # a heading, paragraphs and a table


def run(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files, rows = _inputs(folder, _document, sections=8)
        _compare("docx, 8 sections", files, rows)
        printed = FILES // 4
        _recast(files[:printed], folder / "pdf", "pdf")
        _compare(
            "PDF, 8 sections", [folder / "pdf" / f"{f.stem}.pdf" for f in files[:printed]], rows[:printed]
        )
        _compare("pptx, 16 slides", *_inputs(folder, _deck, sections=8))
        _compare("xlsx, 400 rows", *_inputs(folder, _workbook, sections=2, rows=200))
        _compare("HTML, 20 sections", *_inputs(folder, _page, sections=20))


def _inputs(
    folder: Path, write: Callable[[Path, list[Section]], Path], sections: int, rows: int = 6
) -> tuple[list[Path], list[Rows]]:
    files, tables = [], []
    for seed in range(FILES):
        chance = random.Random(seed)
        content = [_section(chance, rows) for _ in range(sections)]
        files.append(write(folder / str(seed), content))
        tables.append([row for *_, table in content for row in table])
    return files, tables


def _section(chance: random.Random, rows: int) -> Section:
    """A fifth of the notes are empty, which must not move the amounts."""

    def words(count: int) -> str:
        return inputs.words(chance, count)

    body = [(words(2), words(1) * (chance.random() > 0.2), str(chance.randrange(9999))) for _ in range(rows)]
    return words(2), [words(70) for _ in range(3)], [("Item", "Note", "Amount"), *body]


def _document(path: Path, content: list[Section]) -> Path:
    file = docx.Document()
    for heading, paragraphs, rows in content:
        file.add_heading(heading)
        for text in paragraphs:
            file.add_paragraph(text)
        _fill(file.add_table(len(rows), 3, "Table Grid"), rows)
    file.save(str(path := path.with_suffix(".docx")))
    return path


def _deck(path: Path, content: list[Section]) -> Path:
    file = pptx.Presentation()
    for heading, paragraphs, rows in content:
        listed, tabled = (file.slides.add_slide(file.slide_layouts[layout]) for layout in (1, 5))
        listed.shapes.title.text = tabled.shapes.title.text = heading
        listed.placeholders[1].text = "\n".join(text[:80] for text in paragraphs)
        _fill(tabled.shapes.add_table(len(rows), 3, 500_000, 1_500_000, 8_000_000, 3_000_000).table, rows)
    file.save(str(path := path.with_suffix(".pptx")))
    return path


def _fill(table, rows: Rows) -> None:
    for row, texts in zip(table.rows, rows, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text


def _workbook(path: Path, content: list[Section]) -> Path:
    file = openpyxl.Workbook(write_only=True)
    for heading, _, rows in content:
        sheet = file.create_sheet(heading)
        for row in rows:
            sheet.append([int(text) if text.isdigit() else text or None for text in row])
    file.save(path := path.with_suffix(".xlsx"))
    return path


def _page(path: Path, content: list[Section]) -> Path:
    parts = ["<!doctype html><meta charset=utf-8><title>Report</title>"]
    for heading, paragraphs, (header, *rows) in content:
        parts += [f"<h2>{heading}</h2>", *(f"<p>{text}</p>" for text in paragraphs)]
        parts.append(f"<table><tr><th>{'</th><th>'.join(header)}</th></tr>")
        parts += [*(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows), "</table>"]
    (path := path.with_suffix(".html")).write_text("\n".join(parts))
    return path


def _compare(title: str, sources: list[Path], tables: list[Rows]) -> None:
    print(f"  {len(sources)} x {title}")
    figures = []
    for name, side in ("Recast", _recast), ("peer", _markitdown):
        few, many = (Path(tempfile.mkdtemp(dir=sources[0].parent)) for _ in range(2))
        _, start = _timed(side, sources[:CORES], few)  # which also fills the caches
        seconds, cpu = _timed(side, sources, many)
        each = (cpu - start) / (len(sources) - CORES)
        found = (_rows(many / f"{f.stem}.md") & Counter(t) for f, t in zip(sources, tables, strict=True))
        right = sum(rows.total() for rows in found) / sum(map(len, tables))
        times = f"{seconds:6.2f} s {cpu:6.2f} s of CPU {each * 1000:6.1f} ms a further file"
        print(f"    {name:<6} {times}   {right:.1%} of rows right")
        figures.append((seconds, cpu, each, right))
    seconds, cpu, each, right = (theirs / ours for ours, theirs in zip(*figures, strict=True))
    print(f"           {seconds:6.1f} x {cpu:6.1f} x        {each:6.1f} x", flush=True)
    assert right <= 1, "the tables are less right than the peer's"


def _timed(side: Side, sources: list[Path], folder: Path) -> tuple[float, float]:
    """The seconds that pass, and those of the processor."""

    def clocks() -> tuple[float, float]:
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = clocks()
    side(sources, folder)
    after = clocks()
    return after[0] - before[0], after[1] - before[1]


def _rows(markdown: Path) -> Counter[tuple[str, ...]]:
    lines = (line for line in markdown.read_text().splitlines() if line.startswith("|"))
    return Counter(tuple(cell.strip(" *") for cell in line.split("|")[1:-1]) for line in lines)


def _recast(sources: list[Path], folder: Path, format: str = "md") -> None:
    command = [sys.executable, "-m", "recast", "convert", *sources, "--to", format, "-o", folder]
    subprocess.run(command, check=True, capture_output=True)


def _markitdown(sources: list[Path], folder: Path) -> None:
    environment = os.environ | {"PYTHONPATH": str(PEERS), "ORT_DISABLE_TELEMETRY": "1"}
    commands = ([sys.executable, "-c", PEER, folder, *sources[first::CORES]] for first in range(CORES))
    for process in [subprocess.Popen(command, env=environment) for command in commands]:
        assert process.wait() == 0
