"""A module or package for each engine in `recast.formats`; `recast_engines.task` has the contract.

The caller's process imports this file too, so it imports none of them.
"""

# What an engine's worker needs in its environment before Python starts.
ENVIRONMENTS = {
    "office": {
        "LD_PRELOAD": "libjemalloc.so.2",  # LibreOffice spends much of its time in malloc
        "PATH": "/nonexistent",  # or it runs GnuPG five times, for signatures that nobody looks at
        "SAL_DISABLE_CUPS": "1",
        "SAL_DISABLE_OPENCL": "1",
    },
    # Or libvips' threads fragment the heap.
    **{engine: {"MALLOC_ARENA_MAX": "2"} for engine in ("image", "pdf", "media")},
}

# Chromium counts its threads in /proc. These may list that folder, but read no file in it.
LIST_PROCESSES = ("browser",)

# Short of disk, LibreOffice leaves out the pictures that it could not unpack, and reports success.
SILENT_WHEN_SHORT_OF_DISK = ("office",)

# Started before the first request. The others start when first needed: loading every library at once
# would hold up that request, whatever it is.
STARTED_AHEAD = ("image", "office", "pdf")
