"""Tagging without learning, with the words that decided."""

from pydantic_core import from_json

from cdc_stream.answers import render
from cdc_stream.clustering.explanation import deciding_words, fitting
from cdc_stream.clustering.model import Model
from cdc_stream.entry import Assignments
from cdc_stream.service.views.shapes import Explained
from cdc_stream.text.counts import TermCounts


def explain(model: Model | None, ids: list[str], counts: TermCounts) -> list[Explained]:
    assignments = Assignments.of(model, counts.rows, counts.vocabulary.hashes, counts.vectors)
    reasons = deciding_words(model, counts) if model else [[]] * len(ids)
    flags, explained = fitting(model, counts).tolist() if model else [False] * len(ids), []
    for line, words, fits in zip(render(ids, assignments).lines(), reasons, flags, strict=True):
        listed = [{"word": word, "share": round(share, 3)} for word, share in words]
        more = {"words": listed, "fits": fits}
        explained.append(Explained.model_validate(from_json(line) | more))
    return explained
