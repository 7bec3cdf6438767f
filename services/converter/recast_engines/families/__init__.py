"""A module or package for each engine in `recast.formats`; `recast_engines.task` has the contract.

The caller's process imports this file too, so it imports none of them.
"""

from typing import NamedTuple


class Program(NamedTuple):
    """One that may be installed anywhere. If it is found, the worker gets its path in `setting`."""

    setting: str  # the environment variable in which a user can name it
    names: tuple[str, ...]  # to look for on PATH otherwise
    companion: str  # a file that lies beside it in a folder of its own


CHROMIUM = Program("RECAST_CHROMIUM", ("chromium-headless-shell", "chrome-headless-shell"), "icudtl.dat")
PROGRAMS = {"browser": CHROMIUM}

COMMAND_SETTING = "RECAST_COMMAND"  # tells the worker of a stack's own converter what to run

FEW_ARENAS = {"MALLOC_ARENA_MAX": "2"}  # or libvips' threads fragment the heap
# What an engine's worker needs in its environment before Python starts.
ENVIRONMENTS = {
    "office": {
        "LD_PRELOAD": "libjemalloc.so.2",  # LibreOffice spends much of its time in malloc
        "PATH": "/nonexistent",  # or it runs GnuPG five times, for signatures that nobody looks at
        "SAL_DISABLE_CUPS": "1",
        "SAL_DISABLE_OPENCL": "1",
    },
    "ocr": {"OMP_THREAD_LIMIT": "1", "LD_PRELOAD": "libjemalloc.so.2"},  # a core for each page is faster
    **dict.fromkeys(("pdf", "media", "finish"), FEW_ARENAS),
    # Or the buffers of each small picture are given back to the kernel, and faulted in again for the next.
    "image": {**FEW_ARENAS, "MALLOC_MMAP_THRESHOLD_": str(16 << 20), "MALLOC_TRIM_THRESHOLD_": str(48 << 20)},
}

# Chromium counts its threads in /proc. These may list that folder, but read no file in it.
LIST_PROCESSES = ("browser",)

# These run code that a file or a stack brings, so each of their workers has a user that no other worker has.
RUN_SCRIPTS = ("browser", "command")

# Short of disk, LibreOffice leaves out the pictures that it could not unpack, and reports success.
SILENT_WHEN_SHORT_OF_DISK = ("office",)

# A failed load can leave a native library to crash on the next file, so a damaged one costs a worker, but for
# these. They see every attachment of a mail, and open each anew.
UNHARMED_BY_DAMAGE = ("detection", "mail")

# Their workers detect a file themselves, since a task for that alone is much of a small file's time.
DETECTING = ("image", "pdf", "table", "text")

# Started before the first request. The others start when first needed: loading every library at once
# would hold up that request, whatever it is.
STARTED_AHEAD = ("image", "office", "pdf")
