"""The parts of an xlsx file around its sheets."""

import re
import zipfile
from html import escape

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
LINK = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'

# A cell's style is its place in this list. Text has the format "@", so it stays text when it is edited.
FORMATS = ("General", "@", "0", "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "hh:mm:ss", "[h]:mm:ss", ";;;")
_, TEXT, WHOLE, DATE, DATETIME, TIME, DURATION, BLANKED = range(len(FORMATS))
FORMAT_IDS = (0, 49, 1, 164, 165, 166, 167, 168)
WRAPPED = len(FORMATS)  # text of several lines, which would otherwise show as one or overlap
NAME_LENGTH = 31


def sheet_path(number: int) -> str:
    return f"xl/worksheets/sheet{number}.xml"


def write_index(archive: zipfile.ZipFile, names: list[str], states: list[str]) -> None:
    numbers = range(1, len(names) + 1)
    states = states if "visible" in states else ["visible", *states[1:]]
    parts = {sheet_path(number): "worksheet" for number in numbers} | {"xl/styles.xml": "styles"}
    types = "".join(
        f'<Override PartName="/{path}" ContentType="{TYPE}.{kind}+xml"/>'
        for path, kind in {"xl/workbook.xml": "sheet.main", **parts}.items()
    )
    sheets = "".join(
        f'<sheet name="{escape(name)}" sheetId="{number}" state="{state}" r:id="rId{number}"/>'
        for number, name, state in zip(numbers, _legal(names), states, strict=True)
    )
    contents = {
        "[Content_Types].xml": f'<Types xmlns="{PACKAGE}/content-types"><Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
        "_rels/.rels": _links({"xl/workbook.xml": "officeDocument"}),
        "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{LINK}"><bookViews><workbookView '
        f'activeTab="{states.index("visible")}"/></bookViews><sheets>{sheets}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": _links(
            {path.removeprefix("xl/"): kind for path, kind in parts.items()}
        ),
        "xl/styles.xml": _styles(),
    }
    for path, xml in contents.items():
        archive.writestr(path, DECLARATION + xml)


def _links(kinds: dict[str, str]) -> str:
    links = "".join(
        f'<Relationship Id="rId{number}" Type="{LINK}/{kind}" Target="{path}"/>'
        for number, (path, kind) in enumerate(kinds.items(), 1)
    )
    return f'<Relationships xmlns="{PACKAGE}/relationships">{links}</Relationships>'


def _styles() -> str:
    own = [
        f'<numFmt numFmtId="{number}" formatCode="{code}"/>'
        for number, code in zip(FORMAT_IDS[DATE:], FORMATS[DATE:], strict=True)
    ]
    plain = 'fontId="0" fillId="0" borderId="0"'
    styles = [f'<xf numFmtId="{number}" {plain} xfId="0" applyNumberFormat="1"/>' for number in FORMAT_IDS]
    styles.append(styles[TEXT].replace("/>", ' applyAlignment="1"><alignment wrapText="1"/></xf>'))
    return (
        f'<styleSheet xmlns="{MAIN}"><numFmts count="{len(own)}">{"".join(own)}</numFmts>'
        '<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>'
        '<fills count="2"><fill><patternFill patternType="none"/></fill>'
        '<fill><patternFill patternType="gray125"/></fill></fills>'
        '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
        f'<cellStyleXfs count="1"><xf numFmtId="0" {plain}/></cellStyleXfs>'
        f'<cellXfs count="{len(styles)}">{"".join(styles)}</cellXfs>'
        '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
    )


def _legal(names: list[str]) -> list[str]:
    """Excel refuses a file whose sheet names are long, alike or hold certain characters."""
    legal: dict[str, str] = {}
    for number, given in enumerate(names, 1):
        base = re.sub(r"[\x00-\x1f\[\]:*?/\\\ud800-\udfff\ufffe\uffff]", "_", given)
        name = base = base[:NAME_LENGTH].strip("'") or f"Sheet{number}"
        while name.casefold() in legal:
            suffix, number = f" ({number})", number + 1
            name = base[: NAME_LENGTH - len(suffix)] + suffix
        legal[name.casefold()] = name
    return list(legal.values())
