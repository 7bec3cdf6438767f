"""`--assets` and `assets=`: what is packed, and how the page finds it."""

import asyncio
import base64
import os
import re
import shutil
import zipfile

import recast
from recast.files import assets as packing
from recast.files.assets import Assets
from tests.engines.samples import page_texts, refused
from tests.sdk.cli.test_convert import recast as recast_command
from tests.support.pipeline import ROOT


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def packed(page, folder, exclude=None):
    with Assets(folder, ["png"], exclude).packed(page) as path, zipfile.ZipFile(path) as archive:
        return path.name, archive.namelist(), path.read_bytes()


def test_only_assets_are_packed_and_always_alike(tmp_path):
    site = tmp_path / "site"
    kept = ["a.css", "bill-mark.png", "frame.html", "img/logo.png", "parts/1.html", "terms.pdf"]
    write(site, dict.fromkeys(kept, "x") | {"a.css": "url(bill-mark.png)"})
    write(site, {"bill.html": '<iframe src="frame.html"></iframe><script>fetch(`parts/${n}.html`)</script>'})
    (site / "same.png").symlink_to("img/logo.png")
    name, members, content = packed(site / "bill.html", site)
    assert (name, sorted(members)) == ("bill.zip", sorted([*kept, "index.html", "same.png"]))

    outputs = ["bill.pdf", "bill (2).pdf", "bill-1.png", "next.pdf", "out/a.png"]
    write(site, dict.fromkeys([".env", ".git/config", "index.md", "next.html", "../secret", *outputs], "x"))
    for link, target in {"out.png": "../secret", "up": "..", "env.txt": ".env", "img/loop": ".."}.items():
        (site / link).symlink_to(target)
    os.utime(site / "a.css", (1e9, 1e9))
    moved = site.rename(tmp_path / "moved")
    assert packed(moved / "bill.html", moved, moved / "out")[2] == content


def test_what_cannot_be_packed_is_refused(tmp_path, monkeypatch, client):
    write(tmp_path, {"a.html": "a", "b.docx": "b", "c.png": "c"})
    for source in (tmp_path / "b.docx", "gs://bucket/a.html"):
        with refused("invalid_request", "Assets go with an .html or .md file"):
            client.submit(source, "pdf", assets=tmp_path)
    for folder in ("", tmp_path / "c.png"):
        with refused("invalid_request", "must be a folder"):
            client.submit(tmp_path / "a.html", "pdf", assets=folder)
    monkeypatch.setattr(packing, "MOST_FILES", 2)
    with refused("limit_exceeded", "more than 2 files"):
        client.submit(tmp_path / "a.html", "pdf", assets=tmp_path)


def test_a_page_finds_its_assets_from_inside_beside_or_elsewhere(tmp_path):
    pages = {
        "web/static/pages/inside.md": "![](logo.png) ![](../logo.png) ![](/logo.png)",
        "web/beside.md": "![](static/pages/logo.png) ![](static/logo.png) ![](logo.png)",
        "drafts/elsewhere.md": "![](pages/logo.png) ![](../web/static/logo.png) ![](/static/logo.png)",
    }
    write(tmp_path, pages | {"web/static/logo.png": b"TOP", "web/static/pages/logo.png": b"SUB"})
    run = recast_command(
        "convert", ".", "--assets=web/static", "--to=html", "-o", "out", "--json", cwd=tmp_path
    )
    assert run.stdout.count('"succeeded"') == len(run.stdout.splitlines()) == 3, run.stderr
    for name in pages:
        page = (tmp_path / "out" / name).with_suffix(".html").read_text()
        assert list(map(base64.b64decode, re.findall('base64,(.*?)"', page))) == [b"SUB", b"TOP", b"TOP"]


def test_the_invoice_goes_through_the_pipeline_and_a_resend_is_the_same_request(client, tmp_path):
    folder = shutil.copytree(ROOT / "examples/invoice", tmp_path / "invoice")
    [result] = client.wait_many(client.submit_many(folder, "pdf", assets=folder))
    [pdf] = result.download(folder)
    [text] = page_texts(pdf)
    assert (pdf.name, result.warnings) == ("invoice.pdf", [])
    assert all(words in text for words in ("Example Energy", "Page 1 of 1", "€2,467.43", "1,880"))

    async def resend():
        again = recast.AsyncClient(client).submit_many(folder, "pdf", assets=folder)
        return [submission.id async for submission in again]

    assert asyncio.run(resend()) == [result.id]
