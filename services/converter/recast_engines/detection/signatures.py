"""Formats that their first bytes give away."""

import re

ADTS = rb"\xff[\xf0\xf1\xf8\xf9]"  # how each frame of an aac file begins
ASF = rb"\x30\x26\xb2\x75\x8e\x66"
PACKET = rb"G..[\x10-\x3f\x50-\x7f\x90-\xbf\xd0-\xff]"  # of a ts file; its last byte says what follows
PACKET_SIZES = 188, 192, 204
FIVE_PACKETS = b"|".join(rb"(?:%b.{%d}){4}G" % (PACKET, size - 4) for size in PACKET_SIZES)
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
    ("3gp", rb"\x00...ftyp3g"),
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
    ("aac", ADTS),
    ("aiff", rb"FORM....AIF[FC]"),
    ("amr", rb"#!AMR(-WB)?\n"),
    ("flv", rb"FLV\x01"),
    ("mpg", rb"\x00\x00\x01[\xb3\xba]"),
    ("wmv", ASF + rb".*?\xc0\xef\x19\xbc\x4d\x5b\xcf\x11"),  # its header declares a video stream
    ("wma", ASF),
    # Recast reads none of these, but they come under the names of those that it does, and are not damaged.
    ("ico", rb"\x00\x00\x01\x00[\x01-\x20]\x00"),
    ("jp2", rb"\x00\x00\x00\x0cjP  "),
    ("jxl", rb"\xff\x0a|\x00\x00\x00\x0cJXL "),
    ("AAC in ADIF", rb"ADIF.{0,16}\x00"),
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
    # Packets of one of three sizes, from anywhere in the first. Text with lines of one length can have a G at
    # such steps too, but it has no zero byte unless it is UTF-16.
    ("ts", rb"(?!\xff\xfe|\xfe\xff)(?>.{0,203}?(?=%b))[^\x00]*+\x00" % FIVE_PACKETS),
)
PATTERNS = [(format, re.compile(pattern, re.DOTALL)) for format, pattern in SIGNATURES]
ID3_TAG = re.compile(rb"ID3[\x02-\x04]\x00.([\x00-\x7f]{4})", re.DOTALL)
LONGEST_TAG = 1 << 24
# A recording of a stream may begin anywhere. Such a match is weak, so it needs the file's name to agree.
MIDSTREAM = {
    "aac": re.compile(rb"(%b.)(?>.{4,2048}?\1){3}" % ADTS, re.DOTALL),
    "mpg": re.compile(rb"\x00\x00\x01\xba.{8,17}\x00\x00\x01[\xbb-\xef]", re.DOTALL),
    "ts": re.compile(FIVE_PACKETS, re.DOTALL),
}
# Signatures that are short, or that a stream holds within it, so that its recording may begin with one.
BY_CHANCE = ("mp3", "aac", "mpg", "jxl", "ico", "dbf", "gz")

# Names for one container, which producers use loosely: a phone's m4a recording says mp42 inside.
KIN = (("mp4", "mov", "m4a", "3gp"), ("mkv", "webm"), ("ogg", "opus"), ("wmv", "wma"))


def detect(head: bytes, claimed: str = "") -> str | None:
    if length := tag_length(head):
        return _after_tag(head[length:], claimed)
    found = next((format for format, pattern in PATTERNS if pattern.match(head)), None)
    if found in BY_CHANCE and _counts_packets(head):
        return "ts"
    if found in (None, *BY_CHANCE) and claimed in MIDSTREAM and MIDSTREAM[claimed].search(head):
        return claimed
    return claimed if any(found in names and claimed in names for names in KIN) else found


def tag_length(head: bytes) -> int:
    """Of the ID3 tag that a file begins with, or 0. With cover art it can be longer than the head."""
    if not (tag := ID3_TAG.match(head)):
        return 0
    return tag.end() + sum(byte << 7 * place for place, byte in enumerate(reversed(tag[1])))


def _counts_packets(head: bytes) -> bool:
    """The frames of a steady tone can have a G at the same steps, but no counter three bytes after it."""
    return any(
        head[start : 32 * size : size] == b"G" * 32 and len(set(head[start + 3 :: size])) >= 8
        for size in PACKET_SIZES
        for start in range(size)
    )


def _after_tag(audio: bytes, claimed: str) -> str:
    """Taggers put an MP3's tag on AAC and FLAC too."""
    found = detect(audio[:4096].lstrip(b"\0"), claimed) if audio and not tag_length(audio) else claimed
    return found if found in ("aac", "flac") else "mp3"
