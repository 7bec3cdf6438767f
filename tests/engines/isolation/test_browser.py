"""What a page's scripts can reach, and what becomes of the processes that ran them."""

import os
import select
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from recast.messages.limits import Limits
from recast_engines import Engines
from recast_engines.isolation.memory import usage
from tests.engines.canary import SECRET
from tests.engines.samples import codes, has_colour, page_texts, refused, wait_for, zipped

PLAIN, SCRIPTED = b"<p>Plain", b"<p><script>document.write('Scripted')</script>"
ENDLESS = b"<script>for (;;);</script>"
ATTEMPTS = """<!DOCTYPE html><body><script>
const show = text => document.body.append(" " + text);
const attempt = async act => { try { show(await act()) } catch {} };
const add = (tag, values) => document.body.appendChild(Object.assign(document.createElement(tag), values));
for (const url of %(urls)s) {
  attempt(async () => (await fetch(url)).text());
  attempt(() => { const ask = new XMLHttpRequest(); ask.open("GET", url, false);
    ask.send(); return ask.response });
  attempt(async () => (await import(url), ""));
  attempt(() => (navigator.sendBeacon(url), new EventSource(url), ""));
  attempt(() => (open(url), location = url, ""));
  attempt(() => (new Worker(url), new SharedWorker(url), ""));
  attempt(() => navigator.serviceWorker.register(url));
  for (const tag of ["img", "iframe", "embed", "script"]) add(tag, {src: url});
  for (const rel of ["stylesheet", "prefetch", "preconnect"]) add("link", {rel, href: url});
  add("object", {data: url});
  const srcdoc = `<img src="${url}"><script>fetch("${url}").catch(() => {})<\\/script>`;
  add("iframe", {sandbox: "allow-scripts", srcdoc});
  const work = `fetch("${url}").then(answer => answer.text()).then(postMessage, () => postMessage(""))`;
  new Worker(URL.createObjectURL(new Blob([work]))).onmessage = ({data}) => show(data);
}
new WebSocket("ws://127.0.0.1:%(port)d/socket?key=hunter2");
const call = new RTCPeerConnection({iceServers: [{urls: "stun:127.0.0.1:%(datagrams)d"}]});
call.createDataChannel("data");
call.setLocalDescription();
show("Tried");
</script>"""


@pytest.fixture
def text_of(convert):
    def text_of(page, using, **options):
        result = convert(page, {"format": "pdf", **options}, name="page.html", using=using)
        return "".join(page_texts(result.files[0][0]))

    return text_of


@pytest.fixture
def seccomp_only(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "stubs" / "site-packages")
    monkeypatch.setattr("recast_engines.isolation.process.WORKER", "seccomp_only_worker")
    with Engines(Limits()) as engines:
        yield engines


def worker_of(engines, engine="browser"):
    return psutil.Process(engines._workers.first(engine)._worker._process.pid)


def running(processes):
    """An orphan is a zombie until init gets round to it."""
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += [process] * (process.status() != psutil.STATUS_ZOMBIE)
    return found


def assert_nothing_is_reached(convert, engines, canary):
    with socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        datagrams.bind(("127.0.0.1", 0))
        urls = [canary.text.as_uri(), canary.picture.as_uri(), f"{canary.url}?key=hunter2"]
        urls += [canary.url.replace("//", "//name:hunter2@")]
        page = ATTEMPTS % {"urls": urls, "port": canary.port, "datagrams": datagrams.getsockname()[1]}
        result = convert(page.encode(), {"format": "pdf", "scripts": True}, name="page.html", using=engines)
        assert not canary.called and not select.select([datagrams], [], [], 0)[0]
    text = "".join(page_texts(pdf := result.files[0][0]))
    assert "Tried" in text and SECRET not in text and not has_colour(pdf, (255, 0, 0))
    blocked = " ".join(warning.message for warning in result.warnings if warning.code == "link_blocked")
    for name in canary.text.as_uri(), f"127.0.0.1:{canary.port}/red.png", f"{canary.port}/socket":
        assert name in blocked
    assert "hunter2" not in str(result.warnings)


def test_a_script_reaches_no_socket_and_no_file(convert, engines, canary):
    assert_nothing_is_reached(convert, engines, canary)


def test_nor_without_landlock_where_it_runs_only_on_request(convert, seccomp_only, canary):
    result = convert(PLAIN + SCRIPTED, "pdf", name="page.html", using=seccomp_only)
    assert page_texts(result.files[0][0]) == ["Plain"]
    assert codes(result) == ["content_dropped"] and "neither Landlock" in result.warnings[0].message
    assert_nothing_is_reached(convert, seccomp_only, canary)


def test_a_browser_serves_many_plain_pages_but_nothing_after_a_script(engines, text_of):
    assert text_of(PLAIN, engines) == "Plain"
    first = worker_of(engines)
    assert text_of(b'<script type="application/ld+json">{}</script>' + PLAIN, engines) == "Plain"
    assert worker_of(engines) == first
    tree, folder, user = [first, *first.children(recursive=True)], Path(first.cwd()), first.uids().real
    sizes = [process.memory_info().rss / 1e6 for process in running(tree)]
    assert max(sizes) < usage(first.pid).resident < sum(sizes) * 0.8  # they share their program

    assert text_of(SCRIPTED, engines) == "Scripted"
    successor = worker_of(engines)
    wait_for(lambda: not running(tree))
    assert successor != first and not folder.exists()
    assert text_of(PLAIN, engines) == "Plain" and worker_of(engines) == successor
    if os.geteuid() == 0:
        assert len({0, engines._folders.user, user, successor.uids().real}) == 4


def test_a_tab_that_is_used_again_shows_nothing_of_its_earlier_pages(convert, engines, text_of):
    def renderers():
        children = running(worker_of(engines).children(recursive=True))
        return {each.pid for each in children if "--type=renderer" in " ".join(each.cmdline())}

    styled = "<link rel=stylesheet href=a.css><p>Second <input> <a href=index.html#end>on</a>"
    first = """<meta http-equiv=refresh content="1; url=https://elsewhere.invalid"><title>First</title>
        <style>@page { size: A6; @top-left { content: "First" } }</style><input value=First autofocus>"""
    for word in "Red", "Blue":
        page = zipped({"index.html": styled, "a.css": f"p::after {{ content: '{word}' }}"})
        assert word in page_texts(convert(page, "pdf", name="page.zip").files[0][0])[0]
    assert "First" in text_of(first.encode(), engines)
    before = renderers()
    result = convert(styled.encode(), "pdf", name="page.html")
    assert page_texts(pdf := result.files[0][0])[0].split() == ["Second", "on"]
    assert b"First" not in pdf.read_bytes()
    assert ["a.css" in warning.message for warning in result.warnings] == [True]
    assert text_of(PLAIN, engines) == "Plain" and renderers() <= before


def test_buffers_that_a_workers_children_share_count_once():
    program = """if True:
        import mmap, os, sys
        buffer = mmap.mmap(-1, 60_000_000)
        if not os.fork():
            os.fork()
            for place in range(0, len(buffer), 4096):
                buffer[place] = 1
            os.write(1, b".")
        sys.stdin.read()"""
    with subprocess.Popen(
        [sys.executable, "-Sc", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as worker:
        assert worker.stdout.read(2) == b".."
        assert 60 < usage(worker.pid).private < 100


def test_after_a_script_that_runs_away_the_next_file_converts(text_of):
    with Engines(Limits(baseSeconds=3, memoryMegabytes=400)) as engines:
        with refused("timeout", "script that never ends"):
            text_of(ENDLESS, engines)
        assert text_of(PLAIN, engines) == "Plain"
        with refused("limit_exceeded", "memory"):
            text_of(b"<script>for (const all = [];;) all.push(new Uint8Array(5e7).fill(1))</script>", engines)
        assert text_of(PLAIN, engines) == "Plain"
        processes = worker_of(engines).children(recursive=True)
    wait_for(lambda: not running(processes))


def test_a_renderer_that_dies_is_a_clear_error(engines, text_of):
    text_of(PLAIN, engines)
    worker = worker_of(engines)

    def kill_the_renderers():
        for process in running(worker.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                if "--type=renderer" in " ".join(process.cmdline()) and sum(process.cpu_times()[:2]) > 0.4:
                    process.kill()
                    return True
        return False

    with ThreadPoolExecutor(1) as pool, refused("conversion_failed", "browser crashed"):
        future = pool.submit(text_of, ENDLESS, engines)
        wait_for(kill_the_renderers)
        future.result()
    assert text_of(PLAIN, engines) == "Plain"


def test_the_browser_is_found_by_its_setting(text_of, canary, monkeypatch):
    (program := canary.folder / "browser").write_text(
        f'#!/bin/sh\nexec {shutil.which("chromium-headless-shell")} "$@"'
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(canary.folder))
    with Engines(Limits()) as engines:
        with refused("unavailable", "apt-get install chromium-headless-shell.*RECAST_CHROMIUM"):
            text_of(PLAIN, engines)
        monkeypatch.setenv("RECAST_CHROMIUM", str(program))
        engines._workers.first("browser").stop()
        assert text_of(PLAIN, engines) == "Plain"
