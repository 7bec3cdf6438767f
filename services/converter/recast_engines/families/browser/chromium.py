"""The browser's process. It is a child of the worker, so it shares the worker's sandbox and dies with it."""

import fcntl
import os
from collections.abc import Sequence
from pathlib import Path

from recast.errors import ErrorCode, RequestError
from recast_engines.families import CHROMIUM
from recast_engines.families.browser.devtools import READ_BYTES, Connection
from recast_engines.shared import fonts

FLAGS = (
    "--no-sandbox",  # its own needs namespaces, which the worker's sandbox denies
    *("--disable-gpu", "--in-process-gpu", "--disable-dev-shm-usage"),
    "--no-unsandboxed-zygote",  # it would only start the process for a GPU
    *("--disable-background-networking", "--disable-component-update", "--disable-breakpad", "--no-pings"),
    # The sandbox denies every socket. These would stop a page's WebSockets and WebRTC even without it.
    *("--host-resolver-rules=MAP * ~NOTFOUND", "--force-webrtc-ip-handling-policy=disable_non_proxied_udp"),
    # Whatever a page starts stays in its tab, where its requests are answered and its clock is ours.
    *("--block-new-web-contents", "--disable-shared-workers", "--disable-site-isolation-trials"),
    "--disable-features=IsolateSandboxedIframes,BackForwardCache,SpareRendererForSitePerProcess,"
    "RenderDocument",  # a new frame for each page, which is a quarter of the work for a short one
    # By default, the garbage of a long page's layout may grow to several times what is in use.
    "--js-flags=--no-incremental-marking --heap-growing-percent=100",
    "--enable-features=NetworkServiceInProcess2",
    # With no mouse, a page takes the browser for a phone's, and shows the controls that wait for a pointer.
    "--blink-settings=lazyLoadEnabled=false,"
    "primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    *("--no-first-run", "--mute-audio", "--hide-scrollbars", "--font-render-hinting=none"),
)


def start() -> Connection:
    if not (program := os.environ.get(CHROMIUM.setting)):
        message = (
            "Web pages and Markdown are printed by Chromium's headless shell, which was not found; run "
            f"`sudo apt-get install chromium-headless-shell`, or set {CHROMIUM.setting} to its path."
        )
        raise RequestError(ErrorCode.UNAVAILABLE, message)
    fonts.configure(colour=True)
    (profile := Path.home() / "profile").mkdir()
    return launch(program, FLAGS, profile)[1]


def launch(program: str, flags: Sequence[str], profile: Path) -> tuple[int, Connection]:
    """The process's id, and the connection to it."""
    (commands, ours_to_write), (ours_to_read, answers) = os.pipe(), os.pipe()
    for pipe in commands, answers:
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, READ_BYTES)
    pid = os.posix_spawn(
        program,
        [program, "--remote-debugging-pipe", *flags, f"--user-data-dir={profile}"],
        # The worker's own temporary folder is emptied after each task, while the browser lives on.
        {**os.environ, "TMPDIR": str(profile)},
        file_actions=[(os.POSIX_SPAWN_DUP2, commands, 3), (os.POSIX_SPAWN_DUP2, answers, 4)],
    )
    os.close(commands)
    os.close(answers)
    return pid, Connection(ours_to_write, ours_to_read)
