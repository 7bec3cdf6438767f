"""Several files, or a container, as one output."""

import itertools
import json
import os
import zipfile

import pikepdf
import pypdfium2
import pytest
from PIL import Image, ImageDraw, ImageFont

from recast.errors import RequestError
from recast.formats import Recipe
from recast.messages.limits import Limits
from recast.messages.output import Output
from recast_engines import Engines, Source, TooHeavy
from recast_engines.isolation.memory import usage
from recast_engines.isolation.supervisor import Supervisor
from tests.engines import clips
from tests.engines.pdfs import build, packed, stream, words
from tests.engines.samples import document, look, page_texts, refused, saved, zipped


@pytest.fixture
def merge(engines, tmp_path):
    """A file is its bytes, or those and a `Source`'s keywords."""
    numbers = itertools.count()

    def merge(files, *outputs, using=engines, **terms):
        sources = []
        for name, file in files.items():
            content, keywords = (file, {}) if isinstance(file, bytes) else file
            (path := tmp_path / f"part{next(numbers)}").write_bytes(content)
            sources.append(Source(path, name, **keywords))
        wanted = [Output(format=each) if isinstance(each, str) else Output(**each) for each in outputs]
        return using.convert(sources, wanted, tmp_path / f"merged{next(numbers)}", name="all", **terms)

    return merge


def pdf(*texts):
    return build([words(text) for text in texts])


def texts(path):
    return [text.strip() for text in page_texts(path)]


def outline(path):
    toc = pypdfium2.PdfDocument(path).get_toc()
    return [("  " * each.level + each.get_title(), each.get_dest().get_index() + 1) for each in toc]


def said(result):
    return [warning.message for warning in result.warnings]


def rich(value):
    """Two pages with all that must survive, under the same names whatever the value."""
    link = "<</Subtype/Link/Rect[0 0 9 9]%s>>"
    return build(
        [
            (
                words(f"{value} one") + "/OC /L BDC 0 0 300 100 re f EMC",
                "/StructParents 0/Resources<</Font<</F @font>>/Properties<</L @layer>>>>"
                "/Annots[@field @named @old @placed @note]",
            ),
            words(f"{value} two"),
        ],
        "/Outlines @outlines/Names<</Dests<</Names[(end)[@p2/Fit]]>>>>/Dests<</old[@p2/Fit]>>"
        "/AcroForm<</Fields[@field]/DA(/F 9 Tf)/DR<</Font<</F @font>>>>>>/PageLabels<</Nums[0<</S/r>>]>>"
        "/OCProperties<</OCGs[@layer]/D<</BaseState/OFF>>>>/StructTreeRoot @tags",
        outlines="<</First @mark/Last @mark/Count 1>>",
        mark=f"<</Title({value} end)/Parent @outlines/Dest(end)>>",
        field=f"<</Subtype/Widget/FT/Tx/T(name)/V({value})/Rect[200 250 290 270]>>",
        named=link % "/A<</S/GoTo/D(end)>>",
        old=link % "/Dest/old",
        placed=link % "/Dest[1/Fit]",
        note="<</Subtype/Text/Rect[0 280 9 289]/Contents(Note)>>",
        layer="<</Type/OCG/Name(Draft)>>",
        tags="<</Type/StructTreeRoot/K @tag/ParentTree<</Nums[0[@tag]]>>>>",
        tag=f"<</S/P/P @tags/Pg @p1/K 0/Alt({value})>>",
    )


def test_a_merge_keeps_what_each_pdf_has_and_keeps_it_apart(merge):
    signed = build(
        [(words("signed"), "/Annots[@field]")],
        "/AcroForm<</Fields[@field]/SigFlags 3>>",
        field="<</Subtype/Widget/FT/Sig/T(s)/Rect[0 0 0 0]/V<</Type/Sig/ByteRange[0 1 2 3]/Contents(x)>>>>",
    )
    files = {"a.pdf": rich("A"), "b.pdf": (packed(rich("B"), "key"), {"title": "Ünï"}), "c.pdf": signed}
    result = merge(
        files, "pdf", {"format": "png", "pages": 3}, {"format": "pdf", "pages": "4-"}, password="key"
    )
    [path], [image], [excerpt] = result.files
    assert texts(path) == ["A one", "A two", "B one", "B two", "signed"]
    assert outline(path) == [("a.pdf", 1), ("  A end", 2), ("Ünï", 3), ("  B end", 4), ("c.pdf", 5)]
    assert outline(excerpt) == [("Ünï", 1), ("  B end", 1), ("c.pdf", 2)]
    assert (result.source_info.format, result.source_info.pages, image.name) == ("bundle", 5, "all-3.png")
    for page in look(path, 0), look(path, 2), look(image):  # the layer's black box stays off
        assert page.convert("L").getpixel((page.width // 2, page.height - 9)) == 255
    assert [message[:37] for message in said(result)] == ["c.pdf: The PDF's digital signatures w"]
    with pikepdf.open(path) as merged:
        root, places = merged.Root, pikepdf.NameTree(merged.Root.Names.Dests)
        assert not merged.check_pdf_syntax()
        assert (root.Outlines.Count, root.Outlines.First.Count) == (3, -1)
        assert [page.label for page in merged.pages] == ["i", "ii", "i", "ii", "5"]
        assert {str(field.T): str(field.V) for field in root.AcroForm.Fields} == {"name": "A", "name_2": "B"}
        for first, field, value in zip((0, 2), root.AcroForm.Fields, "AB", strict=True):
            widget, named, old, placed, note = (page := merged.pages[first]).Annots
            ends = places[str(named.A.D)], places[str(old.Dest)], placed.Dest
            assert {end[0].objgen for end in ends} == {merged.pages[first + 1].objgen}
            assert (widget.objgen, note.Contents) == (field.objgen, "Note")
            [tag] = pikepdf.NumberTree(root.StructTreeRoot.ParentTree)[page.StructParents]
            assert (tag.Alt, tag.Pg.objgen, tag.P.objgen) == (value, page.objgen, root.StructTreeRoot.objgen)


def test_a_form_draws_clears_sends_and_sums_only_its_own_fields(merge):
    def form(flag):
        widget = "<</Subtype/Widget/FT/%s/Rect[20 20 200 50]>>"
        return build(
            [("", "/Annots[@price @sum @clear @send]")],
            "/AcroForm<</Fields[@price @sum @clear @send]/CO[@sum]"
            f"/DA(/F 9 Tf)/DR<</Font<</F @font>>>>{flag}>>",
            price=widget % "Tx/T(price)/V(42)/AP<</N @look>>",
            sum=widget % "Tx/T(sum)/AA<</C<</S/JavaScript/JS(getField)>>>>",
            clear=widget % "Btn/T(clear)/A<</S/ResetForm/Fields[(sum)]/Flags 1/Next<</S/Hide/T(sum)>>>>",
            send=widget % "Btn/T(send)/A<</S/SubmitForm>>",
            look=stream("(Saved) Tj", "/Subtype/Form/BBox[0 0 180 30]"),
        )

    result = merge({"a.pdf": form(""), "b.pdf": form("/NeedAppearances true")}, "pdf")
    assert [message[:32] for message in said(result)] == ["b.pdf: The form's fields were re"]
    with pikepdf.open(result.files[0][0]) as merged:
        assert "/NeedAppearances" not in merged.Root.AcroForm and len(merged.Root.AcroForm.CO) == 1
        for page, end, shown in zip(merged.pages, ("", "_2"), (b"(Saved)", b"(42)"), strict=True):
            price, total, clear, send = page.Annots
            assert shown in price.AP.N.read_bytes() and ("/C" in total.AA) == (not end)
            reached = clear.A.Fields, clear.A.Next.T, send.A.Fields
            names = [" ".join(str(field.T) for field in fields) for fields in reached]
            assert names == [
                each.format(end)
                for each in ("price{0} clear{0} send{0}", "sum{0}", "price{0} sum{0} clear{0} send{0}")
            ]


def test_a_pdf_that_skips_the_pdf_engine_gets_the_same_checks(merge):
    turned = build([words("turned")], tree="/Rotate 90/CropBox[0 0 200 300]/Resources<</Font<</F @font>>>>")
    sound = packed(pdf("sound " * 20))
    at = sound.rindex(b"stream\nx\x9c") + 9
    files = {
        "1.pdf": turned,
        "2.pdf": pdf("one", "two").replace(b"/Count 2", b"/Count 1"),
        "3.pdf": sound[:at] + b"\xff" + sound[at + 1 :],
        "4.pdf": saved(Image.new("L", (9, 9)), "PNG"),
    }
    result = merge({"z.zip": zipped(files)}, "pdf")
    assert texts(path := result.files[0][0])[1:] == ["turned", "one", "two", ""]
    assert pypdfium2.PdfDocument(path).get_page_size(1) == (300, 200)
    assert [message[:25] for message in said(result)] == [
        "z.zip/3.pdf: Not included",
        "z.zip/4.pdf: The file is ",
    ]


def test_a_pdf_that_only_the_merge_cannot_read_is_left_out_of_its_container(merge):
    nested = {f"f{number}": f"<</Kids[@f{number + 1}]>>" for number in range(1100)}
    deep = build([words("deep")], "/AcroForm<</Fields[@f0]>>", **nested, f1100="<<>>")
    result = merge({"z.zip": zipped({"a.pdf": pdf("a"), "b.pdf": deep})}, "pdf")
    listed, kept = texts(result.files[0][0])
    assert "b.pdf" in listed and kept == "a" and said(result)[0].startswith("z.zip/b.pdf: Not included")
    with refused("corrupt_input", "^b.pdf: The pdf file is damaged"):
        merge({"a.pdf": pdf("a"), "b.pdf": deep}, "pdf")


def test_pages_pick_from_a_source_and_from_a_container(merge):
    packed_pages = zipped({"1.pdf": pdf("z1", "z2"), "2.pdf": pdf("z3"), "3.pdf": pdf("z4")})
    files = {"a.pdf": (pdf("a1", "a2", "a3"), {"pages": "2-"}), "z.zip": (packed_pages, {"pages": "2-3"})}
    [path], [text] = merge(files, "pdf", {"format": "txt", "pages": "2-3"}).files
    assert texts(path) == ["a2", "a3", "z2", "z3"]
    assert outline(path) == [("a.pdf", 1), ("z.zip", 3), ("  1.pdf", 3), ("  2.pdf", 4)]
    assert text.read_text().split() == ["a3", "z2"]


def test_what_is_found_after_the_merge_names_its_source(merge):
    files = {"a.pdf": pdf("a"), "b.pdf": build([words("seen") + words("off", y=900)]), "c.pdf": pdf("c")}
    one, some = said(merge(files, {"format": "txt", "pages": 2}, {"format": "txt", "pages": "2-"}))
    assert one.startswith("b.pdf: The file has") and some.startswith("One or more of b.pdf, c.pdf: The")
    with refused("limit_exceeded", "^plan.pdf: .* megapixels"):
        merge(
            files | {"plan.pdf": build([("", "/MediaBox[0 0 14000 14000]")])},
            {"format": "png", "pages": "3-"},
        )


def test_a_zip_is_a_tree_and_lists_what_it_leaves_out(convert):
    script = b"<p>Static</p><script>document.write('Ran')</script>"
    inner = zipped({"deep.pdf": pdf("deep"), "x.bin": b"\0\1\2"})
    files = {
        **{"top/10.pdf": pdf("ten"), "top/2.pdf": pdf("two"), "top/Sub/page.html": script},
        **{"top/Sub/in.zip": inner, "top/cut.pdf": pdf("cut")[:200], "top/lock.pdf": packed(pdf("x"), "key")},
        **{"top/y.bin": b"\0\1\2", "top/Thumbs.db": b"\0", "__MACOSX/top/._2.pdf": b"\0"},
    }
    result = convert(zipped(files), "pdf", name="claim.zip")
    [[path]] = result.files
    assert outline(path) == [
        *(("Files not included", 1), ("2.pdf", 2), ("10.pdf", 3), ("Sub", 4), ("  in.zip", 4)),
        *(("    Files not included", 4), ("    deep.pdf", 5), ("  page.html", 6)),
    ]
    listed, *rest = texts(path)
    assert all(each in listed for each in ("cut.pdf", "damaged", "lock.pdf", "encrypted", "y.bin"))
    assert "x.bin" in rest[2] and rest[:2] + rest[3:] == ["two", "ten", "deep", "Static"]
    assert [message.partition(": ")[0] for message in said(result)] == [
        *("claim.zip/cut.pdf", "claim.zip/lock.pdf", "claim.zip/Sub/in.zip/x.bin, claim.zip/y.bin"),
        "claim.zip/Sub/page.html",
    ]


def test_a_portfolio_gives_its_documents(convert):
    portfolio = build(
        [words("Cover")],
        "/Collection<</Folders<</ID 0/Child<</ID 1/Name(Old)>>>>>>"
        "/Names<</EmbeddedFiles<</Names[(<1>b)<</UF(b.txt)/EF<</F @b>>>>(a)<</F(a.pdf)/EF<</F @a>>>>]>>>>",
        a=stream(pdf("Contract").decode("latin-1"), "/Type/EmbeddedFile"),
        b=stream("Letter", "/Type/EmbeddedFile"),
    )
    result = convert(packed(portfolio, "key"), "pdf", "txt", name="p.pdf", password="key")
    [path], [text] = result.files
    assert (result.source_info.format, said(result)) == ("portfolio", [])
    assert outline(path) == [("Cover", 1), ("a.pdf", 2), ("Old", 3), ("  b.txt", 3)]
    assert text.read_text().split() == ["Cover", "Cover", "a.pdf", "Contract", "Old", "b.txt", "Letter"]


def test_sound_pdfs_are_joined_once_and_an_early_join_never_outvotes_a_check(merge, engines, monkeypatch):
    tasks, run = [], Supervisor.run

    def counted(self, assignment, constraints):
        tasks.append(assignment)
        return run(self, assignment, constraints)

    monkeypatch.setattr(Supervisor, "run", counted)
    monkeypatch.setattr(engines._workers, "lanes", 2)
    result = merge({"a.pdf": pdf("One", "Two"), "b.pdf": pdf("Three")}, "pdf")
    assert outline(result.files[0][0]) == [("a.pdf", 1), ("b.pdf", 3)] and result.source_info.pages == 3
    [join] = [task for task in tasks if not task.survey]
    assert not join.inputs[0].origins[0].pages  # it began before they were counted
    cut_off = pdf("Two") + b"\n99 0 obj\n<<"  # the join alone would take it
    with pytest.raises(RequestError, match=r"^b\.pdf: "):
        merge({"a.pdf": pdf("One"), "b.pdf": cut_off}, "pdf")


def test_markdown_names_a_source_without_the_folders_that_it_is_in(merge):
    files = {"/home/private/a.txt": b"One", "private/b.zip": zipped({"c.txt": b"Two"})}
    text = merge(files, "md").files[0][0].read_text()
    assert "<!-- source a.txt -->" in text and "<!-- source b.zip/c.txt -->" in text
    assert "private" not in text


def test_text_comes_from_each_part_with_scans_counted_in_the_bundles_pages(merge):
    scan = Image.new("L", (900, 300), 255)
    ImageDraw.Draw(scan).text((40, 100), "Water damage report", font=ImageFont.load_default(60))
    note = b"# Title\n\nSee[^1] and `[^1]`.\n\n```\n# code [^1]\n```\n\n[^1]: Why.\n"
    files = {"a.docx": document("One", "Two"), "scan.png": saved(scan, "PNG", dpi=(200, 200))}
    result = merge(files | {"m.md": note, "n.md": note}, "md")
    text = result.files[0][0].read_text()
    assert text.startswith("<!-- source a.docx -->\n\n# a.docx\n\nOne\n") and "Water damage report" in text
    for number in 3, 4:
        assert (
            f"## Title\n\nSee[^{number}-1] and `[^1]`.\n\n```\n# code [^1]\n```\n\n[^{number}-1]: Why" in text
        )
    searchable = merge(files, {"format": "pdf", "ocr": True})
    assert result.outputs[0].ocr_pages == searchable.outputs[0].ocr_pages == "3"
    assert "damage" in texts(searchable.files[0][0])[2]


@pytest.mark.parametrize(
    ("file", "code", "says"),
    [
        (pdf("cut")[:200], "corrupt_input", "^b: The pdf file is damaged"),
        (packed(pdf("x"), "key"), "password_required", "^b: "),
        ((pdf("x"), {"pages": "2"}), "unsupported_conversion", "^b: The file ends before"),
        (zipped({"x.bin": b"\0\1"}), "unsupported_conversion", "^b: Nothing in the zip .* x.bin: "),
        (zipped({"x.pdf": packed(pdf("x"), "key")}), "password_required", "^b: Nothing in the zip"),
    ],
    ids=range(5),
)
def test_the_first_named_source_that_fails_fails_the_request(merge, file, code, says):
    with refused(code, says):
        merge({"a": pdf("a"), "b": file, "c": zipped({})}, "pdf")


def test_limits_count_the_whole_tree(merge):
    three = zipped(dict.fromkeys(["a.pdf", "b.pdf", "c.pdf"], pdf("x")))
    large = zipped({"a.bin": bytes(600_000)})
    with Engines(Limits(containedFiles=5, containerDepth=2, unpackedMegabytes=1)) as strict:
        for files, says in [
            ({"a.zip": three, "b.zip": three}, "b.zip: .* contained files: 6"),
            ({"a.zip": zipped({"b.zip": zipped({"c.zip": three})})}, "a.zip/b.zip/c.zip: .* depth: 3"),
            (
                {"a.zip": large, "b.zip": zipped({"c.zip": large}, zipfile.ZIP_STORED)},
                "b.zip/c.zip: .* megabytes",
            ),
        ]:
            with refused("limit_exceeded", says):
                merge(files, "pdf", using=strict)


def test_an_optional_output_may_fail_alone(convert, merge, tmp_path):
    missing, mp3 = {"format": "png", "pages": 9, "optional": True}, {"format": "mp3", "optional": True}
    spare = {"format": "png", "pages": 1, "optional": True}
    for result in (
        convert(pdf("a"), missing, "pdf", mp3, spare, name="all.pdf"),
        merge({"a.pdf": pdf("a")}, missing, "pdf", mp3, spare),
    ):
        assert [[path.name for path in files] for files in result.files] == [
            [],
            ["all.pdf"],
            [],
            ["all.2-1.png"],
        ]
        assert [bool(output.error) for output in result.outputs] == [True, False, True, False]
        assert "ends before" in result.outputs[0].error.message
    clips.ffmpeg("-f", "lavfi", "-i", "color=blue:s=64x48:d=0.2", silent := tmp_path / "silent.mp4")
    sound, poster = convert(silent, mp3, "jpg").outputs
    assert (sound.error.code, len(poster.files)) == ("unsupported_conversion", 1)
    with refused("unsupported_conversion", "ends before"):
        convert(pdf("a"), missing, mp3, name="a.pdf")
    with refused("password_required"):
        convert(packed(pdf("a"), "key"), mp3, spare, name="a.pdf")


POST = (
    Recipe("post", ("json",), (), unpacks=True),
    Recipe("post", ("json", "txt"), ("pdf",)),
    Recipe("post", ("pdf",), ("pdf",), joins=True),
    Recipe("post", ("pdf",), ("pdf",), extra="ocr"),
)


def test_a_containers_own_page_knows_the_fate_of_its_parts(merge, stub_engines):
    engines = stub_engines(recipes=POST, baseSeconds=1)
    mail = json.dumps({"a.txt": "one", "b.txt": "hang", "c.json": {"d.pdf": ""}}).encode()
    pages, sources = merge({"m.json": mail}, "pdf", {"format": "pdf", "ocr": True}, using=engines).files
    assert pages[0].read_text().splitlines() == [
        "a.txt: included, b.txt: The conversion was stopped, c.json: included",
        "one",
        "d.pdf: The file is empty; save or",
    ]
    assert sources[0].read_text() == "m.json m.json/a.txt m.json/c.json"
    with refused("unavailable", "^m.json/a.txt: Down"):  # which also ends the part that hangs beside it
        merge({"m.json": b'{"a.txt": "down", "b.txt": "hang"}'}, "pdf", using=engines)

    slow = {f"{number}.txt": b"slow" for number in range(200)}
    with pytest.raises(TooHeavy, match="2,000 s together"):
        merge(slow, "pdf", using=engines, seconds=20, refuse_heavy=True)


def test_parts_that_fit_in_memory_only_one_at_a_time_succeed(merge, stub_engines):
    engines = stub_engines(
        instance_megabytes=usage(os.getpid(), children=False).private / 0.9 + 290, recipes=POST
    )
    engines._workers.lanes = 2
    result = merge({"a.txt": b"large", "b.txt": b"large"}, "pdf", using=engines)
    assert result.files[0][0].read_text().split() == ["150000000"] * 2
