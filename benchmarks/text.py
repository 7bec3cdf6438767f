"""Many files to Markdown, as whole commands: `recast convert` beside markitdown. Both use every core."""

import os
import random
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

FILES = 100
# Its command takes one file and a second to start, so the peer gets the better way: its library, kept warm.
PEER = """
import pathlib, sys
from markitdown import MarkItDown
converter, (folder, *files) = MarkItDown(), map(pathlib.Path, sys.argv[1:])
for file in files:
    (folder / f"{file.stem}.md").write_text(converter.convert(file).markdown)
"""
Rows = list[tuple[str, ...]]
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
    figures = []
    for side in _recast, _markitdown:
        folder, started = Path(tempfile.mkdtemp(dir=sources[0].parent)), time.perf_counter()
        side(sources, folder)
        seconds = time.perf_counter() - started
        found = [
            _rows(folder / f"{source.stem}.md") & Counter(rows)
            for source, rows in zip(sources, tables, strict=True)
        ]
        figures.append((seconds, sum(each.total() for each in found) / sum(map(len, tables))))
    (ours, right), (theirs, peer_right) = figures
    sides = f"Recast {ours:5.2f} s, {right:.1%} of rows right   peer {theirs:5.2f} s, {peer_right:.1%}"
    print(f"  {len(sources):>3} {title:<20} {sides}   {theirs / ours:5.2f}x", flush=True)
    assert right >= peer_right, "the tables are less right than the peer's"


def _rows(markdown: Path) -> Counter[tuple[str, ...]]:
    lines = (line for line in markdown.read_text().splitlines() if line.startswith("|"))
    return Counter(tuple(cell.strip(" *") for cell in line.split("|")[1:-1]) for line in lines)


def _recast(sources: list[Path], folder: Path, format: str = "md") -> None:
    command = [sys.executable, "-m", "recast", "convert", *sources, "--to", format, "-o", folder]
    subprocess.run(command, check=True, capture_output=True)


def _markitdown(sources: list[Path], folder: Path) -> None:
    environment = os.environ | {"PYTHONPATH": str(PEERS), "ORT_DISABLE_TELEMETRY": "1"}
    cores = len(os.sched_getaffinity(0))
    commands = ([sys.executable, "-c", PEER, folder, *sources[first::cores]] for first in range(cores))
    for process in [subprocess.Popen(command, env=environment) for command in commands]:
        assert process.wait() == 0
