"""Words that help to tell clusters apart, and name nothing: reporting verbs, courtesies, titles."""

from cdc_stream.clustering.naming.catalogue import Keyword
from cdc_stream.text.stop_words import STOP_WORDS

_FILLER = frozenset(
    """say says said saying tell tells told telling ask asks asked asking write writes wrote
    added announce announces announced reported according stated mean means think thought know
    knew believe seem seems wonder wondering get gets got getting go goes going went come comes
    came make makes made making take takes took taking give gives gave given put use uses used
    using try tries tried trying want wants wanted need needs needed like see look looks looking
    let able possible happen happened happening thing things way ways lot bit kind sort
    please thanks thank hi hello dear regards sorry ok okay mr mrs ms inc corp ltd plc co
    monday tuesday wednesday thursday friday saturday sunday today yesterday tomorrow
    sagt sagte sagten erklärte teilte laut gibt geht bitte danke hallo
    dit déclaré indiqué annoncé merci bonjour dijo dice afirmó explicó señaló gracias hola
    disse afirmou detto zegt zei""".split()
).union(STOP_WORDS["english"])  # which texts in other languages quote


def telling(keywords: list[Keyword]) -> list[Keyword]:
    """Those that are no filler, if any. An acronym such as MS never is."""
    kept = [k for k in keywords if k.word.isupper() or k.word.casefold() not in _FILLER]
    return kept or keywords
