"""A number in one of the ways that Word counts, by the names of ECMA-376's `ST_NumberFormat`."""

LARGEST = 4000  # any larger number is written in digits
LATIN = "abcdefghijklmnopqrstuvwxyz"
RUSSIAN = "абвгдежзиклмнопрстуфхцчшщыэюя"
HEBREW = "אבגדהוזחטיכלמנסעפצקרשת"
# After the last letter these go on with "aa", "bb" and so on.
ALPHABETS = {
    "lowerLetter": LATIN,
    "upperLetter": LATIN.upper(),
    "russianLower": RUSSIAN,
    "russianUpper": RUSSIAN.upper(),
    "hebrew2": HEBREW,
    "arabicAlpha": "أبتثجحخدذرزسشصضطظعغفقكلمنهوي",
    "arabicAbjad": "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ",
    "thaiLetters": "กขคงจฉชซฌญฎฏฐฑฒณดตถทธนบปผฝพฟภมยรลวศษสหฬอฮ",
    "hindiVowels": "कखगघङचछजझञटठडढणतथदधनऩपफबभमयरऱलळऴवशषसह",
    "hindiConsonants": "अआइईउऊऋऌऍऎएऐऑऒओऔ",
    "chicago": "*†‡§",
    "α, β, γ, ...": "αβγδεζηθικλμνξοπρστυφχψω",
    "Α, Β, Γ, ...": "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ",
}
KANA = "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン"
IROHA = "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセスン"
# After the last sign these start again.
CYCLES = {
    **dict.fromkeys(["aiueo", "aiueoFullWidth"], KANA),
    **dict.fromkeys(["iroha", "irohaFullWidth"], IROHA),
    "ganada": "가나다라마바사아자차카타파하",
    "chosung": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
}
# After the last sign these go on in digits.
SIGNS = {
    **dict.fromkeys(["decimalEnclosedCircle", "decimalEnclosedCircleChinese"], "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"),
    "decimalEnclosedParen": "⑴⑵⑶⑷⑸⑹⑺⑻⑼⑽⑾⑿⒀⒁⒂⒃⒄⒅⒆⒇",
    "decimalEnclosedFullstop": "⒈⒉⒊⒋⒌⒍⒎⒏⒐⒑⒒⒓⒔⒕⒖⒗⒘⒙⒚⒛",
    "ideographEnclosedCircle": "㈠㈡㈢㈣㈤㈥㈦㈧㈨㈩",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
}
HAN = "〇一二三四五六七八九"
DIGITS = {
    **dict.fromkeys(["decimalFullWidth", "decimalFullWidth2"], "０１２３４５６７８９"),
    **dict.fromkeys(
        ["ideographDigital", "japaneseDigitalTenThousand", "taiwaneseDigital", "koreanDigital2"], HAN
    ),
    "koreanDigital": "영일이삼사오육칠팔구",
    "thaiNumbers": "๐๑๒๓๔๕๖๗๘๙",
    "hindiNumbers": "०१२३४५६७८९",
}
# The digits, and then ten, a hundred and a thousand.
COUNTING = {
    **dict.fromkeys(["chineseCounting", "chineseCountingThousand"], f"{HAN}十百千"),
    **dict.fromkeys(["taiwaneseCounting", "taiwaneseCountingThousand", "japaneseCounting"], f"{HAN}十百千"),
    "chineseLegalSimplified": "零壹贰叁肆伍陆柒捌玖拾佰仟",
    "ideographLegalTraditional": "零壹貳參肆伍陸柒捌玖拾佰仟",
    "koreanCounting": "영일이삼사오육칠팔구십백천",
}
ROMAN = {1000: "M", 900: "CM", 500: "D", 400: "CD", 100: "C", 90: "XC", 50: "L", 40: "XL"}
ROMAN |= {10: "X", 9: "IX", 5: "V", 4: "IV", 1: "I"}
GEMATRIA = dict(zip([*range(400, 99, -100), *range(90, 9, -10), *range(9, 0, -1)], HEBREW[::-1], strict=True))
SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
ORDINAL_ENDINGS = {"one": "first", "two": "second", "three": "third", "ve": "fth", "eight": "eighth"}
ORDINAL_ENDINGS |= {"nine": "ninth", "y": "ieth", "": "th"}
IN_WORDS = ("ordinal", "cardinalText", "ordinalText")  # these depend on the language, and are English here


def spell(number: int, format: str) -> str:
    if format in ("none", "bullet"):
        return ""
    if format == "decimalZero" or format.startswith("00"):  # such as "001, 002, 003, ..."
        return f"{number:0{len(format.partition(',')[0]) if format[0] == '0' else 2}}"
    if format == "decimal" or not 0 < number < LARGEST:
        return str(number)
    if letters := ALPHABETS.get(format):
        return letters[(number - 1) % len(letters)] * ((number - 1) // len(letters) + 1)
    if signs := CYCLES.get(format):
        return signs[(number - 1) % len(signs)]
    if signs := SIGNS.get(format):
        return signs[number - 1 : number] or str(number)
    if digits := DIGITS.get(format):
        return "".join(digits[int(digit)] for digit in str(number))
    if signs := COUNTING.get(format):
        return _counted(number, signs, chinese=not format.startswith(("japanese", "korean")))
    match format:
        case "upperRoman":
            return _added(number, ROMAN)
        case "lowerRoman":
            return _added(number, ROMAN).lower()
        case "hebrew1":
            return _added(number, GEMATRIA).replace("יה", "טו").replace("יו", "טז")
        case "numberInDash":
            return f"- {number} -"
        case "hex":
            return f"{number:X}"
        case "ordinal":
            return f"{number}{spell(number, 'ordinalText')[-2:]}"
        case "cardinalText":
            return _words(number).capitalize()
        case "ordinalText":
            words = _words(number).capitalize()
            ending = next(ending for ending in ORDINAL_ENDINGS if words.lower().endswith(ending))
            return (words[: len(words) - len(ending)] + ORDINAL_ENDINGS[ending]).capitalize()
    return str(number)


def _added(number: int, worths: dict[int, str]) -> str:
    text = ""
    for worth, letters in worths.items():
        times, number = divmod(number, worth)
        text += letters * times
    return text


def _counted(number: int, signs: str, *, chinese: bool) -> str:
    text = ""
    for digit, unit in zip(map(int, f"{number:04}"), [*signs[:9:-1], ""], strict=True):
        if digit:
            unsaid = digit == 1 and unit and (not chinese or (number < 20 and signs[1] == HAN[1]))
            text += unit if unsaid else signs[digit] + unit
        elif chinese and text and text[-1] != signs[0]:
            text += signs[0]
    return text.rstrip(signs[0])


def _words(number: int) -> str:
    for worth, name in (1000, "thousand"), (100, "hundred"):
        if number >= worth:
            rest = f" {_words(number % worth)}" if number % worth else ""
            return f"{SMALL[number // worth]} {name}{rest}"
    if number < 20:
        return SMALL[number]
    return TENS[number // 10 - 2] + (f"-{SMALL[number % 10]}" if number % 10 else "")
