"""Inputs as today's Office saves them: in Aptos, which no server has, with pictures, bullets and notes."""

import io
import random
import re
import zipfile
from pathlib import Path

import docx
import openpyxl
import pptx
from openpyxl.styles import Font, PatternFill
from PIL import Image
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls

from benchmarks.shared import inputs

BACKGROUND = (
    f"<p:bgPr {nsdecls('p', 'a', 'r')}>"
    '<a:blipFill><a:blip r:embed="{}"/><a:stretch><a:fillRect/></a:stretch></a:blipFill></p:bgPr>'
)


def report(folder: Path, seed: int) -> Path:
    chance, file = random.Random(seed), docx.Document(str(path := inputs.document(folder, seed, 4)))
    for _ in range(2):
        file.add_picture(photo(chance), docx.shared.Cm(12))
        for _ in range(6):
            file.add_paragraph(inputs.words(chance, 12), "List Bullet")
    file.save(str(path))
    return _in_aptos(path)


def ledger(folder: Path, seed: int) -> Path:
    file = openpyxl.load_workbook(path := inputs.workbook(folder, seed, 300))
    sheet = file.worksheets[0]
    for first, *_, last in sheet.iter_rows(min_row=2):
        first.font, first.fill = Font(name="Calibri", bold=True), PatternFill("solid", fgColor="DDEEFF")
        last.value, last.number_format = f"=D{last.row}+E{last.row}", "#,##0.00"
    sheet.page_setup.orientation = "landscape"
    file.save(path)
    return _in_aptos(path)


def talk(folder: Path, seed: int) -> Path:
    chance, file = random.Random(seed), pptx.Presentation(str(path := inputs.slides(folder, seed, 12)))
    for number, slide in enumerate(file.slides):
        slide.notes_slide.notes_text_frame.text = inputs.words(chance, 50)
        if number % 4 == 0:
            slide.shapes.add_picture(photo(chance), *map(pptx.util.Cm, (15, 13, 8)))
    file.save(str(path))
    return _in_aptos(path)


def branded_talk(folder: Path, seed: int) -> Path:
    """Its template has a camera's photo behind every slide."""
    file = pptx.Presentation(str(path := inputs.slides(folder, seed, 4)))
    _, link = file.slide_master.part.get_or_add_image_part(photo(random.Random(seed), (4000, 3000)))
    file.slide_master.element.cSld[0][:] = [parse_xml(BACKGROUND.format(link))]
    file.save(str(path))
    return path


def photo(chance: random.Random, size: tuple[int, int] = (900, 600)) -> io.BytesIO:
    blots = Image.frombytes("RGB", (90, 60), chance.randbytes(90 * 60 * 3))
    blots.resize(size).save(buffer := io.BytesIO(), "JPEG", quality=85)
    return buffer


def _in_aptos(path: Path) -> Path:
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as old, zipfile.ZipFile(path, "w") as new:
        for part in old.filelist:
            new.writestr(part, re.sub(rb'"(Calibri|Cambria)"', b'"Aptos"', old.read(part.filename)))
    return path
