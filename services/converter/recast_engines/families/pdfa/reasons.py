"""Why a file is refused, in a user's words. The validator's own are for its programmers."""

import re

from recast_engines.families.pdfa.checking import Obstacle

# By the clause of ISO 19005-2, or by the validator's name for a rule. The likeliest causes come first.
REASONS = {
    r"6\.2\.11\.4\.1-1": "a font is not embedded, and no other can stand in for it",
    r"6\.2\.11\.5-.*": "a font gives a character two different widths",
    r"6\.2\.11\.(8|4\.1)-.*": "a font lacks a character that the text uses",
    r"6\.1\.13-8|(form-)?depth": "its clipped or transparent parts are nested too deeply",
    r"6\.2\.11\..*|.*(font|cmap|encoding).*": "a font is damaged, or of a kind that cannot be checked",
    r"6\.1\.13-11": "a page is smaller than 1 mm or larger than 5 m",
    r"6\.1\.13-.*|content-budget|structure-size": "it holds a number, a name or a list that is too large",
    r"6\.2\.5-[12]": "its transfer functions change its colours",
    r"6\.2\.6-.*": "it names an unknown rendering intent",
    r"6\.2\.[34]\b.*|.*(icc|colou?r|intent).*": "its colours are not defined in a way that PDF/A allows",
    r"6\.2\.8\b.*|.*image.*": "a picture is stored in a way that PDF/A does not allow",
    r"6\.[345]\..*|.*(annot|action).*": "it has a field, a link or an annotation that is not allowed",
    r"6\.6\..*|xmp.*": "its metadata is malformed",
    r"6\.2\..*|content-.*|resource-missing": "its drawing instructions are damaged, or not allowed in PDF/A",
    r"internal|page-tree": "it is damaged",
}


def rank(obstacle: Obstacle) -> int:
    rule = obstacle.rule.partition(":")[2]
    return next((n for n, each in enumerate(REASONS) if re.fullmatch(each, rule, re.I)), len(REASONS))


def explain(obstacle: Obstacle) -> str:
    if not obstacle.rule:  # Recast found it
        return obstacle.reason
    return [*REASONS.values(), "it holds an entry that is malformed or unknown"][rank(obstacle)]
