"""The browser's process. It is a child of the worker, so it shares the worker's sandbox and dies with it."""

import fcntl
import os
from pathlib import Path

from recast_engines.families.browser.devtools import READ_BYTES, Connection

PROGRAM = "/usr/bin/chromium-headless-shell"
FLAGS = (
    "--remote-debugging-pipe",
    "--no-sandbox",  # its own needs namespaces, which the worker's sandbox denies
    *("--disable-gpu", "--in-process-gpu", "--disable-dev-shm-usage"),
    *("--disable-background-networking", "--disable-component-update", "--disable-breakpad", "--no-pings"),
    *("--no-first-run", "--mute-audio", "--hide-scrollbars", "--font-render-hinting=none"),
)


def start() -> Connection:
    (profile := Path.home() / "profile").mkdir()
    (commands, ours_to_write), (ours_to_read, answers) = os.pipe(), os.pipe()
    for pipe in commands, answers:
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, READ_BYTES)
    os.posix_spawn(
        PROGRAM,
        [PROGRAM, *FLAGS, f"--user-data-dir={profile}"],
        # The worker's own temporary folder is emptied after each task, while the browser lives on.
        {**os.environ, "TMPDIR": str(profile)},
        file_actions=[(os.POSIX_SPAWN_DUP2, commands, 3), (os.POSIX_SPAWN_DUP2, answers, 4)],
    )
    os.close(commands)
    os.close(answers)
    return Connection(ours_to_write, ours_to_read)
