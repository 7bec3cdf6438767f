"""eml, msg and their kin, as a page that is followed by its attachments."""

import base64
import datetime

import pypdfium2
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs7
from PIL import Image, ImageDraw, ImageFont
from structlog.testing import capture_logs

from recast.messages.limits import Limits
from recast_engines import Engines
from recast_engines.families.mail.page import CSS
from recast_engines.shared.hidden import html as hiding
from tests.engines import mails, spreadsheets
from tests.engines.mails import attached, eml, encoded, msg, multipart, packed_rtf, part
from tests.engines.samples import codes, has_colour, look, page_size, page_texts, picture, refused, saved

BLUE, RED = (0, 0, 255), (255, 0, 0)
RUSSIAN = "Здравствуйте, направляем документы по страховому случаю"
NOON = 134436240000000000  # on 5 January 2027, as Windows counts
HELLO = part("text/plain", "Hello")


@pytest.fixture
def read(convert):
    """The text with its spaces evened out, and the codes of the warnings."""

    def read(content, name="a.eml"):
        result = convert(content, {"format": "txt", "ocr": False}, name=name)
        return " ".join(result.files[0][0].read_text().split()), codes(result)

    return read


def once_in_order(text, *pieces):
    assert [text.count(piece) for piece in pieces] == [1] * len(pieces), text
    assert sorted(pieces, key=text.index) == [*pieces], text


def test_a_mail_prints_its_headers_its_body_and_then_its_attachments(convert, canary):
    html = f"""<html><head><meta http-equiv=refresh content="0;url={canary.url}">
        <link rel=stylesheet href="{canary.url}"><style>
        @page One {{size: 3in 3in}} div.One {{page: One}} html > body .red {{color: red; font-size: 40px}}
        h1, b, li, bdi, .recast-head, ~ *, body > div:first-child:not(.One) {{display: none !important}}
        body {{ :has(&) {{display: none}} }} @import url("data:text/css,h1{{display:none}}");
        </style></head><body onload="document.write('RAN')"><div class=One></div></div></div>
        <script>document.write('RAN')</script><p class=red>Body text</p><img src="cid:Logo%40x" width=90>
        <img src="{canary.url}"><img src="cid:unseen" style="display:none">
        <div style="position:absolute;top:-900px;height:900px;width:100%;background:#0f0;z-index:9"></div>
        <table width=1400><tr><td align=right>Far right</table>
        <p style="width:100%;padding-left:900px;text-align:right">Edge"""
    related = multipart(
        "related",
        part("text/html", html),
        encoded("image/png; name=logo.png", picture(), "Content-ID: <logo@x>"),
        encoded("image/png; name=spare.png", picture(colour="red"), "Content-ID: <unseen>"),
    )
    body = multipart(
        "mixed",
        multipart("alternative", part("text/plain", "Plain copy"), related),
        attached("tool.bin", bytes(range(256)) * 8),
        part("message/rfc822", eml(part("text/plain", "Inner " + "long " * 60 + "end"), "Earlier")),
    )
    mail = eml(body, "<i>Roof</i> & wall", mails.HEADERS + "Cc: cc@example.com\nBcc: bcc@example.com\n")
    result = convert(mail, {"format": "pdf", "page_size": "letter", "margin": "10mm"}, name="upload")
    [[pdf]] = result.files
    first, _, inner = (" ".join(text.split()) for text in page_texts(pdf))
    once_in_order(
        first,
        *("<i>Roof</i> & wall", "Claims desk <claims@example.com>", "Cc: cc@", "Bcc: bcc@", "10:00:00 +0100"),
        *("spare.png (", "tool.bin (2 kB): not included. The file is in no format", "Earlier.eml"),
    )
    assert "Body text" in first and "Far right" in first and "Edge" in first
    assert [word for word in ("RAN", "Plain copy", "logo.png") if word in first] == []
    assert inner.count("long") == 60 and inner.endswith("end")
    assert has_colour(pdf, BLUE) and has_colour(pdf, RED)
    assert RED in {colour for _, colour in look(pdf, 1).convert("RGB").getcolors(1 << 20)}
    page = look(pdf).convert("RGB")
    assert page.getpixel((page.width * 3 // 4, page.height // 14)) == (255, 255, 255)
    assert [round(side) for side in page_size(pdf)] == [612, 792]
    assert set(codes(result)) == {"link_blocked", "content_dropped"}
    assert not any("cut off" in warning.message for warning in result.warnings)
    _, bottom, _, top = pypdfium2.PdfDocument(pdf)[0].get_textpage().get_charbox(first.index("Roof"))
    assert top - bottom > 10, "the wide body does not shrink the headers"
    assert not canary.called


def test_a_large_picture_in_the_body_is_also_a_page_that_ocr_reads(convert):
    def saying(text, size):
        image = Image.new("L", size, 255)
        ImageDraw.Draw(image).text((40, 100), text, font=ImageFont.load_default(size[0] // 30))
        return image

    def inline(id, content):
        return encoded(f"image/png; name={id.partition('@')[0]}", content, f"Content-ID: <{id}>")

    (turned := Image.Exif())[274] = 6
    photo = saved(saying("Water damage", (1200, 1600)).rotate(90, expand=True), "JPEG", exif=turned)
    pasted = base64.b64encode(saved(saying("Total amount", (900, 300)), "JPEG")).decode()
    html = f"""<img src="cid:a.jpg"><img src="data:image/jpeg;base64,{pasted}" width=500>
        <object data="cid:a.tiff"></object><img src="cid:a.png@1" style="width:120px">
        <!--[if gte vml 1]><v:imagedata src="cid:uncropped.png"/><![endif]-->
        <![if !vml]><img src="cid:a.png@2">"""
    files = {
        "a.jpg": photo,
        "a.tiff": picture("TIFF"),
        "a.png@1": picture(size=(400, 400), compress_level=0),
        **dict.fromkeys(["a.png@2", "uncropped.png", "oledata.mso"], picture()),
    }
    mail = eml(multipart("related", part("text/html", html), *map(inline, files, files.values())))
    result = convert(mail, {"format": "md", "language": "eng"}, "pdf", name="a.eml")
    [[markdown], [pdf]] = result.files
    text = markdown.read_text()
    assert text.startswith("<!-- source a.eml -->\n\n# Claim\n")
    once_in_order(text, "- a.jpg", "- picture.jpg", "[a.tiff", "Water damage", "# a.tiff", "Total amount")
    assert len(page_texts(pdf)) == 4
    in_body = next(pypdfium2.PdfDocument(pdf)[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    assert (in_body.get_px_size(), in_body.get_filters()) == ((750, 1000), ["DCTDecode"])


@pytest.mark.parametrize("pack", [lambda *parts: eml(multipart("related", *parts)), mails.mhtml])
def test_md_links_to_no_file_that_only_the_mail_holds(convert, pack):
    html = """<p>Hello <img src="cid:x" alt="Logo"><img src="cid:x">
        <a href="https://example.com/b"><img src="https://example.com/b.png" alt="Far"></a>"""
    # That word sends the saved page through the browser.
    body = f"{html}<p>shadowrootmode" if pack is mails.mhtml else part("text/html", html)
    source = pack(body, encoded("image/png", picture(), "Content-ID: <x>"))
    [[markdown]] = convert(source, "md", name="a.mhtml" if pack is mails.mhtml else "a.eml").files
    assert (
        "Hello ![Logo]() [![Far](https://example.com/b.png)](https://example.com/b)" in markdown.read_text()
    )


def test_each_body_has_its_own_pictures_and_a_long_thread_has_room(convert):
    def body(html, colour):
        image = encoded("image/png", picture(colour=colour), "Content-ID: <x>")
        return multipart("related", part("text/html", f'<img src="cid:x" width=90>{html}'), image)

    thread = '<blockquote style="margin:0 0 0 2em">Re' * 30 + " the oldest reply"
    result = convert(eml(multipart("mixed", body("", "red"), body(thread, "blue"))), "pdf", name="a.eml")
    [[pdf]] = result.files
    assert has_colour(pdf, RED) and has_colour(pdf, BLUE)
    [text] = page_texts(pdf)
    assert "the oldest reply" in text and "Attachments" not in text


def test_namesakes_are_numbered_and_refusals_cost_no_worker(read):
    mail = eml(multipart("mixed", HELLO, *[attached("a.pdf", "")] * 3))
    read(mail)
    with capture_logs() as logs:
        text, _ = read(mail)
    once_in_order(text, "a.pdf (0 bytes): not included", "a (2).pdf", "a (3).pdf")
    assert [log["event"] for log in logs if log.get("engine") == "detection"] == [
        "engine refused the file"
    ] * 3


def test_mail_is_known_by_its_content(convert):
    mail = eml(encoded("text/plain", "Hello"))
    memo = b"Subject: Lunch\nFrom: The kitchen\nTo: All\nDate: Friday\n\nHello"
    for content, name, format in [
        (mail, "a", "eml"),
        (b"\xef\xbb\xbf" + mail.replace(b"\n", b"\r\n"), "a.txt", "eml"),
        (mail.decode().encode("utf-16"), "a.eml", "eml"),
        (mails.mbox(mail), "a.pdf", "eml"),
        (mails.saying("msg", "Hello"), "a.doc", "msg"),
        (mails.saying("mhtml", "Hello"), "a.doc", "mhtml"),
        (mails.saying("tnef", "Hello"), "winmail.dat", "tnef"),
        (memo, "a", "txt"),
    ]:
        result = convert(content, "txt", name=name)
        assert (result.source_info.format, "Hello" in result.files[0][0].read_text()) == (format, True), name


def test_a_mailbox_gives_every_mail_and_a_web_archive_only_its_page(read):
    first, second = (eml(part("text/plain", text)) for text in ("One\n>From here", "Two\n\nFrom now on"))
    once_in_order(read(mails.mbox(first, second), "a.eml")[0], "One From here", "Two From now on")
    sheet = part("text/css", ".gone {display: none}", "Content-Location: https://example.com/s.css")
    page = mails.mhtml("<link rel=stylesheet href=../s.css><p>Shown<p class=gone>Gone", sheet)
    assert read(page, "a.mht") == ("Shown", [])


def test_text_is_decoded_whatever_its_labels_say(read):
    headers = mails.HEADERS.encode() + "Cc: Büro <b@example.com>\n".encode("cp1252")
    name = "Content-Disposition: attachment; filename*0*=utf-8''Pr%C3; filename*1*=%BCfung; filename*2=.txt"
    body = multipart(
        "mixed",
        part("text/plain; charset=iso-8859-1", "Grüße €"),
        part("text/plain; charset=utf-8", RUSSIAN.encode("cp1251")),
        part("text/plain; charset=iso-2022-jp", b"\x1b$B-!" + "請求書".encode("iso2022_jp")),
        part("text/html; charset=gb2312", "<meta charset=big5><p>镕基".encode("gbk")),
        part("text/plain; charset=latin1", b"=93quo=\nted=94", "Content-Transfer-Encoding: Quoted-Printable"),
        part("text/plain", "YnJv!a2Vu\nIGJhc2U", "Content-Transfer-Encoding: base64"),
        part("text/plain; charset=koi8-r", "Акт".encode("koi8-r"), name),
    )
    text, said = read(eml(body, "=?utf-8?b?U2NoYWTD?=\n =?UTF-8?Q?=A9n?_2?= ok", headers))
    once_in_order(
        text, "Schadén? 2 ok", "Büro", "Grüße €", RUSSIAN, "①請求書", "镕基", "“quoted”", "broken base", "Акт"
    )
    assert "Prüfung.txt (" in text and set(said) == {"encoding_guessed", "content_dropped"}


def test_plain_text_keeps_its_lines_unless_they_flow(convert):
    flowed = part("text/plain; format=flowed; delsp=yes", "Soft  \nbre \nak\n> Quoted  \n> on\n-- \nDesk")
    result = convert(
        eml(multipart("mixed", part("text/plain", "One \n  <Two>   2"), flowed)), "txt", "md", name="a.eml"
    )
    text, markdown = (files[0].read_text() for files in result.files)
    assert "One\n  <Two>   2" in text and "Soft break\n" in text and "--\nDesk" in text
    assert "> Quoted on" in markdown


def test_the_pages_own_styles_do_not_make_its_text_need_a_browser():
    assert hiding.find(hiding.parse(f"<style>{CSS}</style>")).certain


def test_no_part_is_lost_or_shown_twice(read):
    event = (
        "BEGIN:VCALENDAR\nMETHOD:REQUEST\nBEGIN:VEVENT\nSUMMARY:Site\n  visit\nLOCATION:Yard\\, north\n"
        "DTSTART;TZID=Europe/Berlin:20270105T100000\nBEGIN:VALARM\nDESCRIPTION:Alarm\nEND:VALARM\n"
        "END:VEVENT\nEND:VCALENDAR\n"
    )
    split = multipart(
        "mixed", part("text/html", "First"), attached("a.txt", "Filed"), part("text/html", "Second")
    )
    choices = part("text/plain", "Copy"), part("text/x-amp-html", "Copy"), split, part("text/calendar", event)
    body = multipart(
        "mixed",
        multipart("alternative", *choices),
        multipart(
            "alternative", part("text/plain", "Third"), part("text/html", "<style>p {}</style><p>&nbsp;</p>")
        ),
        multipart("report", part("message/delivery-status", "Status: 5.1.1")),
        part("text/plain", "Fourth\nbegin 644 old.txt\n%3VQD97(\n`\nend\n"),
        attached("invite.ics", event),
    )
    text, said = read(eml(multipart("signed", body, encoded("application/pgp-signature", "x"))))
    once_in_order(
        text,
        *(
            "not checked",
            "First [a.txt] Second",
            "Invitation: Site visit",
            "2027-01-05 10:00 (Europe/Berlin)",
        ),
        *("Yard, north", "Third", "Status: 5.1.1", "Fourth", "Filed", "Older"),
    )
    assert (said, "Copy" in text, "Alarm" in text) == ([], False, False)
    text, said = read(eml(multipart("mixed", HELLO, attached("a.txt", "word " * 99)))[:-99])
    assert "Hello" in text and "word word" in text and "content_dropped" in said


def test_wrapped_mail_is_opened_and_encrypted_mail_is_refused(read):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=example.com")
    day = datetime.datetime(2027, 1, 1, tzinfo=datetime.UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, day, day).sign(
        key, hashes.SHA256()
    )
    builder = pkcs7.PKCS7SignatureBuilder().set_data(HELLO).add_signer(certificate, key, hashes.SHA256())
    signed = builder.sign(serialization.Encoding.DER, [])
    once_in_order(read(eml(encoded("application/pkcs7-mime", signed)))[0], "Signed:", "Hello")
    outlook = msg({0x1A: "IPM.Note.SMIME"}, attachments=[{0x3701: signed}])
    once_in_order(read(outlook, "a.msg")[0], "Signed:", "Hello")

    winmail = attached("winmail.dat", mails.winmail(rb"{\rtf1 \b Hello}", b"a.txt", b"Filed"))
    text, said = read(eml(multipart("mixed", HELLO, winmail)))
    once_in_order(text, "a.txt (5 bytes)", "Hello", "Filed")
    assert not said
    with refused("corrupt_input"):
        read(mails.saying("tnef", "Hello")[:-9], "winmail.dat")

    sealed = eml(multipart("encrypted", part("application/pgp-encrypted", "Version: 1")))
    for mail in sealed, eml(encoded("application/pkcs7-mime", b"\x30\x80")):
        with refused("unsupported_conversion", "encrypted"):
            read(mail)
    text, _ = read(eml(multipart("mixed", HELLO, part("message/rfc822", sealed))))
    assert "not included. The mail is encrypted" in text


def test_an_outlook_mail_with_all_that_it_can_hold(read):
    wrapped = (
        rb"{\rtf1\ansi\ansicpg1252\fromhtml1{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset204 Arial;}}"
        rb"{\*\htmltag <p>}\htmlrtf RTF only\htmlrtf0 Caf\'e9 {\f1 \'c0\'ea\'f2} \u-10179?\u-8704?"
        rb'{\*\htmltag <img src="cid:logo"></p>}}'
    )
    true_rtf = (
        rb"{\rtf1{\*\generator Writer;}Rich {\v secret}text\par\intbl Left\cell Right\cell\row\pard After}"
    )
    inner = mails.item(
        {0x37: "Earlier", 0x1009: packed_rtf(true_rtf)}, [], [{0x3707: "b.txt", 0x3701: b"Deep"}]
    )
    package = b"\0\0\0\0\2\0note.txt\0C:\\note.txt\0\0\0\3\0\2\0\0\0C\0\6\0\0\0Packed"
    workbook = spreadsheets.xls(spreadsheets.xls_record(0x203, bytes(6) + b"\0\0\0\0\0\x4a\x93\x40"))[1536:]
    mail = msg(
        {
            **{0x37: bytearray("Отчёт".encode("cp1251")), 0x3FFD: 1251, 0x39: NOON, 0x1000: "Copy"},
            **{
                0xC1A: "Desk",
                0xC1F: "/O=FIRM/CN=DESK",
                0x5D01: "desk@example.com",
                0x1009: packed_rtf(wrapped),
            },
        },
        [{0xC15: 1, 0x3001: "Sales", 0x3003: "/O=FIRM/CN=SALES"}, {0xC15: 3, 0x3003: "audit@example.com"}],
        [
            {0x3707: "logo.png", 0x3712: "logo", 0x3701: picture()},
            {0x3705: 5, 0x3701: inner},
            {0x3705: 6, 0x3701: {"\1Ole10Native": package}},
            {0x3705: 6, 0x3001: "Sheet", 0x3701: {"Workbook": workbook}},
            {0x3705: 7, 0x3707: "cloud.docx"},
        ],
    )
    text, _ = read(mail, "a.msg")
    once_in_order(
        text,
        *("Отчёт", "Desk <desk@example.com>", "To: Sales Bcc: audit@example.com", "Jan 2027 12:00:00 +0000"),
        *("only a link", "Café Акт 😀", "Rich text", "Left", "Right", "After", "Deep", "Packed", "1234.5"),
    )
    assert [word for word in ("RTF only", "Copy", "logo", "secret", "Writer", "/O=") if word in text] == []
    for damaged in mail[:-5000], mail[:4096] + mail[8192:]:
        with refused("corrupt_input"):
            read(damaged, "a.msg")


def test_outlook_items_that_are_no_mail_show_their_facts(read):
    for kind, properties, named, expected in [
        (
            "Appointment",
            {0x8000: "Yard", 0x8001: NOON},
            [0x8208, 0x820D],
            "2027-01-05 12:00 UTC Location: Yard",
        ),
        (
            "Contact",
            {0x3A16: "Firm", 0x8000: "a@example.com"},
            [0x8083],
            "Company: Firm E-mail: a@example.com",
        ),
        ("Task", {0x8000: 1}, [0x8101], "Status: In progress"),
    ]:
        text, said = read(msg({0x1A: f"IPM.{kind}", **properties}, named=named), "a.msg")
        assert expected in text and not said
    assert read(msg({0x1A: "IPM.DistList"}), "a.msg")[1] == ["content_dropped"]
    text, said = read(msg({0x1000: "Copy", 0x1009: packed_rtf(rb"{\rtf1 Cut short}")[:-9]}), "a.msg")
    assert "Copy" in text and said == ["content_dropped"]


def test_mail_past_a_limit_is_refused(convert):
    forwarded, nested = eml(HELLO), HELLO
    for _ in range(60):
        forwarded, nested = eml(part("message/rfc822", forwarded)), multipart("mixed", nested)
    with Engines(Limits(containedFiles=5, containerDepth=2)) as strict:
        for mail, cause in [
            (forwarded, "container depth"),
            (eml(nested), "nested"),
            (eml(multipart("mixed", *[b""] * 10_000)), "10,000 parts"),
            (eml(multipart("mixed", *[attached("a.txt", "x")] * 6)), "contained files"),
        ]:
            with refused("limit_exceeded", cause):
                convert(mail, "txt", name="a.eml", using=strict)
