"""Notice copy protection. ffmpeg would decode such a file to noise, or call it damaged."""

import re
from pathlib import Path

from recast.errors import ErrorCode, RequestError

ENCRYPTED_TAGS = ("drms", "drmi", "aavd", "enca", "encv")  # in place of a codec's, in an mp4 file
IN_THE_LOG = "DRM protected stream detected"  # of Windows Media
SAMPLE_BYTES = 1 << 17
# By demuxer. Each is long enough not to occur by chance.
SCRAMBLED = {
    # A run of packets, most of them video, whose scrambling bits are set.
    "mpegts": re.compile(rb"(?:G..[\x90-\xbf\xd0-\xff](?:.{184}|.{188})){7}G", re.DOTALL),
    # A DVD's sector of video, with the same bits.
    "mpeg": re.compile(rb"\0\0\x01\xba[\x44-\x7f].{9}\0\0\x01\xe0..[\x90-\xbf]", re.DOTALL),
    # The id of PlayReady's header, which ffmpeg does not know.
    "asf": re.compile(re.escape(bytes.fromhex("7990049a40988642ab92e65be0885f95"))),
    "flv": re.compile(rb"\|AdditionalHeader.{1,16}Encryption", re.DOTALL),
}


def is_scrambled(path: Path, demuxer: str) -> bool:
    """A film may begin in the clear, so its middle is looked at too."""
    if demuxer not in SCRAMBLED:
        return False
    with path.open("rb") as file:
        start = file.read(SAMPLE_BYTES)
        file.seek(path.stat().st_size // 2)
        return any(map(SCRAMBLED[demuxer].search, (start, file.read(SAMPLE_BYTES))))


def refusal() -> RequestError:
    message = "The file is copy-protected, so it cannot be converted."
    return RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
