"""From one written form to its term."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import numpy as np
import Stemmer

from cdc_stream.arrays import Flags, PackedBytes
from cdc_stream.errors import CdcError
from cdc_stream.settings import TextSettings
from cdc_stream.text.characters import FIRST_UNSPACED, JOINERS
from cdc_stream.text.languages import CODES
from cdc_stream.text.scan import SHOUTED, scan
from cdc_stream.text.stop_words import LANGUAGES, STEMMED_AS, STOP_WORDS, UNSPACED_PARTICLES

NO_TERM = ""

_TIDY = str.maketrans({"’": "'", ".": None, JOINERS[0]: None})
_UKRAINIAN_APOSTROPHE = re.compile("'(?=[яюєїЯЮЄЇ])")  # a letter, however it is typed
_QUANTITY = re.compile(r"\d+(st|nd|rd|th|s|m|bn|k|am|pm)")
_HIRAGANA = re.compile("[\u3040-\u309f]+")  # on its own it spells grammar, not subjects
# Capitals on these are emphasis, never an acronym.
_EMPHASIZED = frozenset({"the", "and", "not", "but", "you", "very", "this", "that", "only", "any"})
_LONGEST_ACRONYM = 4
_UPPER, _LOWER, _OTHER = 1, 2, 4
_BYTE_KINDS = np.array(
    [
        _UPPER * byte.isupper()
        | _LOWER * byte.islower()
        | _OTHER * (not byte.isalnum() and byte != b"\n")
        for byte in map(int.to_bytes, range(256))
    ],
    np.uint8,
)


def spellings(forms: PackedBytes, edition: int) -> tuple[PackedBytes, PackedBytes, Flags]:
    """Each form `written`, and then `folded`; and whether it is in capitals that are not shouted.

    Only those with more than ASCII letters and digits need to be looked at one by one.
    """
    lowered = np.frombuffer(forms.data.tobytes().lower(), np.uint8)
    firsts, places = forms.starts[:-1], np.arange(forms.size)
    kinds = np.bitwise_or.reduceat(_BYTE_KINDS.take(forms.data), firsts)
    odd = np.flatnonzero(kinds & _OTHER)
    shown = written(forms.texts(odd), edition)
    in_capitals = kinds == _UPPER
    is_shouted = forms.data[forms.starts[odd + 1] - 2] == ord(SHOUTED)
    in_capitals[odd] = np.fromiter(map(str.isupper, shown), bool) & ~is_shouted
    places[odd] = forms.size + np.arange(len(odd))
    return (
        PackedBytes.stack([forms, PackedBytes.of_texts(shown)]).take(places),
        PackedBytes.stack([forms._replace(data=lowered), PackedBytes.of_texts(folded(shown))]).take(
            places
        ),
        in_capitals,
    )


def written(forms: Iterable[str], edition: int) -> list[str]:
    """Each as a label shows it: "U.S" gives "US", "NASA's" gives "NASA", "l'eau" "eau"."""
    return [f if f.isalnum() else _tidied(f.removesuffix(SHOUTED), edition) for f in forms]


def _tidied(form: str, edition: int) -> str:
    if form.isalnum():
        return form
    form = form.translate(_TIDY)
    form = _UKRAINIAN_APOSTROPHE.sub("\u02bc", form) if edition > 1 else form
    if "'" not in form or form[:2] in ("O'", "o'"):
        return form.removesuffix("'s")
    if form.lower().endswith("n't"):
        return "not"
    head, tail = form.split("'")[:2]
    if tail.lower() in ("s", "m", "d", "re", "ve", "ll"):
        return head
    elided = len(head) <= 2 or head.lower().endswith(("qu", "ll"))
    return tail if elided else head


def folded(shown: Iterable[str]) -> list[str]:
    """The same key for every way to capitalise or encode a word."""
    return [
        word.lower()
        if word.isascii()
        else unicodedata.normalize("NFKC", word.replace("İ", "i")).casefold().replace(" ", "")
        for word in shown
    ]


class Normalizer:
    """The stop words and the stemmer of one language."""

    def __init__(self, settings: TextSettings, language: int) -> None:
        name = LANGUAGES[language]
        self._built_in = settings.stop_words is None
        self._stop_words = (
            STOP_WORDS[name]
            if settings.stop_words is None
            else frozenset(folded(written(settings.stop_words, settings.edition)))
        )
        # Split as a text would be, so that "Acme Bank" and a name in Chinese are found in one.
        extra = scan(settings.extra_stop_words).forms.texts() if settings.extra_stop_words else []
        self._extra = frozenset(folded(written(extra, settings.edition)))
        self._stop_words |= self._extra
        self._stem = _stemmer(settings.stemmer, language)

    def terms(self, keys: list[str], capitals: list[bool]) -> list[str]:
        """The term of each form, given as its folded key; NO_TERM where it has none."""
        stop_words = self._stop_words
        return [
            stem
            if key >= "a" and len(key) > 1 and key.isascii() and key not in stop_words
            else self._unusual_term(key, stem, in_capitals)
            for key, stem, in_capitals in zip(keys, self._stem(keys), capitals, strict=True)
        ]

    def _unusual_term(self, key: str, stem: str, in_capitals: bool) -> str:
        if key in self._stop_words:
            is_acronym = in_capitals and 1 < len(key) <= _LONGEST_ACRONYM and key not in _EMPHASIZED
            return key if self._built_in and is_acronym and key not in self._extra else NO_TERM
        if (len(key) == 1 and key < FIRST_UNSPACED) or _QUANTITY.fullmatch(key):
            return NO_TERM
        if self._built_in and (_HIRAGANA.fullmatch(key) or UNSPACED_PARTICLES.intersection(key)):
            return NO_TERM
        return key if key.startswith("#") else stem


def _stemmer(kind: str, language: int) -> Callable[[list[str]], list[str]]:
    if kind == "none":
        return list
    if kind == "lemma":
        return _lemmatizer(language)
    name = STEMMED_AS.get(LANGUAGES[language], LANGUAGES[language])
    # Forms are stemmed once each, so a cache would only cost time.
    stemmer = Stemmer.Stemmer("porter" if kind == "porter" else name, maxCacheSize=0)
    return stemmer.stemWords  # type: ignore[no-any-return]


def _lemmatizer(language: int) -> Callable[[list[str]], list[str]]:
    try:
        from simplemma import lemmatize
        from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES
    except ImportError:
        raise CdcError("--stemmer lemma needs simplemma: install the `lemma` extra") from None
    code = CODES[language]
    if code not in SUPPORTED_LANGUAGES:
        return list
    return lambda keys: [key and lemmatize(key, code).casefold() for key in keys]
