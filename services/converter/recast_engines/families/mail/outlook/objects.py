"""The file inside an OLE object that is embedded in a mail's body."""

import re

from recast.errors import ErrorCode, RequestError
from recast_engines.detection.containers import OLE_STREAMS
from recast_engines.families.mail import model
from recast_engines.families.mail.model import File
from recast_engines.families.mail.outlook import compound
from recast_engines.families.mail.outlook.compound import Storage, stream

# The streams in which an embedded object keeps a whole file.
WHOLE_FILES = ("CONTENTS", "Package", "package_stream")
PACKAGED = re.compile(rb".{6}([^\0]*)\0[^\0]*\0.{8}[^\0]*\0(.{4})", re.DOTALL)


def unwrapped(file: File, storage: Storage) -> File:
    native = stream(storage, "\1Ole10Native")
    if whole := next(filter(None, (stream(storage, name) for name in WHOLE_FILES)), None):
        file.content = whole
    elif native[4:6] == b"BM":
        file.content = native[4:]
    elif packaged := PACKAGED.match(native):
        file.name = model.file_name(packaged[1].decode("cp1252", "replace"))
        file.content = native[packaged.end() :][: int.from_bytes(packaged[2], "little")]
    elif OLE_STREAMS.keys() & storage.keys():
        file.content = compound.written(storage)
    else:
        file.problem = RequestError(ErrorCode.UNSUPPORTED_CONVERSION, "It is an object of another program.")
    return file
