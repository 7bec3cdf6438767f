"""The layers that confine a worker. Each is applied while the process has one thread, and cannot be undone.

seccomp     no network, and no reach into other processes; without it, nothing is converted
landlock    no files but the system's, Python's and the worker's own; where the kernel has it
user        an unprivileged user; when started as root
"""

import ctypes
import errno
import os
import stat
import struct
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

from recast_engines.isolation.closed_folders import keep_imports_working

WRITABLE = ("out", "tmp", "home")  # in the worker's folder

READABLE = (
    *("/usr/bin", "/usr/lib", "/usr/lib64", "/usr/share", "/usr/local/share/fonts", "/bin", "/lib", "/lib64"),
    *("/etc/ld.so.cache", "/etc/alternatives", "/etc/localtime", "/etc/fonts", "/var/cache/fontconfig"),
    *("/etc/libreoffice", "/var/lib/libreoffice", "/var/spool/libreoffice", "/etc/mime.types"),
    *("/dev/urandom", "/dev/zero", "/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu"),
)

DENIED_CALLS = (
    *("socket", "connect", "bind", "io_uring_setup"),  # io_uring could open a socket for us
    *("ptrace", "process_vm_readv", "process_vm_writev", "pidfd_getfd"),
    *("setsid", "setpgid"),  # the process group is how a worker's children are found and killed
    *(
        "unshare",
        "setns",
        "mount",
        "bpf",
        "perf_event_open",
        "userfaultfd",
        "keyctl",
        "add_key",
        "request_key",
    ),
)

# From linux/landlock.h. The call numbers are the same on every architecture.
CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
EXECUTE, WRITE_FILE, READ_FILE, READ_DIR, TRUNCATE = 1, 2, 4, 8, 1 << 14
RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}  # how many kinds of file access each knows; then 16
SCOPE_SIGNALS_AND_SOCKETS = 3  # from version 6
PR_SET_NO_NEW_PRIVS = 38

LIBRARIES = {"seccomp": "libseccomp.so.2", "c": None}  # None is what the process has loaded already

libc = ctypes.CDLL(None, use_errno=True)


def confine(folder: Path, user: int | None, list_processes: bool, readable: Sequence[str]) -> list[str]:
    """Apply every layer that this machine has, and name them."""
    layers = ["seccomp"]
    deny_network()
    if restrict_files(folder, list_processes, readable):
        layers.append("landlock")
    if user:
        become(user)
        layers.append("user")
    return layers


def deny_network() -> None:
    # pyseccomp looks for its two libraries by running `ldconfig` twice, which slows every worker's start.
    sys.modules["ctypes.util"] = vars(ctypes)["util"] = cast(Any, SimpleNamespace(find_library=LIBRARIES.get))
    import pyseccomp

    del sys.modules["ctypes.util"], vars(ctypes)["util"]
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for call in DENIED_CALLS:
        rules.add_rule(pyseccomp.ERRNO(errno.EACCES), call)
    # Half of a datagram pair (type 2, or 3 which means the same) can send to any local socket.
    rules.add_rule(pyseccomp.ERRNO(errno.EACCES), "socketpair", pyseccomp.Arg(1, pyseccomp.MASKED_EQ, 0xE, 2))
    # Nothing that a worker writes has to survive a power cut, and LibreOffice syncs every file.
    for call in "fsync", "fdatasync":
        rules.add_rule(pyseccomp.ERRNO(0), call)
    rules.load()


def restrict_files(folder: Path, list_processes: bool = False, readable: Sequence[str] = ()) -> bool:
    """Returns whether the kernel has Landlock."""
    version = libc.syscall(CREATE_RULESET, None, ctypes.c_size_t(0), 1)
    if version < 1:
        return False
    everything = (1 << RIGHTS_BY_VERSION.get(version, 16)) - 1
    attributes = struct.pack("QQQ", everything, 0, SCOPE_SIGNALS_AND_SOCKETS if version >= 6 else 0)
    ruleset = _checked(libc.syscall(CREATE_RULESET, attributes, ctypes.c_size_t(len(attributes)), 0))

    def allow(path: str | Path, rights: int) -> None:
        with suppress(FileNotFoundError, PermissionError):
            handle = os.open(path, os.O_PATH)
            if not stat.S_ISDIR(os.fstat(handle).st_mode):
                rights &= EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE
            _checked(libc.syscall(ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, handle), 0))
            os.close(handle)

    for path in *READABLE, *readable, *sys.path, f"{sys.base_prefix}/lib":
        allow(path, EXECUTE | READ_FILE | READ_DIR)
    allow(folder, READ_FILE | READ_DIR)
    if list_processes:
        allow("/proc", READ_DIR)
    for place in Path("/dev/null"), *(folder / name for name in WRITABLE):
        allow(place, everything & ~EXECUTE)
    _checked(libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    _checked(libc.syscall(RESTRICT_SELF, ruleset, 0))
    os.close(ruleset)
    return True


def become(user: int) -> None:
    keep_imports_working()
    os.setgroups([])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
