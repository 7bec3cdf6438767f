import pytest

from tests.engines.every_format import sample


@pytest.mark.parametrize(
    ("source", "output", "ignored"),
    [
        ("docx", {"format": "pdf", "page_size": "a5", "margin": "1in"}, ["page_size", "margin"]),
        ("docx", {"format": "png", "width": 64, "encoding": "cp1252", "fit_width": True}, []),
        ("docx", {"format": "pdf", "width": 64, "quality": 50}, ["width"]),
        ("pdf", {"format": "pdf", "page_numbers": False, "fit": "inside", "pdfa": False, "params": {}}, []),
        ("jpg", {"format": "png", "stamp": "DRAFT"}, ["stamp"]),
        ("html", {"format": "png", "page_size": "a5", "dpi": 30}, []),
        ("jpg", {"format": "png", "dpi": 300, "width": 8}, ["dpi"]),
        ("xlsx", {"format": "csv", "encoding": "cp1252", "delimiter": ";"}, ["encoding"]),
        ("csv", {"format": "csv", "encoding": "cp1252"}, []),
    ],
)
def test_an_option_that_a_user_would_miss_is_a_warning(
    convert, engines, old_files, tmp_path, source, output, ignored
):
    result = convert(sample(source, engines, old_files, tmp_path), output, name=f"a.{source}")
    messages = [warning.message for warning in result.warnings if warning.code == "option_ignored"]

    assert [message.split("`")[1] for message in messages] == ignored
    assert all(f"from {source} to {output['format']}" in message for message in messages)
