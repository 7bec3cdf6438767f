"""Tesseract's code for a language, by its two-letter code."""

_PAIRS = """af:afr ar:ara be:bel bg:bul bn:ben ca:cat cs:ces cy:cym da:dan de:deu el:ell en:eng es:spa et:est
    eu:eus fa:fas fi:fin fr:fra ga:gle gl:glg gu:guj he:heb hi:hin hr:hrv hu:hun hy:hye id:ind is:isl it:ita
    ja:jpn ka:kat kk:kaz kn:kan ko:kor la:lat lt:lit lv:lav mk:mkd ml:mal mr:mar ms:msa mt:mlt nb:nor ne:nep
    nl:nld nn:nor no:nor pa:pan pl:pol pt:por ro:ron ru:rus sk:slk sl:slv sq:sqi sr:srp sv:swe sw:swa ta:tam
    te:tel th:tha tr:tur uk:ukr ur:urd vi:vie zh:chi_sim zh_hant:chi_tra zh_hk:chi_tra zh_tw:chi_tra"""

TESSERACT_CODES = dict(pair.split(":") for pair in _PAIRS.split())
