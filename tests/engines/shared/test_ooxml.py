"""Finding the parts of an OOXML package."""

import io
import zipfile
from xml.etree import ElementTree

import pytest

from recast_engines.shared.ooxml import (
    Package,
    Relationship,
    parse_relationships,
    relationship_id,
    write_relationships,
)
from tests.engines.samples import zipped

TRANSITIONAL = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
STRICT = "http://purl.oclc.org/ooxml/officeDocument/relationships"


def listing(kind, target, *, types=TRANSITIONAL, external=False):
    return write_relationships([Relationship("r1", f"{types}/{kind}", target, external)])


def package(parts):
    return Package(io.BytesIO(zipped(parts)))


@pytest.mark.parametrize(
    ("target", "part"),
    [
        ("sheets/a.xml", "xl/sheets/a.xml"),
        ("./sheets/a.xml", "xl/sheets/a.xml"),
        ("/sheets/a.xml", "sheets/a.xml"),
        ("../sheets/a.xml", "sheets/a.xml"),
        ("../../../a.xml", "a.xml"),
        ("a%20%C3%A9.xml", "xl/a é.xml"),
        ("a%20b.xml", "xl/a%20b.xml"),
        ("a b.xml", "xl/a%20b.xml"),
        ("a&b's.xml", "xl/a&b's.xml"),
        ("Sheets/A.xml", "XL/sheets/a.XML"),
        ("..\\sheets\\a.xml", "sheets/a.xml"),
        ("sheets/a.xml", "xl\\sheets\\a.xml"),
        ("a.xml", "/xl/a.xml"),
        ("a.xml#top", "xl/a.xml"),
    ],
)
def test_a_target_leads_to_its_part(target, part):
    found = package({"xl/_rels/book.xml.rels": listing("worksheet", target), part: b"<a/>"})
    assert found.related("xl/book.xml", "worksheet") == {"r1": part}
    assert found.parse(part).tag == "a"


def test_the_exact_name_wins_over_another_spelling():
    found = package({"a.xml": b"", "A.xml": b""})
    assert [found.find(name) for name in ("a.xml", "A.xml", "b.xml")] == ["a.xml", "A.xml", None]


@pytest.mark.parametrize("types", [TRANSITIONAL, STRICT])
@pytest.mark.parametrize("main", ["book.xml", "XL\\Book2.xml"])
def test_the_main_part_may_have_any_name(types, main):
    folder = "xl/" if "XL" in main else ""
    found = package(
        {
            "_rels/.rels": listing("officeDocument", main, types=types),
            main: f'<sheet xmlns:r="{types}" id="other" r:id="r1"/>'.encode(),
            f"{folder}_RELS/{main.rpartition(chr(92))[2]}.RELS": listing("worksheet", "a.xml", types=types),
            f"{folder}a.xml": b"",
        }
    )
    assert found.main == main and len(found.relationship_parts()) == 2
    assert found.related(main, "worksheet") == {relationship_id(found.parse(main)): f"{folder}a.xml"}


def test_what_is_external_missing_or_of_another_kind_is_no_related_part():
    for xml in (
        listing("slide", "a.xml", external=True),
        listing("slide", "b.xml"),
        listing("notesSlide", "a.xml"),
    ):
        found = package({"_rels/deck.xml.rels": xml, "a.xml": b""})
        assert list(found.relationships("deck.xml")) == ["r1"]
        assert found.related("deck.xml", "slide") == found.related("a.xml", "slide") == {}
    with pytest.raises(ValueError, match="no main part"):
        found.main  # noqa: B018


def test_relationships_are_read_in_any_spelling_and_written_back():
    xml = """<p:Relationships xmlns:p="http://schemas.openxmlformats.org/package/2006/relationships">
        <!-- <p:Relationship Id="old"/> -->
        <p:Relationship TargetMode = 'External' Target='a?b&amp;c>d' Type='t/image' Id='r1'/>
    </p:Relationships>"""
    read = parse_relationships(xml.encode("utf-16"))
    assert read == [Relationship("r1", "t/image", "a?b&c>d", external=True)]
    assert parse_relationships(written := write_relationships(read)) == read
    assert ElementTree.fromstring(written)[0].tag == ElementTree.fromstring(xml)[0].tag


def test_a_small_part_is_read_or_refused_as_zipfile_would(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.xml", b"<a>words and words</a>")

    def outcome(reader):
        try:
            with reader(path) as archive:
                return archive.read("a.xml")
        except Exception as error:
            return type(error)

    assert outcome(Package) == b"<a>words and words</a>"
    whole = path.read_bytes()
    with path.open("r+b", buffering=0) as file:
        for at in range(len(whole)):
            file.seek(0)
            file.write(whole[:at] + bytes([whole[at] ^ 0x21]) + whole[at + 1 :])
            assert outcome(Package) == outcome(zipfile.ZipFile), at
