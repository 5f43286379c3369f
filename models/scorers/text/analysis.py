"""From text to tokens. Tantivy's analyzers cut, fold and stem; this says how they are set up."""

import html
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from models.data.options import Language

Phrase = tuple[str, ...]

BREAKS = frozenset("()[],:;|")  # they end a clause, and are no words

# In these scripts each character is a token, and a query's neighbouring characters must be neighbours.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_CHARACTER = rf"[[{_UNSPACED}]&&[\p{{L}}\p{{Nl}}]]\p{{M}}*"
_WORD = rf"[\p{{L}}--[{_UNSPACED}]][[\p{{L}}\p{{M}}]--[{_UNSPACED}]]*"
_TOKEN = rf"{_CHARACTER}|[a-z](?:\+\+|#)|{_WORD}|\d+(?:[./]\d+)*|\p{{Emoji_Presentation}}|[%()\[\],:;|]"
_TOKENS = (
    TextAnalyzerBuilder(Tokenizer.regex(_TOKEN))
    .filter(Filter.ascii_fold())
    .filter(Filter.lowercase())
    .build()
)
_CHARACTERS = TextAnalyzerBuilder(Tokenizer.regex(_CHARACTER)).build()

_MOST_FOLDED = 4_000  # one character can unfold into 18
_SIGNS = re.compile("[™℠´]|(?<=[0-9])(?=[¼-¾⅐-⅞])")  # they would unfold into the word beside them
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad\ufe0f]")
_MEASURES = [(re.compile(r"(?<=\d)(\"|”|′′|'')"), " in "), (re.compile(r"(?<=\d)['’′](?!s\b)"), " ft ")]
_NUMBER = re.compile(r"\d+(?:[.,]\d+)+|(?<![\w.])\.\d+")
_THOUSANDS = re.compile(r"([1-9]\d{0,2}([.,])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_DECIMAL = re.compile(r"\d+\.\d+")
_LETTERS = re.compile(r"[^\W\d_]+")
_HAS_SPELLINGS = re.compile(r"\d[\"”′'’,.⁄]|\.\d")
_COMPOUNDING = {"danish", "dutch", "finnish", "german", "hungarian", "norwegian", "swedish"}
_JOINING = frozenset({"and", "x", "%", "s"})  # the last is what an apostrophe leaves
_UNITS = """
    in inch inches zoll, ft foot feet, yd yard yards, mm millimeter millimeters millimetre millimetres,
    cm centimeter centimeters centimetre centimetres, m meter meters metre metres,
    oz ounce ounces, lb lbs pound pounds, g gr gram grams gramm, kg kilo kilos kilogram kilograms kilogramm,
    mg milligram milligrams, l lt ltr liter liters litre litres,
    ml milliliter milliliters millilitre millilitres, gal gallon gallons, qt quart quarts, pt pint pints,
    v volt volts, w watt watts, amp amps ampere, hp horsepower, gb gigabyte gigabytes, tb terabyte terabytes,
    pk pack packs, pc pcs piece pieces, ct count, sq square, cu cubic, ga gauge, % percent
"""
# The spellings of units of measure. Each name has the list of all of its unit's.
UNITS = {name: names for names in map(str.split, _UNITS.split(",")) for name in names}


def fold(text: str) -> str:
    """Without case and accents."""
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFKD", _SIGNS.sub(" ", text))[:_MOST_FOLDED].casefold()
    return _ACCENTS.sub("", apart.replace("и\u0306", "й"))  # that is a letter of its own


def tokens_of(chunk: str) -> list[str]:
    """The tokens of the text between two spaces. `12"`, `12in` and `12-in.` all give 12 and in."""
    folded = fold(html.unescape(chunk) if ";" in chunk else chunk)  # feeds are full of &amp;
    if folded.isascii() and folded.isalpha():
        return [folded]
    if _HAS_SPELLINGS.search(folded):
        for pattern, written in _MEASURES:
            folded = pattern.sub(written, folded)
        folded = _NUMBER.sub(_plain_number, folded.replace("⁄", "/"))
    return _TOKENS.analyze(folded.replace("&", " and "))


def _plain_number(found: re.Match[str]) -> str:
    """In any country's way, 1,000 and 1.000 are 1000, and 1,5 is 1.5. But 8,10,12 is a list."""
    if grouped := _THOUSANDS.fullmatch(text := found[0]):
        return grouped[1].replace(grouped[2], "") + f".{grouped[3]}" * bool(grouped[3])
    return "0" * (text[0] == ".") + (text if text.count(",") > 1 else text.replace(",", "."))


def spellings_of(chunk: str) -> dict[str, str]:
    """Its words that have accents, by their tokens. A stemmer and a list of stop words need those."""
    words = () if chunk.isascii() else _LETTERS.findall(unicodedata.normalize("NFC", chunk).lower())
    return {own[0]: each for each in words if len(own := tokens_of(each)) == 1 and own[0] != each}


def phrase_of(text: str) -> Phrase:
    return tuple(each for chunk in text.split() for each in tokens_of(chunk) if each not in BREAKS)


def is_character(token: str) -> bool:
    """Whether it is of a script that puts no spaces between words."""
    return not token.isascii() and bool(_CHARACTERS.analyze(token))


def stems_of(words: Sequence[str], language: Language) -> list[str]:
    """A stem for each word, without accents. That of 1.50 is 1.5."""

    def plain(stem: str) -> str:
        if not stem.isascii():
            return "".join(tokens_of(stem))
        return stem.rstrip("0").rstrip(".") if stem[-1:] == "0" and _DECIMAL.fullmatch(stem) else stem

    return list(map(plain, _stemmer(language).analyze(unicodedata.normalize("NFC", " ".join(words)))))


def stop_words(words: Sequence[str], language: Language) -> set[str]:
    """The stop words among these, which an item need not have."""
    kept = set(_stopper(language).analyze(" ".join(words)))
    return {each for each in words if each not in kept or each in _JOINING}


def writes_compounds(language: Language) -> bool:
    return language in _COMPOUNDING


@cache
def _stemmer(language: Language) -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.whitespace())
    return (builder if language == "none" else builder.filter(Filter.stemmer(language))).build()


@cache
def _stopper(language: Language) -> TextAnalyzer:
    with suppress(ValueError):  # some languages have a stemmer, but no such list
        return TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.stopword(language)).build()
    return _stemmer("none")
