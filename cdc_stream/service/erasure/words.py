"""Taking the words that only erased documents had out of labels, events and the model."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import BaseModel

from cdc_stream.arrays import Hashes, Numbering, hashes_of
from cdc_stream.clustering.model import Model

ERASED = "(erased)"
_WORD = re.compile(r"\w+")
_LABELS = ("label", "theme_label", "context_word")


@dataclass(frozen=True)
class ErasedWords:
    terms: frozenset[str]
    forms: frozenset[str]
    """Case-folded. Other documents may have the same term, written otherwise."""
    used: Hashes
    """Every term that the erased documents had, shared or not."""

    def label(self, label: str) -> str:
        return ", ".join(part for part in label.split(", ") if not self._shows(part)) or ERASED

    def scrubbed[Shape: BaseModel](self, value: Shape) -> Shape:
        """An event, a cluster or a catalogue."""
        return value.model_validate(self.tree(value.model_dump()))

    def model(self, model: Model, ids: Sequence[str]) -> Model:
        """A term keeps its column, under a hash that no word has. `ids` are the documents'."""
        hashes, names = model.terms.hashes.copy(), model.terms.names.copy()
        founders = model.founders.without(np.isin(hashes, self.used))
        for column, name in enumerate(names):
            if name in self.terms:
                hashes[column], names[column] = secrets.randbits(64), ""
        gone = set(hashes_of(list(ids)).tolist())
        steps = [
            replace(
                step,
                whole=step.whole and self.scrubbed(step.whole),
                taken=[taken for taken in step.taken if taken.document not in gone],
            )
            for step in model.steps
        ]
        return replace(
            model,
            version=model.version + 1,
            written={key: own for key, own in model.written.items() if not self._shows(own.label)},
            terms=Numbering.of(hashes, names),
            founders=founders,
            steps=steps,
            catalogue=self.scrubbed(model.catalogue),
            fitted=model.fitted and self.scrubbed(model.fitted),
        )

    def tree(self, node: Any) -> Any:
        """Of anything as plain data. Labels and keywords are known by their keys."""
        if isinstance(node, list):
            return list(map(self.tree, node))
        if not isinstance(node, dict):
            return node
        if "term" in node and "word" in node:
            if not self.terms.isdisjoint([node["term"], *node["term"].split()]):  # or a phrase
                return node | {"term": "", "word": ERASED}
            return node | {"word": node["term"]} if self._shows(node["word"]) else node
        new = {key: self.tree(value) for key, value in node.items()}
        new |= {key: self.label(new[key]) for key in _LABELS if new.get(key)}
        if new.get("type") == "word_emerging" and new["subject"] in self.terms:
            new["subject"] = ERASED
        if new.get("written") and self._shows(new["written"]):
            new["written"] = None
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
