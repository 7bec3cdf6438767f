"""Formats that their first bytes give away."""

import re

# Matched at the start of the file; the first match wins.
SIGNATURES = (
    ("jpg", rb"\xff\xd8\xff"),
    ("png", rb"\x89PNG\r\n\x1a\n"),
    ("gif", rb"GIF8[79]a"),
    ("webp", rb"RIFF....WEBP"),
    ("tiff", rb"II[*+]\x00|MM\x00[*+]"),
    ("bmp", rb"BM.{12}[\x0c\x10\x28\x34\x38\x40\x6c\x7c]\x00\x00\x00"),
    ("avif", rb"....ftyp(avi[fs]|m[is]f1(....){1,8}avi[fs])"),
    ("heic", rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)"),
    ("m4a", rb"\x00...ftypM4[ABP]"),
    # Old QuickTime files begin with any atom.
    ("mov", rb"\x00...(ftypqt|moov|wide|free|skip|pnot)|....mdat(?=.{0,512}\x00)"),
    ("mp4", rb"\x00...ftyp(?!crx )"),  # crx is a camera's raw photo
    ("webm", rb"\x1a\x45\xdf\xa3.{1,64}webm"),
    ("mkv", rb"\x1a\x45\xdf\xa3"),
    ("avi", rb"RIFF....AVI "),
    ("wav", rb"(RIFF|RF64|BW64)....WAVE"),
    ("flac", rb"fLaC[\x00\x80]"),
    ("opus", rb"OggS\x00.{23}OpusHead"),
    ("ogg", rb"OggS\x00"),
    # The header of a frame of layer 2 or 3, perhaps after padding.
    ("mp3", rb"\x00*+\xff[\xe2\xe3\xf2-\xf5\xfa-\xfd][\x10-\xef](?=.{0,2048}\xff[\xe2-\xfd])"),
    # Recast reads none of these, but they come under the names of those that it does, and are not damaged.
    ("aac", rb"\xff[\xf0\xf1\xf8\xf9]"),
    ("aiff", rb"FORM....AIF[FC]"),
    ("amr", rb"#!AMR(-WB)?\n"),
    ("flv", rb"FLV\x01"),
    ("mpg", rb"\x00\x00\x01[\xb3\xba]"),
    ("ts", rb"G\x40[\x00\x11].{185}G"),
    ("asf", rb"\x30\x26\xb2\x75\x8e\x66"),
    ("ico", rb"\x00\x00\x01\x00[\x01-\x20]\x00"),
    ("jp2", rb"\x00\x00\x00\x0cjP  "),
    ("jxl", rb"\xff\x0a|\x00\x00\x00\x0cJXL "),
    ("psd", rb"8BPS\x00"),
    ("slk", rb"ID;P.*?[\r\n][CF];([^\r\n]*;)?[XY]\d+;[XYK]"),
    ("dif", rb"TABLE\r?\n0,1\r?\n"),
    (
        "dbf",
        rb"[\x02-\x05\x30-\x32\x43\x83\x8b\xf5].[\x01-\x0c][\x01-\x1f].{8}\x00\x00.{18}[^\x00].{10}[B-Y]",
    ),
    ("wks", rb"[\x00\xff]\x00\x02\x00[\x04-\x06]\x04|\x00\x00\x1a\x00[\x00-\x05]\x10"),  # Lotus and Works
    ("wq1", rb"\x00\x00\x02\x00([\x20\x21]\x51|[\x01-\x07]\x10)"),
    ("gz", rb"\x1f\x8b\x08"),  # as Gnumeric saves
    ("fods", rb"\W{0,9}\?xml[^>]*>\s*<office:document\s[^>]*opendocument\.spreadsheet"),
    ("fodt", rb"\W{0,9}\?xml[^>]*>\s*<office:document\s[^>]*opendocument\.text"),
    ("abw", rb"\W{0,9}\?xml.{0,400}<abiword\s"),
    ("lwp", rb"WordPro\x00"),
    ("hwp", rb"HWP Document File V"),
    ("cwk", rb"[\x01-\x06].{3}BOBO"),  # ClarisWorks
    ("Word 1 or 2 for Windows", rb"[\x9b\x9c\xdb]\xa5[\x00-\x64]\x00"),
    ("Word for DOS or Windows Write", rb"[\x31\x32]\xbe\x00\x00\x00\xab"),
    ("Word 5 or earlier for the Mac", rb"\xfe[\x32\x34\x37]\x00[\x00\x1c\x23]"),
    ("rtf", rb"(\xef\xbb\xbf)?\s*\{\\rtf"),
    # Readers accept junk before the header, and some servers and scanners add it.
    ("pdf", rb"%PDF-|.{1,1024}?%PDF-\d\.\d\s*[\r\n]\s*(%|\d+ \d+ obj)"),
)
PATTERNS = [(format, re.compile(pattern, re.DOTALL)) for format, pattern in SIGNATURES]
ID3_TAG = re.compile(rb"ID3[\x02-\x04]\x00.([\x00-\x7f]{4})", re.DOTALL)

# Names for one container, which producers use loosely: a phone's m4a recording says mp42 inside.
KIN = (("mp4", "mov", "m4a"), ("mkv", "webm"), ("ogg", "opus"))


def detect(head: bytes, claimed: str = "") -> str | None:
    if tag := ID3_TAG.match(head):
        return _after_tag(head, tag, claimed)
    found = next((format for format, pattern in PATTERNS if pattern.match(head)), None)
    return claimed if any(found in names and claimed in names for names in KIN) else found


def _after_tag(head: bytes, tag: re.Match[bytes], claimed: str) -> str:
    """Some taggers put an MP3's tag on FLAC too. With cover art it can be longer than the head."""
    size = sum(byte << 7 * place for place, byte in enumerate(reversed(tag[1])))
    audio = head[tag.end() + size :]
    return "flac" if audio.startswith(b"fLaC") or (not audio and claimed == "flac") else "mp3"
