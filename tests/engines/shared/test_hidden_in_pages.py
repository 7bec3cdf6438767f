from recast_engines.shared.hidden import html
from tests.engines.samples import refused


def test_whether_it_takes_a_browser_to_tell_what_shows():
    plain = "<style>td{border-collapse:collapse;overflow: hidden }</style><input type=hidden name=a>"
    assert not html.may_hide(plain)
    hide = "p{display:none}"
    certain = [
        "",
        plain,
        f"<style>@media print{{{hide}}}</style>",
        "<link rel=stylesheet href=a.css>",
    ]
    doubtful = [
        "<p style='opacity:0'>",
        "<style>p::after{content:'!'}</style>",
        "<style>p:nonsense{display:none}</style>",
        f"<style>@media (hover){{{hide}}}</style>",
        f"<style>@supports (color:red){{{hide}}}</style>",
        f"<style>div{{color:red;{hide}}}</style>",
    ]
    assert [page for page in certain + doubtful if html.find(html.parse(page)).certain] == certain


def test_a_page_is_never_cut_short_for_its_depth():
    with refused("limit_exceeded", "nested too deeply"):
        html.parse("<div>" * 3000 + "end")
