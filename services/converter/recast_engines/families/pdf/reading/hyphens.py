"""Whether a hyphen that ends a line belongs to its word. The rest of the document is the dictionary."""

import re

from recast_engines.shared.structure.blocks import Span

BROKEN = "\ufffe"  # stands for such a hyphen until it is judged
PUNCTUATION = ".,;:!?()[]\"'“”‘’"
MOST_WORDS = 50_000
FIRST_HALVES = {"self", "well", "non", "half", "cross", "high", "low", "long", "short", "third", "so", "e"}
SECOND_HALVES = {
    "based",
    "known",
    "related",
    "specific",
    "free",
    "term",
    "scale",
    "level",
    "oriented",
    "driven",
}
LINKS = {"of", "the", "to", "by", "and", "in", "on", "a"}
CONJUNCTIONS = {"and", "or", "und", "oder", "bzw", "och", "og"}


class Dictionary:
    def __init__(self) -> None:
        self._words: set[str] = set()

    def learn(self, text: str) -> None:
        if len(self._words) < MOST_WORDS:
            self._words.update(
                [word.strip(PUNCTUATION) for word in set(text.lower().split()) if len(word) < 40]
            )

    def mended(self, spans: list[Span]) -> list[Span]:
        whole = "".join([span.text for span in spans])
        if BROKEN not in whole:
            return spans
        marks = (
            self._mark(whole[max(0, at.start() - 40) : at.start()], whole[at.end() : at.end() + 40])
            for at in re.finditer(BROKEN, whole)
        )
        return [
            span._replace(text=re.sub(BROKEN, lambda _: next(marks), span.text))
            if BROKEN in span.text
            else span
            for span in spans
        ]

    def _mark(self, before: str, after: str) -> str:
        first, second = re.split(r"[^\w-]", before)[-1], re.split(r"[^\w-]", after)[0]
        one, other = first.lower(), second.lower()
        if one + other in self._words:
            return ""
        if other in CONJUNCTIONS:
            return "- "
        half = one.rpartition("-")[2]
        real = (
            f"{one}-{other}" in self._words
            or first[-1:].isupper() != second[:1].isupper()
            or len(one) == 1
            or (
                ("-" in one or "-" in other)
                and (half in self._words or half in LINKS or other.partition("-")[0] in LINKS)
            )
            or (one in FIRST_HALVES and len(other) > 3)
            or other in SECOND_HALVES
            or (one.endswith("ly") and other.endswith("ed") and min(len(one), len(other)) > 4)
            or (min(len(one), len(other)) > 3 and one in self._words and other in self._words)
        )
        return "-" if real else ""
