"""The links, comments, text boxes and charts' titles of a sheet in an xls."""

import struct

from recast_engines.families.table.remarks import Remarks, Showing
from recast_engines.shared import biff
from recast_engines.shared.hidden.workbooks import Merge
from recast_engines.shared.hidden.workbooks.xls import COMMENT_BOX, DRAWING, NOTE, OBJECT, is_switched_off
from recast_engines.shared.structure.blocks import BOLD, Paragraph, Span
from recast_engines.shared.xls_records import CONTINUED

LINK, SHAPE_TEXT, CHART_LABEL, CHART_TEXT, CHART_TEXT_ROLE = 0x1B8, 0x1B6, 0x1025, 0x100D, 0x1027
KINDS = LINK, NOTE, DRAWING, OBJECT, SHAPE_TEXT, CONTINUED, CHART_LABEL, CHART_TEXT, CHART_TEXT_ROLE
WEB_ADDRESS = bytes.fromhex("e0c9ea79f9bace118c8200aa004ba90b")  # its class, in [MS-OSHARED]
TITLE = 1


def gather(stream: bytes, start: int, showing: Showing, remarks: Remarks) -> None:
    encoding = biff.xls_encoding(stream)
    texts: dict[int, str] = {}  # of comments, by their boxes
    drawing, text, label = b"", "", ""
    role = box = missing = 0
    shown = True
    for kind, data in biff.xls_records(stream, start, *KINDS, deepest=2):
        if kind == CONTINUED and missing > 0 and data:
            piece = data[1:].decode("utf-16-le" if data[0] & 1 else "latin-1", "replace")
            text, missing = text + piece[:missing], missing - len(data[1:]) // (1 + (data[0] & 1))
            if missing <= 0 and role == COMMENT_BOX:
                texts[box] = text
            elif missing <= 0 and shown:
                remarks.drawn.append(Paragraph(text))
        elif kind in (DRAWING, CONTINUED):
            drawing = data
        elif kind == OBJECT:
            role, box = biff.short(data, 4), biff.short(data, 6)
            shown = showing.hidden or not is_switched_off(drawing)
        elif kind == SHAPE_TEXT:
            text, missing = "", biff.short(data, 10)
        elif kind == NOTE and showing.hidden:
            own = biff.xls_text(data[4:], 2, encoding) if encoding else texts.get(biff.short(data, 6), "")
            remarks.comments[biff.short(data)][biff.short(data, 2)] = own
        elif kind == LINK and WEB_ADDRESS in data:
            address = data.partition(WEB_ADDRESS)[2][4:].decode("utf-16-le", "replace").partition("\0")[0]
            remarks.link(Merge(*struct.unpack_from("<4H", data)), address)
        elif kind in (CHART_LABEL, CHART_TEXT):
            label = biff.xls_text(data[2:], 1, encoding) if kind == CHART_TEXT else ""
        elif kind == CHART_TEXT_ROLE and biff.short(data) == TITLE and shown:
            remarks.drawn.append(Paragraph([Span(label, BOLD)]))
