"""The structure that md and txt give for a PDF."""

import random
import re
import unicodedata
from collections import Counter

import pypdfium2
import pytest

from recast_engines.families.pdf import reading
from recast_engines.families.pdf.reading.shapes import Box, Sheet, Turn, Word
from recast_engines.shared.structure import plain
from tests.engines.pdfs import FONT, build, image, stream
from tests.engines.samples import corpus

FONTS = "/Font<</F @font/B @bold>>"
ORCHARD = [
    "The orchard opens in early spring",
    "and closes when the last of the",
    "pears have fallen from the trees.",
]
THAI = "ผู้ใช้ทุกคนมีสิทธิ์ที่จะได้รับน้ำดื่ม"
TICKETS = [
    "Tickets are sold at the old gate",
    "and cost two euros for each adult",
    "who comes without a season pass.",
]


def at(x, y, text, size=10, font="F", style=""):
    return f"q BT {style} /{font} {size} Tf {x} {800 - y} Td ({text}) Tj ET Q "


def lines(x, y, texts):
    return "".join(at(x, y + 12 * n, text) for n, text in enumerate(texts))


def pdf(*pages, catalog="", **objects):
    pages = [(page, "") if isinstance(page, str) else page for page in pages]
    return build(
        [(content, f"/MediaBox[0 0 600 800]{keys}") for content, keys in pages],
        catalog,
        tree=f"/Resources<<{FONTS}/XObject<</Scan @scan>>>>",
        bold=FONT.replace("Helvetica", "Helvetica-Bold"),
        scan=image("scan"),
        **objects,
    )


@pytest.fixture
def pages(convert):
    def read(source):
        text = convert(source, "md").files[0][0].read_text()
        return [page.strip() for page in re.split(r"<!-- page \d+ -->", text)[1:]]

    return read


def test_columns_are_read_in_turn_however_they_are_drawn(pages):
    title, end = at(50, 150, "Visits", 20), at(50, 260, "That is all.")
    by_row = "".join(
        lines(50, 200 + 12 * n, [a]) + lines(230, 200 + 12 * n, [b])
        for n, (a, b) in enumerate(zip(ORCHARD, TICKETS, strict=True))
    )
    left, right = lines(50, 200, ORCHARD), lines(230, 200, TICKETS)
    turned = f"0 1 -1 0 800 0 cm {title}{left}{right}{end}", "/Rotate 90"
    source = pdf(title + by_row + end, title + left + right + end, end + right + left + title, turned)
    assert pages(source) == [f"# Visits\n\n{' '.join(ORCHARD)}\n\n{' '.join(TICKETS)}\n\nThat is all."] * 4


def test_accents_ligatures_and_hyphens(pages):
    accents = "BT /F 10 Tf 50 600 Td [(caf\\264)445(e M\\250)445(uller, Franc)"
    accents += "420(\\270)-87(ois, it\\264s `a' \\001ne)] TJ ET "
    broken = [
        "A line that is long enough to wrap has an exam-",
        "ple of a break, and of one that is a well-",
        "known compound, such as those from Baden-",
        "Baden or the ones that are known as a hand-",
        "out, since hand-out is how they are spelt.",
    ]
    font = FONT.replace("/WinAnsiEncoding", "<</BaseEncoding/WinAnsiEncoding/Differences[1/fi]>>")
    first, second = pages(pdf(accents, lines(50, 200, broken), font=font))
    assert first == "café Müller, François, it\xb4s \\`a' fine"
    assert re.findall(r"\S+-\S+|exam\S+", second) == [
        "example",
        "well-known",
        "Baden-Baden",
        "hand-out,",
        "hand-out",
    ]


def test_running_lines_are_given_once_and_real_ones_stay(convert):
    def page(n):
        body = at(50, 90, "Dear customer,") + at(50, 130, f"Your balance is {n}.")
        return at(50, 30, "Acme Ltd") + body + at(50, 740, f"Invoice {n}") + at(280, 775, f"Page {n} of 4")

    source = pdf(page(1), page(2), "", page(4))
    [whole], [chosen] = convert(source, "txt", {"format": "md", "pages": "2,4"}).files
    first, second, fourth = (f"Dear customer,\n\nYour balance is {n}.\n\nInvoice {n}\n" for n in (1, 2, 4))
    assert whole.read_text().split("\f") == ["Acme Ltd\n\n" + first, second, "", fourth]
    assert re.findall(r"<!-- page (\d) -->", chosen.read_text()) == ["2", "4"]


def test_data_that_repeats_at_the_edge_stays_on_each_page(pages):
    body = lines(50, 200, ORCHARD)

    def shown(text, *sheets):
        return [text in page for page in pages(pdf(*sheets))]

    for line in at(50, 30, "Customer: Ada"), at(50, 780, "Ada owes 120.00"), at(50, 30, "Ada", 12, "B"):
        assert shown("Ada", *[line + body] * 3) == [True] * 3
    heading = "".join(at(50, y, a) + at(200, y, b) for y, a, b in [(30, "Ada", "Sum"), (52, "x", "1")])
    assert shown("Ada", *[heading + body] * 2) == [True] * 2
    letters = [at(50, 30, name) + body for name in ("Ada", "Ada", "Bob", "Ada")]
    assert shown("Ada", *letters) == [True, False, False, True]
    assert shown("Ada", *letters[1:3] * 3) == [True] + [False] * 5  # left and right pages
    numbered = [letters[0] + at(280, 775, f"Page {n} of 2") for n in (1, 2, 1, 2)]
    assert shown("Ada", *numbered) == [True, False] * 2


def grid(*rows, by_column=False):
    places = [(n, m) for n in range(len(rows)) for m in range(len(rows[0])) if rows[n][m]]
    places.sort(key=lambda place: place[::-1] if by_column else place)
    return "".join(at(50 + 100 * m, 200 + 14 * n, rows[n][m]) for n, m in places)


def test_a_table_and_a_word_go_on_over_the_page(pages):
    head, paid = ("Day", "In", "Out", "Left"), [(f"{n} May", "", f"{n}.50", f"9{n}.00") for n in range(4)]
    first = grid(head, ("9 April", "1.00", "", "9.00"), *paid[:3], by_column=True)
    other = grid(("Name", "Town", "Age", "Size"), ("Ada", "Ely", "3", "4"), ("Bob", "Rye", "5", "6"))
    read = pages(pdf(first, grid(*paid), grid(*paid), other))
    assert [page.splitlines()[0] for page in read[:3]] == ["| Day | In | Out | Left |"] * 3
    assert read[2].splitlines()[2:] == [f"| {' | '.join(row)} |" for row in paid]
    assert read[3].startswith("| Name | Town |")
    broken = pdf(lines(50, 600, [*ORCHARD[:2], "pears are sold, as an exam-"]), at(50, 200, "ple, in May."))
    first, second = pages(broken)
    assert first.endswith("as an example,") and second == "in May."


def test_letters_that_are_drawn_oddly_read_as_typed(pages):
    def spelt(text, pitch, x=50, y=200):
        return "".join(at(x + pitch * n, y, letter) for n, letter in enumerate(text))

    underscore = at(50, 200, "file") + "74.6 600 3 .4 re f " + at(77.8, 200, "name")
    shadowed = spelt("Shadow", 6, 50.7, 200.7) + spelt("Shadow", 6)
    source = pdf(
        underscore,
        shadowed,
        spelt("INVOICE", 10),
        spelt("ABCDE", 10),
        font=FONT.replace("Helvetica", "Courier"),
    )
    assert pages(source) == ["file_name", "Shadow", "INVOICE", "A B C D E"]
    [page] = pages(pdf(lines(50, 200, ORCHARD) + "BT /F 10 Tf 50 500 Td [(Ger )278(many)] TJ ET"))
    assert page.endswith("Germany")


def test_headings_keep_their_level_and_notes_and_fields_their_place(pages):
    first = at(50, 150, "Guide", 22) + at(50, 190, "1 Visits", 14, "B") + lines(50, 210, ORCHARD)
    first += at(194, 230, "1", 6) + at(50, 597, "1", 5) + at(54, 600, "Or the plums.", 8)
    second = at(50, 150, "1.1 Prices", 10, "B") + lines(50, 170, TICKETS) + at(50, 230, "Name:")
    second += at(66, 270, "Adult") + at(66, 285, "Child") + at(50, 330, "2 Rules", 14, "B")
    box = "<</Subtype/Widget/FT/Btn/T({0})/V/{1}/AS/{1}/Rect[50 {2} 60 {3}]>>".format
    fields = {
        "a": "<</Subtype/Widget/FT/Tx/T(a)/V(Ada)/DA(/F 10 Tf)/Rect[90 566 200 580]>>",
        "b": box("b", "Yes", 529, 539),
        "c": box("c", "Off", 514, 524),
    }
    source = pdf(first, (second, "/Annots[@c @b @a]"), catalog="/AcroForm<</Fields[@a @b @c]>>", **fields)
    assert pages(source) == [
        f"# Guide\n\n## 1 Visits\n\n{' '.join(ORCHARD)}[^1]\n\n[^1]: Or the plums.",
        f"### 1.1 Prices\n\n{' '.join(TICKETS)}\n\nName: Ada\n\n- [x] Adult\n- [ ] Child\n\n## 2 Rules",
    ]


def test_a_typewritten_table_keeps_its_empty_cells(pages):
    typed = [
        "Date     Paid in   Paid out",
        "1 May      12.00",
        "2 May                  3.50",
        "3 May       1.00",
    ]
    [page] = pages(pdf(lines(50, 200, typed), font=FONT.replace("Helvetica", "Courier")))
    assert page.splitlines()[2:] == ["| 1 May | 12.00 |  |", "| 2 May |  | 3.50 |", "| 3 May | 1.00 |  |"]


def test_a_scanned_table_is_read_by_its_rows(pages):
    rows = [(f"0{n}.05.24", "Card payment", f"{n}.50") for n in range(4)]
    drawn = grid(("Day", "Details", "Paid"), *rows, by_column=True).replace("BT", "BT 3 Tr")
    [page] = pages(pdf("q 600 0 0 800 0 0 cm /Scan Do Q " + drawn))
    assert page.splitlines()[2:] == [f"| {' | '.join(row)} |" for row in rows]


def test_a_scans_uneven_words_make_plain_paragraphs(pages):
    chance, content = random.Random(1), "q 600 0 0 800 0 0 cm /Scan Do Q "
    for left, column in (50, ORCHARD), (260, TICKETS):
        for n, line in enumerate(column):
            x = left
            for word in line.split():
                size, y = chance.uniform(8, 12.5), 200 + n * 13 + x / 100 + chance.uniform(-0.7, 0.7)
                content += at(
                    round(x, 2), round(y, 2), f"{word} ", round(size, 1), style=f"3 Tr {900 / size:.0f} Tz"
                )
                x += len(word) * 4.6 + 4
    assert pages(pdf(content)) == [f"{' '.join(ORCHARD)}\n\n{' '.join(TICKETS)}"]


def test_a_printed_page_comes_back_as_it_was_typed(convert, pages):
    long = " ".join(ORCHARD + TICKETS)
    rows = [["Fruit", "Notes", "Price"], ["Pear", long, "1.50"], ["Plum", "", "12.00"], ["Fig", "Rare", ""]]
    cells = "".join("<tr>" + "".join(f"<td style='padding:3px 9px'>{cell}" for cell in row) for row in rows)
    table = "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * 3, *rows[1:]])
    scripts = ["שלום עולם (בדיקה) 123 עם English words בתוך.", "السلام عليكم، لا بأس في 2024"]
    hindi, japanese = (
        "हिन्दी में किताब लिखिए",
        "日本語の文章は行の途中で折り返されても空白が入らないようにする必要があります。",
    )
    parts = {
        "<p>Some <b>bold</b>, <i>slanted</i>, <code>x()</code> "
        "and <a href=https://example.com/a>a link</a>": (
            "Some **bold**, *slanted*, `x()` and [a link](https://example.com/a)"
        ),
        f"<ul><li>{long}<ol><li>One<li>Two</ol><li>Last</ul>": f"- {long}\n  1. One\n  2. Two\n- Last",
        "<pre>if x:\n    y()\n\nz()</pre><p>Done": "```\nif x:\n    y()\n\nz()\n```\n\nDone",
        f"<table>{cells}</table>": table,
        f"<table rules=rows>{cells}</table>": table,
        f"<table border>{cells}</table>": table,
        "<table border><tr><td rowspan=2>Area<td colspan=2>Sales<tr><td>Then<td>Now"
        "<tr><td>North<td><td>12</table>": (
            "| Area | Sales |  |\n| --- | --- | --- |\n| Area | Then | Now |\n| North |  | 12 |"
        ),
        **{f"<p dir=rtl>{text}": text for text in scripts},
        f"<p style='font:10pt sans-serif' lang=th>{THAI}": THAI,
        "<p style='font:10pt sans-serif' lang=ar dir=rtl>دولار شامل الضريبة": "دولار شامل الضريبة",
        "<ul style=font-size:20pt><li>One<ul><li>Two</ul></ul>": "- One\n  - Two",
        "<table width=100%><tr><td>Item<td>Count<td>Sum<tr><td>" + f"{long}<td>1<td>9.00"
        "<tr><td>Setup<td><td>1.00<tr><td><td>Tax<td>2.00</table>": (
            f"| Item | Count | Sum |\n| --- | --- | --- |\n| {long} | 1 | 9.00 |\n"
            "| Setup |  | 1.00 |\n|  | Tax | 2.00 |"
        ),
        "<p dir=rtl>היום <span dir=ltr>-3</span> מעלות ב-5 ערים": "היום -3 מעלות ב-5 ערים",
        "<p dir=rtl>لدينا 1- كتاب و 2- قلم": "لدينا 1- كتاب و 2- قلم",
        "<table border dir=rtl cellpadding=9><tr><td>שם<td>ערך<tr><td>אחד<td>-3</table>": (
            "| שם | ערך |\n| --- | --- |\n| אחד | -3 |"
        ),
        f"<p>{hindi}": hindi,
        f"<p style=width:15em>{japanese}": japanese,
        f"<p style='writing-mode:vertical-rl;height:15em'>{japanese}": japanese,
    }
    page = "".join(f"<div style=break-after:page>{part}</div>" for part in parts)
    assert pages(convert(page.encode(), "pdf", name="a.html").files[0][0]) == list(parts.values())


def test_a_thai_mark_that_is_drawn_apart_stays_on_its_letter(pages):
    meanings = stream("3 beginbfchar <41> <0E17> <69> <0E48> <44> <0E01> endbfchar")
    font, drawn = FONT.replace("<<", "<</ToUnicode @map", 1), at(50, 200, "ADDD") + at(54.4, 199, "i")
    assert pages(pdf(drawn, font=font, map=meanings)) == ["ท่กกก"]


def test_cells_that_touch_stay_apart(pages):
    rows = [("Name", "Town", "Age"), ("Ada", "Rome", 36), ("Bartholomew", "Paris", 7), ("Eve", "Oslo", 51)]
    cells = [
        [at(50 + 58 * x, 200 + 15 * y, text) for x, text in enumerate(row)] for y, row in enumerate(rows)
    ]
    clipped = "".join(f"q 48 0 59 800 re W n {a} Q {b} {c}" for a, b, c in cells)
    borders = "".join(f"{49 + 58 * x} {596 - 15 * y} 58 15 re S " for x in range(3) for y in range(4))
    table = "\n".join("| {} | {} | {} |".format(*row) for row in [rows[0], ["---"] * 3, *rows[1:]])
    one_word = "".join(f"q 0 0 500 700 re W n {part} Q " for part in cells[2][:2])
    source = pdf(clipped, borders + "".join(map("".join, cells)), one_word)
    assert pages(source) == [table, table, "BartholomewParis"]


def test_a_gap_beside_east_asian_text_is_a_space_only_if_one_was_typed(pages):
    font = FONT.replace("<<", "<</ToUnicode @map", 1)
    meanings = stream("2 beginbfchar <41> <5E74> <42> <B144> endbfchar")
    runs = "(24)-250(A)-250(3)-250(A)", "(24 A 3)", "(24)-250(B 3)-250(B)", "(24)-250(B)"
    source = pdf(*(f"BT /F 10 Tf 50 500 Td [{run}] TJ ET" for run in runs), font=font, map=meanings)
    assert pages(source) == ["24年3年", "24 年 3", "24년 3년", "24 년"]


def test_pages_that_wait_in_a_file_keep_their_place(pages):
    texts = [f"Pear {n}" for n in range(reading.HELD_PAGES + 2)]
    assert pages(pdf(*(at(50, 400, text) for text in texts))) == texts


def letters(text):
    return Counter(filter(str.isalnum, unicodedata.normalize("NFKD", text)))


@pytest.mark.parametrize("name", ["pdf/multilang.pdf", "pdf/three-pages.pdf", "../samples/text/table.pdf"])
def test_no_letter_of_a_real_file_is_lost_or_doubled(convert, name):
    if not (path := corpus(name)).exists():
        pytest.skip("the shared samples are not beside this checkout")
    drawn = "".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path))
    assert letters(convert(path, "txt").files[0][0].read_text()) == letters(drawn)


def test_an_ornament_of_a_symbol_font_is_a_bullet(convert):
    if not (path := corpus("../samples/text/table.pdf")).exists():
        pytest.skip("the shared samples are not beside this checkout")
    assert "\n- Furnishing financial services" in convert(path, "md").files[0][0].read_text()


def scattered(seed):
    """Words in rough rows and columns, among rules. No two have the same number."""
    chance, words = random.Random(seed), []
    step, pitch = chance.choice([8, 12, 20]), chance.choice([28, 40, 90])
    for n in range(chance.randrange(1, 120)):
        x, y = 50 + chance.randrange(6) * pitch, 200 + chance.randrange(14) * step
        x, y = x + chance.choice([0, 0, 0, chance.uniform(-20, 20)]), y + chance.choice([0, 0, 0, -4, 3])
        text = chance.choice(
            [f"w{n + 1000}", f"W{n + 1000}.", f"{n + 1000}", f"{n + 1000}-", "•", "a)", "-", "א", "." * 8]
        )
        size, style = chance.choice([10, 10, 10, 6, 16]), chance.choice([0, 0, 0, 1, 32])
        words.append(Word(text, x, x + chance.choice([0, 25, 25, 120]), y, size, style, n, True))
    if seed % 2:
        words.sort(key=lambda word: (word.base, word.left))
    xs, ys = [48 + n * pitch for n in range(7)], [190 + n * step * 2 for n in range(8)]
    rules = [Box(x, chance.choice(ys[:3]), x, chance.choice(ys[-3:])) for x in xs if chance.random() < 0.6]
    rules += [Box(xs[0], y, xs[-1], y) for y in ys if seed % 3 == 0 and chance.random() < 0.8]
    return Sheet(1, Box(0, 0, 600, 800), Turn(), words, rules, scanned=seed % 7 == 0)


def test_no_layout_loses_a_word():
    for seed in range(200):
        sheet = scattered(seed)
        numbers = {number for word in sheet.words for number in re.findall(r"\d{4}", word.text)}
        [(_, blocks)] = reading.pages([sheet], pypdfium2.PdfDocument.new())
        rows = [Counter(re.findall(r"\d{4}", line)) for line in "".join(plain.pieces(blocks)).split("\n")]
        assert set().union(*rows) == numbers, seed  # a merged cell is in each of its rows
        assert all(count == 1 for row in rows for count in row.values()), seed
