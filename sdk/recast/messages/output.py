"""One wanted output: a format and its options.

To add an option, declare it here with where it applies, obey it in its engine, and run `make generate`.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ModelWrapValidatorHandler,
    field_validator,
    model_validator,
)

from recast import formats
from recast.messages import option_values as values
from recast.messages.models import Input, suggestion
from recast.messages.option_scopes import Applies, In, may_carry, options_for
from recast.messages.option_values import Number

STILLS = ("jpg", "png", "webp")
FILMS = ("mp4", "webm")
PAGE_IMAGES = In("pdf", writes=STILLS)
POSTERS = In("media", writes=STILLS)
MOVING_PICTURES = In("media", reads=(*formats.VIDEO, "gif"), writes=FILMS)
LADDERS = In("media", writes=("hls",))
PRINTED_MARKUP = In("browser")
ANYWHERE = In()
OCR = In(extra="ocr", outputs=("pdf", "txt", "md"))
# These sources have pages only once they are printed.
UNPAGED = (*formats.DOCUMENTS, *formats.READABLE_WORKBOOKS, *formats.DELIMITED)
PRINTED_FOR_TEXT = In("office", reads=UNPAGED, writes=("pdf",), outputs=("txt", "md"), selects=True)
BROWSED_FOR_TEXT = In("browser", outputs=("txt", "md"), selects=True)
SHOWN = In(extra="shown")
ARCHIVED = In(extra="pdfa", outputs=("pdf",), selects=True)
SHRUNK = In(extra="finish", outputs=("pdf",), selects=True)
MARKS = Applies(replace(SHRUNK, outputs=("pdf", *STILLS)), warns_in=ANYWHERE)
PIXELS = Applies(In("image"), PAGE_IMAGES, POSTERS, MOVING_PICTURES, LADDERS, warns_in=ANYWHERE)
ON_PAPER = Applies(PRINTED_MARKUP, In("image", writes=("pdf",)), warns_in=ANYWHERE)
TEXT_TABLES = (*formats.DELIMITED, *formats.RECORDS, "txt", "html", "html-zip")

_table = ContextVar[formats.Recipes | None]("table")


@contextmanager
def checked_against(recipes: formats.Recipes | None) -> Iterator[None]:
    """Outputs that are read in this block, alone or inside any model, are held to a stack's own table.

    None is for a reader that does not know the stack: it takes any format with any option.
    """
    before = _table.set(recipes)
    try:
        yield
    finally:
        _table.reset(before)


def table_for_requests() -> formats.Recipes | None:
    """Outside such a block a request is held to Recast's own table, and an output by itself to none."""
    return _table.get(formats.RECIPES)


class Output(Input):
    """An option that suits the format but not the source has no effect, and may give a warning."""

    format: str
    optional: Annotated[bool | None, Applies(ANYWHERE)] = Field(
        None, description="If the source cannot give this output, it gets an `error` and the others succeed."
    )
    pages: Annotated[
        str | None, BeforeValidator(values.page_ranges), Applies(ANYWHERE, PRINTED_FOR_TEXT, BROWSED_FOR_TEXT)
    ] = Field(None, max_length=values.PAGES_LENGTH, description='Which pages: "1", "1-3,5" or "2-".')
    width: Annotated[Number | None, PIXELS] = Field(
        None, ge=1, le=65_500, description="Fit inside this many pixels across."
    )
    height: Annotated[Number | None, PIXELS] = Field(
        None, ge=1, le=65_500, description="Fit inside this many pixels down."
    )
    fit: Annotated[Literal["inside", "cover"] | None, PIXELS] = Field(
        None, description='"cover" crops to exactly `width` by `height`; "inside" if unset.'
    )
    heights: Annotated[tuple[Number, ...] | None, BeforeValidator(values.heights), Applies(LADDERS)] = Field(
        None,
        description="Of a stream's rungs, in pixels, such as 720,360; up to four suit the video if unset.",
    )
    dpi: Annotated[Number | None, Applies(PAGE_IMAGES, warns_in=ANYWHERE)] = Field(
        None, ge=1, le=2400, description="Resolution of page images; 150 if unset."
    )
    quality: Annotated[
        Number | None,
        Applies(In(writes=("jpg", "webp", "avif")), SHRUNK, MOVING_PICTURES, LADDERS, warns_in=ANYWHERE),
    ] = Field(None, ge=1, le=100, description="Quality of lossy compression. It shrinks a PDF's pictures.")
    stamp: Annotated[str | None, AfterValidator(values.printable), MARKS] = Field(
        None, max_length=500, description='Translucent text across every page, such as "DRAFT".'
    )
    page_numbers: Annotated[bool | str | None, AfterValidator(values.number_pattern), MARKS] = Field(
        None, description='True, or a pattern such as "ACME-{page:06}" or "Page {page} of {pages}".'
    )
    background: Annotated[
        str | None, AfterValidator(values.hex_colour), Applies(In("image"), warns_in=ANYWHERE)
    ] = Field(None, description='What replaces transparency, such as "#ffffff".')
    pdfa: Annotated[bool | None, Applies(ARCHIVED, In("pdf", outputs=(*STILLS, "txt", "md")))] = Field(
        None, description="Write PDF/A-2b, for archives. It changes only a pdf output."
    )
    fit_width: Annotated[
        bool | None,
        Applies(In("office", reads=(*formats.READABLE_WORKBOOKS, *formats.DELIMITED), writes=("pdf",))),
    ] = Field(None, description="Shrink every sheet to the page's width, or none.")
    page_size: Annotated[str | None, AfterValidator(values.paper), ON_PAPER] = Field(
        None, max_length=40, description='Paper, such as "A4" or "letter landscape".'
    )
    margin: Annotated[str | None, BeforeValidator(values.margins), ON_PAPER] = Field(
        None, max_length=60, description='Of the page: "15mm" or "1in 2cm".'
    )
    scripts: Annotated[bool | None, Applies(PRINTED_MARKUP, SHOWN, In(reads=formats.WEB_PAGES))] = Field(
        None,
        description="Whether a web page's scripts run before it is printed or read; they do if unset.",
    )
    hidden: Annotated[
        bool | None,
        Applies(
            In(
                "office",
                reads=(*formats.DOCUMENTS, *formats.SLIDES, *formats.READABLE_WORKBOOKS),
                writes=("pdf",),
            ),
            In("office", reads=formats.WORKBOOKS),
            In("office", reads=(*formats.DOCUMENTS, *formats.SLIDES), outputs=("txt", "md", "html")),
            In("pdf"),
            In("mail"),
            OCR,
            In("text", reads=("docx", "pptx", "epub", *formats.MARKUP)),
            SHOWN,
            In("table", reads=(*formats.READABLE_WORKBOOKS, "html", "html-zip")),
        ),
    ] = Field(
        None,
        description="Include what the source hides; false also leaves out hidden rows, columns and values.",
    )
    ocr: Annotated[
        bool | None,
        Applies(
            replace(OCR, selects=True),
            In(reads=("epub", *formats.WEB_PAGES, "pdf", "docx", "pptx"), writes=("txt", "md")),
        ),
    ] = Field(
        None, description="Read the pages that have no text; if unset, on for txt and md and off for pdf."
    )
    language: Annotated[
        str | None, AfterValidator(values.languages), Applies(OCR, warns_in=In(outputs=("pdf",)))
    ] = Field(None, max_length=80, description='For OCR, such as "deu" or "deu+eng"; detected if unset.')
    locale: Annotated[
        str | None,
        AfterValidator(values.locale),
        Applies(
            In("office", reads=formats.READABLE_WORKBOOKS, writes=("pdf",)),
            In("table", reads=formats.READABLE_WORKBOOKS, writes=("txt", "md")),
            In(extra="calculate", outputs=("txt", "md")),
        ),
    ] = Field(
        None, max_length=20, description='For dates and numbers that the file leaves open, such as "de-DE".'
    )
    sheet: Annotated[str | Number | None, Applies(In("table", selects=True))] = Field(
        None, description="One sheet, by name or by number from 1."
    )
    delimiter: Annotated[
        str | None,
        AfterValidator(values.one_character),
        Applies(
            In("table", reads=(*formats.DELIMITED, "txt")),
            In("table", writes=("csv",)),
            In("office", reads=formats.DELIMITED),
        ),
    ] = Field(None, description="Between the fields of a CSV source, or else of the output.")
    encoding: Annotated[
        str | None,
        AfterValidator(values.known_encoding),
        Applies(
            In("table", reads=TEXT_TABLES),
            In("text", reads=("txt", *formats.MARKUP)),
            SHOWN,
            In("browser"),
            In("office", reads=(*formats.DELIMITED, "txt")),
            warns_in=In(outputs=("csv", "txt", "md")),
        ),
    ] = Field(None, max_length=40, description='Of a text source, such as "cp1252".')
    header: Annotated[Number | None, Applies(In("table", selects=True))] = Field(
        None, ge=0, description="The row with the column names, or 0 for none."
    )
    bitrate: Annotated[
        Number | None, Applies(In("media", writes=("mp3", "m4a", "opus", *FILMS)), LADDERS)
    ] = Field(None, ge=6, le=200_000, description="Of audio or video, in kbit/s.")
    time: Annotated[float | None, Applies(POSTERS)] = Field(
        None, ge=0, allow_inf_nan=False, description="Of a poster frame, in seconds."
    )

    params: Annotated[
        dict[str, str] | None, AfterValidator(values.params), Applies(In(formats.COMMAND), warns_in=ANYWHERE)
    ] = Field(None, repr=False, description="Strings, by name, for the stack's own converter or a remote.")

    @field_validator("format")
    @classmethod
    def _known_format(cls, spelling: str) -> str:
        if (recipes := _table.get(None)) is None:
            return values.extension(spelling)
        name, targets = formats.normalise(spelling), formats.targets(recipes)
        if name in targets:
            return name
        choices = f"; choose from {', '.join(targets)}"
        if name in formats.sources(recipes):
            raise ValueError(f"{name} can be read but not written{choices}")
        raise ValueError(f"unknown format {spelling[:80]!r}{suggestion(name, targets) or choices}")

    @model_validator(mode="wrap")
    @classmethod
    def _options_suit_the_format(cls, data: Any, usual: ModelWrapValidatorHandler[Self]) -> Self:
        output, recipes = usual(data), _table.get(None)
        if type(data) is Output or recipes is None or issubclass(cls, RemoteOutput):
            return output  # one that is made already is checked when it is sent
        if name := output._stray_option(recipes):
            allowed = ", ".join(options_for(cls, output.format, recipes))
            raise ValueError(f"{name!r} does not apply to {output.format}, which takes {allowed}")
        return output

    @model_validator(mode="after")
    def _box_can_be_covered(self) -> Self:
        if self.fit != "cover" or isinstance(self, RemoteOutput):
            return self
        if not (self.width and self.height):
            raise ValueError("'fit' is 'cover', which needs both 'width' and 'height'")
        if self.format in (*FILMS, "hls") and (self.width % 2 or self.height % 2):
            raise ValueError(
                f"'fit' is 'cover', so 'width' and 'height' must be even, as {self.format} needs"
            )
        if max(self.width, self.height) > (side := formats.LONGEST_SIDE.get(self.format, math.inf)):
            raise ValueError(f"'fit' is 'cover', but {self.format} holds only {side:,} pixels a side")
        return self

    def _stray_option(self, recipes: formats.Recipes) -> str | None:
        given = (name for name, value in self if value is not None and name != "format")
        return next((name for name in given if not may_carry(type(self), self.format, name, recipes)), None)

    @property
    def needs_own_converter(self) -> bool:
        """Whether Recast's own table would refuse it."""
        if isinstance(self, RemoteOutput):
            return False
        return self.format not in formats.TARGETS or bool(self._stray_option(formats.RECIPES))


class RemoteOutput(Output):
    """A remote may write formats that Recast does not know, and decides for itself which options apply."""

    @field_validator("format")
    @classmethod
    def _known_format(cls, spelling: str) -> str:
        return values.extension(spelling)
