"""GitHub's codes for emoji, such as `:tada:`."""

import re
from functools import cache

from markdown_it.token import Token

CODE = re.compile(r"(?<![A-Za-z0-9]):[a-z0-9_+-]+:(?![A-Za-z0-9])")


def replace(tokens: list[Token]) -> None:
    for block in tokens:
        in_address = False
        for token in block.children or ():
            if token.markup in ("autolink", "linkify"):
                in_address = token.nesting > 0
            elif token.type == "text" and not in_address and ":" in token.content:
                token.content = CODE.sub(lambda code: _by_code().get(code[0], code[0]), token.content)


@cache
def _by_code() -> dict[str, str]:
    from emoji import EMOJI_DATA, STATUS  # slow to import, and most documents have no code

    whole = {
        sign: facts for sign, facts in EMOJI_DATA.items() if facts["status"] <= STATUS["fully_qualified"]
    }
    names = {facts["en"]: sign for sign, facts in whole.items()}
    return names | {alias: sign for sign, facts in whole.items() for alias in facts.get("alias", ())}
