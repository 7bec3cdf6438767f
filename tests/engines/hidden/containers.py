"""A mail's own body, and a file that is inside a mail that is inside a zip."""

import zipfile

from tests.engines import mails
from tests.engines.hidden.documents import VISIBLE, kinds, word_file


def build_msg(folder, engines):
    body = rb"{\rtf1 %b {\v Vanishword}{\deleted Struckword}{\*\annotation Commentword}}" % VISIBLE.encode()
    (path := folder / "hiding.msg").write_bytes(mails.msg({0x1009: mails.packed_rtf(body)}))
    return path, VISIBLE, kinds(TEXT="Vanishword", DELETED_TEXT="Struckword", COMMENTS="Commentword")


def build_zip(folder, engines):
    file, markers = word_file()
    with zipfile.ZipFile(path := folder / "hiding.zip", "w") as archive:
        archive.writestr("a.eml", mails.eml(mails.attached("a.docx", file)))
    return path, VISIBLE, markers


SOURCES = {"msg": build_msg, "zip": build_zip}
