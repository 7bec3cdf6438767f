"""A page's scripts run to their end before it is printed, and only where they may."""

import pytest

from tests.engines.samples import codes, has_colour, page_texts, zipped

SAY = "<!DOCTYPE html><p id=said>Said:</p><script>const say = word => said.append(' ' + word)</script>"
RAN = f"{SAY}<script>say('ran')</script>"


@pytest.fixture
def printed(convert):
    def printed(page, name="page.html", **options):
        result = convert(page.encode(), {"format": "pdf", **options}, name=name)
        return " ".join(page_texts(result.files[0][0])).split(), [w.message for w in result.warnings]

    return printed


def test_a_page_is_printed_once_it_has_settled(convert):
    page = """<style>@keyframes appear { to { opacity: 1 } }</style>
    <canvas id=chart></canvas>
    <p id=far style="margin-top: 3000px; opacity: 0; animation: appear 9s forwards">far</p>
    <img src=late.svg loading=lazy onload="say('lazy')">
    <script type=module>import {word} from "./word.js"; say(word)</script>
    <script>
    const start = performance.now(), pen = chart.getContext("2d");
    requestAnimationFrame(function draw(now) {
      pen.fillStyle = now - start < 3000 ? "red" : "blue";
      pen.fillRect(0, 0, 300, 150);
      if (now - start < 3000) requestAnimationFrame(draw);
    });
    setTimeout(() => { for (const end = Date.now() + 50; new Date() < end;); say("timer") }, 8000);
    setInterval(() => document.title = Date.now(), 10);
    far.onanimationend = () => say("animation");
    new IntersectionObserver(([seen]) => seen.isIntersecting && say("scrolled")).observe(far);
    new Worker("worker.js").onmessage = ({data}) => setTimeout(() => say(data), 2000);
    indexedDB.open("store").onsuccess = () => say("database");
    fetch("word.txt").then(answer => answer.text()).then(async word => {
      await crypto.subtle.digest("SHA-256", new Uint8Array(2e7));
      say(word);
    });
    </script>"""
    files = {
        "index.html": SAY + page,
        "word.js": "export const word = 'module'",
        "word.txt": "fetched",
        "worker.js": "postMessage('began'); for (let n = 0; n < 1e8; n++); postMessage('worker')",
        "late.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>',
    }
    result = convert(zipped(files), "pdf", name="page.zip")
    [[pdf]] = result.files
    words = "Said: module timer animation scrolled began worker database fetched lazy far"
    assert (set(" ".join(page_texts(pdf)).split()), codes(result)) == (set(words.split()), [])
    assert has_colour(pdf, (0, 0, 255)) and not has_colour(pdf, (255, 0, 0))


def test_a_page_can_neither_hold_up_printing_nor_leave(printed):
    words, warnings = printed(
        f"""{SAY}<form id=form action=/next></form><script>
        onbeforeunload = () => "Stay"; alert(1); confirm(1); prompt(1); print(); close(); history.back();
        location = "https://name:hunter2@elsewhere.invalid/login?token=hunter2";
        location.reload(); location = "about:blank"; form.submit(); form.requestSubmit();
        </script><p>End</p><script>missing("https://elsewhere.invalid/?token=hunter2")</script>"""
    )
    assert words == ["Said:", "End"]
    assert warnings == [
        "A script failed, so the page may be incomplete: ReferenceError: missing is not defined",
        "The page leads on to elsewhere.invalid/login, but was itself printed.",
    ]
    refresh = '<meta http-equiv=refresh content="0; url={}"><p>Moved'
    words, [warning] = printed(refresh.format("https://elsewhere.invalid/new"))
    assert words == ["Moved"] and "elsewhere.invalid/new" in warning


def test_where_scripts_do_not_run(printed):
    frame = "<iframe sandbox=allow-scripts srcdoc='<script>document.write(`ran`)</script>'></iframe>"
    assert "ran" not in printed(RAN + frame, scripts=False)[0]
    assert printed(RAN, scripts=False) == (["Said:"], [])
    assert printed(f"# Title\n\n{RAN[15:]}", name="page.md", scripts=True)[0] == ["Title", "Said:"]
    for name in "page.txt", "page":
        words, warnings = printed(RAN, name=name, scripts=True)
        assert words == ["Said:"] and "named as a web page" in warnings[-1]
    for page in "<script>document.write('Text')</script>", "<p>Sales<canvas></canvas><script>draw()</script>":
        assert "scripts" in printed(page, scripts=False)[1][0]


@pytest.mark.parametrize(
    "page",
    [
        "<body/ONLOAD\n='document.body.append(`ran`)'>",
        "<iframe src='java&#115;cript:parent.document.documentElement.append(`ran`), void 0'></iframe>",
    ],
)
def test_a_script_needs_no_script_element(printed, page):
    assert printed(page)[0] == ["ran"]
