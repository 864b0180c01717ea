"""Taking the words that only erased documents had out of labels, events and the model."""

import re
import secrets
from dataclasses import dataclass, replace
from typing import Any

from cdc_stream.arrays import Numbering
from cdc_stream.clustering.model import Model
from cdc_stream.clustering.naming.catalogue import Catalogue
from cdc_stream.messages import Event

ERASED = "(erased)"
_WORD = re.compile(r"\w+")
_LABELS = ("label", "theme_label", "context_word")


@dataclass(frozen=True)
class ErasedWords:
    terms: frozenset[str]
    forms: frozenset[str]
    """Case-folded. Other documents may have the same term, written otherwise."""

    def label(self, label: str) -> str:
        return ", ".join(part for part in label.split(", ") if not self._shows(part)) or ERASED

    def event(self, event: Event) -> Event:
        return Event.model_validate(self.tree(event.model_dump()))

    def model(self, model: Model) -> Model:
        """A term keeps its column, under a hash that no word has."""
        hashes, names = model.terms.hashes.copy(), model.terms.names.copy()
        for column, name in enumerate(names):
            if name in self.terms:
                hashes[column], names[column] = secrets.randbits(64), ""
        catalogue = Catalogue.model_validate(self.tree(model.catalogue.model_dump()))
        return replace(model, terms=Numbering.of(hashes, names), catalogue=catalogue)

    def tree(self, node: Any) -> Any:
        """Of anything as plain data. Labels and keywords are known by their keys."""
        if isinstance(node, list):
            return list(map(self.tree, node))
        if not isinstance(node, dict):
            return node
        if "term" in node and "word" in node:
            if node["term"] in self.terms:
                return node | {"term": "", "word": ERASED}
            return node | {"word": node["term"]} if self._shows(node["word"]) else node
        new = {key: self.tree(value) for key, value in node.items()}
        new |= {key: self.label(new[key]) for key in _LABELS if new.get(key)}
        if new.get("type") == "word_emerging" and new["subject"] in self.terms:
            new["subject"] = ERASED
        if "words" in new and "keywords" in new:  # a cluster or a theme
            keywords = [keyword for keyword in new["keywords"] if keyword["term"]]
            words = [keyword for keyword in new["words"] if keyword["term"]]
            new["keywords"] = keywords or new["keywords"][:1]
            new["words"] = words or new["keywords"][: len(new["words"])]
        return new

    def _shows(self, text: str) -> bool:
        words = [text.casefold(), *_WORD.findall(text.casefold())]
        # Scripts with no spaces have each two characters as a term.
        pairs = [w[at : at + 2] for w in words if not w.isascii() for at in range(len(w) - 1)]
        return not self.forms.isdisjoint(words + pairs)
