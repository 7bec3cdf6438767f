"""What a long-lived set of workers leaves behind. benchmarks/endurance.py measures its memory."""

import psutil
import pytest

from recast.messages.limits import Limits
from recast_engines import Engines
from tests.engines.samples import blank_pdf, document, look, page_texts, picture, refused, wait_for


@pytest.fixture
def fresh():
    """New engines, and a function that lists their processes."""
    before = set(psutil.Process().children(recursive=True))
    with Engines(Limits()) as engines:
        yield engines, lambda: set(psutil.Process().children(recursive=True)) - before


def test_no_process_or_file_is_left_behind(convert, fresh):
    engines, processes = fresh
    sources = document("Hello"), blank_pdf(*[(20, 20)] * 4), picture()

    def one_round():
        for source in sources:
            convert(source, "png", using=engines)
        with refused("corrupt_input"):
            convert(sources[2][:50], "png", using=engines)
        convert(sources[2], "png", using=engines)  # so that the replaced worker is running again

    def files():
        return [path for path in engines._folders.root.rglob("*") if not path.is_dir()]

    one_round()
    before = len(processes()), len(files()), psutil.Process().num_fds()
    for _ in range(3):
        one_round()
    wait_for(lambda: len(files()) <= before[1])  # a worker tidies up after it has answered
    assert (len(processes()), psutil.Process().num_fds()) == (before[0], before[2])
    assert psutil.STATUS_ZOMBIE not in {process.status() for process in processes()}


def test_the_largest_worker_goes_when_all_hold_too_much(convert, fresh, monkeypatch):
    engines, processes = fresh
    convert(document("Hello"), "png", using=engines)
    sizes = {process: process.memory_info().rss / 1e6 for process in processes()}
    largest = max(sizes, key=sizes.get)
    monkeypatch.setattr(
        "recast_engines.isolation.workers.IDLE_MEGABYTES", sum(sizes.values()) - sizes[largest] / 2
    )
    assert page_texts(convert(document("Next"), "pdf", using=engines).files[0][0]) == ["Next"]
    assert set(sizes) - processes() == {largest}


def test_an_image_does_not_wait_for_libreoffice(convert, fresh):
    engines, processes = fresh
    engines.warm()
    [office] = wait_for(lambda: [p for p in processes() if "families.office" in "".join(p.cmdline())])
    office.suspend()
    assert look(convert(picture(), "jpg", using=engines, seconds=30).files[0][0]).size == (40, 20)
