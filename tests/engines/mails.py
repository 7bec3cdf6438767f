"""Mail in its formats, written out by hand so that it can be as odd as real mail is."""

import base64
import itertools
import struct

from recast_engines.families.mail.outlook import compound

HEADERS = (
    "From: Claims desk <claims@example.com>\nTo: Assessor <assessor@example.com>\n"
    "Date: Tue, 5 Jan 2027 10:00:00 +0100\nMIME-Version: 1.0\n"
)
_boundaries = itertools.count()


def raw(content):
    return content.encode() if isinstance(content, str) else content


def part(kind, content, *headers):
    return "\n".join([f"Content-Type: {kind}", *headers, "\n"]).encode() + raw(content)


def encoded(kind, content, *headers):
    return part(kind, base64.encodebytes(raw(content)), "Content-Transfer-Encoding: base64", *headers)


def attached(name, content, *headers):
    disposition = f'Content-Disposition: attachment; filename="{name}"'
    return encoded("application/octet-stream", content, disposition, *headers)


def multipart(kind, *parts):
    mark = f"=_b{next(_boundaries)}"
    body = b"".join(b"--%s\n%s\n" % (mark.encode(), each) for each in parts)
    return part(f'multipart/{kind}; boundary="{mark}"', body + f"--{mark}--\n".encode())


def eml(body, subject="Claim", headers=HEADERS):
    return raw(headers) + b"Subject: " + raw(subject) + b"\n" + body


def mbox(*mails):
    return b"\n".join(b"From claims@example.com Tue Jan  5 10:00:00 2027\n" + mail + b"\n" for mail in mails)


def mhtml(html, *resources):
    page = part("text/html", html, "Content-Location: https://example.com/a/page.html")
    return eml(multipart("related", page, *resources), "Saved", "From: <Saved by Blink>\nMIME-Version: 1.0\n")


def storage(properties, header=8):
    """A str is Unicode, a bytearray is ANSI, bytes are binary, and a dict is an inner storage."""
    streams, fixed = {}, bytes(header)
    for id, value in properties.items():
        if isinstance(value, int):
            fixed += struct.pack("<HHIQ", 0x40 if value >> 32 else 3, id, 0, value)
        else:
            kind = {str: 0x1F, bytearray: 0x1E, bytes: 0x102, dict: 0x0D}[type(value)]
            content = value.encode("utf-16-le") if kind == 0x1F else value if kind == 0x0D else bytes(value)
            streams[f"__substg1.0_{id:04X}{kind:04X}"] = content
    return streams | {"__properties_version1.0": fixed}


def item(properties, recipients=(), attachments=(), header=24):
    return {
        **storage(properties, header),
        **{f"__recip_version1.0_#{n:08X}": storage(each) for n, each in enumerate(recipients)},
        **{f"__attach_version1.0_#{n:08X}": storage(each) for n, each in enumerate(attachments)},
    }


def msg(properties, recipients=(), attachments=(), named=()):
    """`named` has the numbers of the named properties, whose ids count from 0x8000."""
    names = {
        "__substg1.0_00020102": bytes.fromhex("0220060000000000c000000000000046"),
        "__substg1.0_00030102": b"".join(struct.pack("<IHH", each, 6, n) for n, each in enumerate(named)),
    }
    return compound.written(item(properties, recipients, attachments, 32) | {"__nameid_version1.0": names})


def packed_rtf(source):
    """Its first five bytes come from the window that every reader starts with, and the rest are literal."""
    tokens = [b"\x00\x03", *(bytes([byte]) for byte in source[5:])]
    runs = (bytes([not at]) + b"".join(tokens[at : at + 8]) for at in range(0, len(tokens), 8))
    return struct.pack("<II4sI", 0, len(source), b"LZFu", 0) + b"".join(runs) + b"\0\0"


def winmail(rtf, name, content):
    def attribute(level, id, data):
        return struct.pack("<BHHI", level, id, 6, len(data)) + data + b"\0\0"

    body = packed_rtf(rtf)
    listed = struct.pack("<IHHII", 1, 0x102, 0x1009, 1, len(body)) + body + bytes(-len(body) % 4)
    file = (
        attribute(2, 0x9002, bytes(14)) + attribute(2, 0x8010, name + b"\0") + attribute(2, 0x800F, content)
    )
    return b"\x78\x9f\x3e\x22\0\0" + attribute(1, 0x9003, listed) + file


def saying(format, text):
    mail = eml(part("text/plain", text))
    if format == "msg":
        return msg({0x37: "Claim", 0x1000: text})
    if format == "tnef":
        return winmail(rb"{\rtf1 %b}" % text.encode(), b"a.txt", b"Filed")
    return {"eml": mail, "mbox": mbox(mail, mail), "mhtml": mhtml(f"<p>{text}")}[format]
