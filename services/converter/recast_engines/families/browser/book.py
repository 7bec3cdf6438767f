"""A book to PDF. Each chapter is printed alone, with its own styles, and `binding` makes one file of them."""

import tempfile
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from copy import copy
from dataclasses import replace
from pathlib import Path

from recast_engines.families.browser import book_site
from recast_engines.families.browser.binding import Binding
from recast_engines.families.browser.site import Site
from recast_engines.shared import pages, paper
from recast_engines.shared.epub import Book, contents
from recast_engines.shared.wording import listed
from recast_engines.task import Target, Task

SECONDS_PER_CHAPTER = 0.4
SECONDS_PER_ELEMENT = 0.0003


def write_pdf(target: Target, task: Task, print_site: Callable[[Site, Target, Task], None]) -> None:
    book, options = Book(task), target.options
    entries = contents.entries(book)
    places, elements = defaultdict[str | None, set[str]](set), 0
    for entry in entries:
        places[entry.path].add(entry.place)
    for chapter in book.chapters:
        elements += int((root := book.tree(chapter)).xpath("count(//*)"))
        for _, path, place in book_site.links(root, chapter, book):
            places[path].add(place)
    task.expect(seconds=len(book.chapters) * SECONDS_PER_CHAPTER + elements * SECONDS_PER_ELEMENT)
    area = (
        paper.choose(options.page_size, options.margin, {}).area
        if options.page_size or options.margin
        else None
    )
    whole = copy(options)
    vars(whole).update(pages=None)  # they are chosen from the bound book
    last, missing = pages.spans(options.pages)[-1][1], dict[str, None]()
    with tempfile.TemporaryDirectory() as folder, Binding() as binding:
        for number, chapter in enumerate(book.chapters):
            site = book_site.ChapterSite(book, chapter, places[chapter.path], area)
            printed = Target(options=whole, prefix=Path(folder, str(number)))
            with ExitStack() as tab:
                print_site(site, printed, replace(task, afterwards=tab))
            missing |= {path: None for path, found in site.asked.items() if not found}
            if binding.add(printed.files[0][0], chapter.path) >= last:
                break
        binding.finish(book, entries)
        binding.save(target, task)
    if missing:
        task.warn("link_blocked", f"The book refers to files that it does not hold: {listed(missing)}.")
