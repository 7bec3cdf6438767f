"""Which languages a page is in, by Tesseract's codes."""

import re
from collections import Counter
from collections.abc import Collection

from recast.errors import ErrorCode, RequestError
from recast_engines.families.ocr import tesseract
from recast_engines.families.ocr.lines import POOR, Line, words_of

ENGLISH = "eng"
# Words that tell a language from the others here, and that still read in a model which lacks its accents.
COMMON = {
    "eng": "the and that with this from which have are you your not will been were their shall invoice",
    "deu": "der die das und ist nicht mit von dem ein eine auf sich wird auch werden sie wir bei zum zur "
    "nach oder sind dass ihre im fiir für rechnung",
    "fra": "les est une dans pour qui pas sur avec sont nous vous aux cette au et du ces leur facture",
    "spa": "el los las y pero sus hay muy usted sin fue cuando hasta donde desde tiene factura",
    "por": "uma com nao não dos pelo pela foi ao em seu mas sao são tambem também muito fatura",
    "ita": "il di che della delle degli gli sono nel nella alla anche questo dei piu più fattura",
    "nld": "het een van niet voor zijn wij ook aan wordt naar bij dat deze heeft uw geen factuur",
    "pol": "nie sie się jest oraz przez dla jak czy aby od tego przy ze że jego tylko faktura",
    "tur": "bir ve bu icin için ile olarak daha olan gibi veya sonra kadar ancak",
    "rus": "и что это как или его из от был была будет только если также",
    "ukr": "що це як або його від та був була буде якщо також який",
}
TELLS = {word: language for language, words in COMMON.items() for word in words.split()}
LATIN = ("eng", "deu", "fra", "spa", "por", "ita", "nld", "pol", "tur")
CYRILLIC = ("rus", "ukr")
OTHER_SCRIPTS = (*CYRILLIC, "ara", "hin", "chi_sim", "jpn", "kor", "chi_tra", "ell", "heb", "tha")
READ_LATIN_TOO = ("chi_sim", "chi_tra", "jpn")
LEAST_TELLS = 3


def check(languages: str) -> None:
    installed = tesseract.installed()
    for name in languages.split("+"):
        if name not in installed:
            raise RequestError(
                ErrorCode.UNSUPPORTED_CONVERSION,
                f"OCR has no data for the language {name!r}; choose from {', '.join(installed) or 'none'}, "
                f"or install Debian's package tesseract-ocr-{name.replace('_', '-')}.",
            )


def jury(candidates: Collection[str]) -> str:
    """Given several languages, Tesseract says of each word which of them read it best."""
    installed = tesseract.installed()
    return "+".join(name for name in dict.fromkeys([ENGLISH, *candidates]) if name in installed)


def with_latin(script: str, latin: list[str]) -> str:
    """Any page may hold an address in Latin letters. Some models read those, and a second only misleads."""
    return "+".join([script, *(latin[:1] or ([] if script in READ_LATIN_TOO else [ENGLISH]))])


def verdict(lines: list[Line]) -> str:
    """Of a jury. English gets the numbers and plain words of any page, so it wins only if no other does."""
    votes = Counter[str]()
    for word in words_of(lines):
        if word.confidence >= POOR and not word.text.isascii():
            votes[word.language] += word.letters
    return max(votes, key=votes.__getitem__, default=ENGLISH)


def told_by_words(lines: list[Line], among: Collection[str]) -> list[str]:
    """The one or two languages whose common words the text has, or none if it has too few."""
    text = " ".join(word.text for word in words_of(lines)).lower()
    installed = tesseract.installed()
    found = [word for word in re.findall(r"\w+", text) if TELLS.get(word) in among]
    kinds, counts = Counter(TELLS[word] for word in set(found)), Counter(TELLS[word] for word in found)
    told = [name for name, _ in counts.most_common() if name in installed]
    if len(told) == 1 and kinds[told[0]] >= LEAST_TELLS - 1:
        return told
    told = [name for name in told if kinds[name] >= LEAST_TELLS and counts[name] >= len(found) / 8]
    # Every model of the Latin alphabet reads English too.
    return [name for name in told if name != ENGLISH][:2] or told
