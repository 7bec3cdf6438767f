"""Make ffmpeg and ffprobe start sooner, by changing the order of their libraries.

The dynamic loader looks for each of 40,000 symbols in one library after another. Those that have most of the
symbols come late among 200, and to preload them puts them first.
"""

import os
import re
import subprocess
from functools import cache

# `LD_DEBUG=bindings ffmpeg` shows which are asked most. None may define a symbol that another library does.
MOST_ASKED = (
    *("crypto", "epoxy", "nettle", "glib", "gio", "gobject", "mbedcrypto", "unistring", "pango", "harfbuzz"),
    *("db", "dbus", "mount", "systemd", "gnutls", "hogweed", "fftw3", "lcms2", "vulkan"),
    *("blas", "lapack"),  # but for these, which share two and are in their usual order
)


@cache
def environment() -> dict[str, str]:
    """Only what would be loaded anyway is preloaded, and so nothing for a static build."""
    tracing = os.environ | {"LD_TRACE_LOADED_OBJECTS": "1"}
    loaded = subprocess.run(["ffprobe"], env=tracing, capture_output=True, text=True, check=False).stdout
    paths = dict(re.findall(r"lib(\w+)\S* => (/\S+) \(", loaded))
    return os.environ | {"LD_PRELOAD": " ".join(paths[name] for name in MOST_ASKED if name in paths)}
