"""Web pages to PDF, beside a stand-in for Gotenberg: a full Chromium that opens a tab for each document.

The stand-in needs Debian's `chromium`. It leaves out Gotenberg's HTTP server, and so is a little faster.
"""

import base64
import os
import random
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from markdown_it import MarkdownIt

from benchmarks.office import check
from benchmarks.shared import inputs
from benchmarks.shared.timing import Side, compare
from recast.messages.limits import Limits
from recast.messages.output import Output
from recast_engines import Engines
from recast_engines.families.browser import chromium
from recast_engines.families.browser.devtools import Connection, Gone

STYLE = """@page { size: A4; margin: 18mm } body { font: 10.5pt/1.5 "Noto Sans"; margin: 0 }
table { border-collapse: collapse } th, td { padding: .35em .8em; border: 1px solid #ccc }"""
TOTAL = "<p id=total></p><script>total.append('Total ', document.querySelectorAll('td').length)</script>"
PEER_FLAGS = (
    *("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-zygote"),
    *("--no-first-run", "--font-render-hinting=none", "--log-level=3"),
    *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
)
TABLE_ROWS = 49_000  # 5 MB


def run(rounds: int) -> None:
    with Engines(Limits()) as engines:

        def recast(source: Path, folder: Path) -> Path:
            return engines.convert(source, [Output(format="pdf")], folder, name=source.name).files[0][0]

        with full_chromium() as peer:
            for title, maker, pause in (
                ("invoice", partial(make, format="html", sections=2), 0.3),
                ("report, 40 sections", partial(make, format="html", sections=40), 0.3),
                ("invoice with a script", partial(make, format="html", sections=2, end=TOTAL), 0.6),
            ):
                compare(title, make=maker, recast=recast, peer=peer, check=check, rounds=rounds, pause=pause)
        with tempfile.TemporaryDirectory() as folder:
            source, started = long_table(Path(folder)), time.perf_counter()
            recast(source, Path(folder))
            print(f"  a table of {source.stat().st_size / 1e6:.1f} MB: {time.perf_counter() - started:.1f} s")


def make(folder: Path, seed: int, format: str, sections: int, end: str = "") -> Path:
    words = partial(inputs.words, random.Random(seed))
    text = "".join(
        f"## {inputs.marker(seed)} {words(3)}\n\n{words(90)}\n\n{words(90)}\n\n|a|b|c|\n|-|-|-|\n"
        + "".join(f"|{words(2)}|{words(2)}|{words(2)}|\n" for _ in range(4))
        + "\n"
        for _ in range(sections)
    )
    if format == "html":
        text = f"<!DOCTYPE html><style>{STYLE}</style>{MarkdownIt('js-default').render(text)}{end}"
    (path := folder / f"page.{format}").write_text(text)
    return path


def long_table(folder: Path) -> Path:
    words = partial(inputs.words, random.Random(0))
    rows = (f"<tr><td>{n}</td>{f'<td>{words(2)}</td>' * 4}</tr>" for n in range(TABLE_ROWS))
    (path := folder / "table.html").write_text(f"<!DOCTYPE html><table>{''.join(rows)}</table>")
    return path


@contextmanager
def full_chromium() -> Iterator[Side[Path]]:
    if not (program := shutil.which("chromium")):
        raise SystemExit("This suite needs the full browser: sudo apt-get install chromium")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        pid, browser = chromium.launch(program, PEER_FLAGS, Path(profile))
        try:
            yield partial(print_in_a_tab, browser)
        finally:
            with suppress(Gone):
                browser.call("", "Browser.close")
            os.waitpid(pid, 0)


def print_in_a_tab(browser: Connection, source: Path, folder: Path) -> Path:
    tab = browser.call("", "Target.createTarget", url="about:blank")
    session = browser.call("", "Target.attachToTarget", **tab, flatten=True)["sessionId"]
    browser.call(session, "Page.enable")
    events: list[str] = []
    browser.listeners[session] = lambda method, _: events.append(method)
    browser.post(session, "Page.navigate", url=source.as_uri())
    for awaited in "Page.frameNavigated", "Page.loadEventFired":
        events.clear()
        browser.wait(partial(events.count, awaited))
    pdf = browser.call(session, "Page.printToPDF", preferCSSPageSize=True, printBackground=True)["data"]
    browser.call("", "Target.closeTarget", **tab)
    (path := folder / "peer.pdf").write_bytes(base64.b64decode(pdf))
    return path
