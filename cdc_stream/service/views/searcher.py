"""Search with thematic folders, documents with their neighbours, and words with their contexts."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from cdc_stream.clustering.information.divergence import xlogx
from cdc_stream.errors import NotFoundError
from cdc_stream.search.index import Index
from cdc_stream.search.matching import Matches, match_example, match_query
from cdc_stream.search.snippets import SEARCHED_BYTES, key_phrases, snippets
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.service.views import shapes
from cdc_stream.service.views.selection import EVERYTHING, Selection
from cdc_stream.service.views.state import StateView
from cdc_stream.service.views.tagging import explain
from cdc_stream.stories.state import NONE
from cdc_stream.text.analyzer import Analyzer
from cdc_stream.text.counts import count_terms
from cdc_stream.text.markup import visible_text
from cdc_stream.text.scan import as_typed

FOLDERS, PER_FOLDER = 8, 3
NEIGHBOURS = 8
CONTEXT_WORDS = 25
_RANKING_DOCUMENTS = 10
"""Folders are ordered by the summed scores of this many of their best documents."""


class Searcher:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._index = Index(Analyzer(replica.engine.text), replica.engine.window.max_documents)
        self._lock = threading.Lock()

    def search(
        self,
        query: str,
        folders: int = FOLDERS,
        per_folder: int = PER_FOLDER,
        cluster: str | None = None,
        selection: Selection = EVERYTHING,
    ) -> shapes.SearchResult:
        with self._view(selection) as view:
            matches = match_query(query, self._index, view.window, view.selected)
            return self._folders(view, matches, folders, per_folder, cluster)

    def similar(
        self,
        text: str,
        folders: int = FOLDERS,
        per_folder: int = PER_FOLDER,
        selection: Selection = EVERYTHING,
    ) -> shapes.SearchResult:
        with self._view(selection) as view:
            counts = count_terms(self._index.analyze([visible_text(text)]), bigrams=False)
            terms = view.window.find(counts.vocabulary.hashes)[counts.rows.terms]
            matches = match_example(
                terms, counts.rows.values, self._index, view.window, view.selected
            )
            return self._folders(view, matches, folders, per_folder, None)

    def document(self, document_id: str) -> shapes.DocumentDetail:
        """The latest arrival with this id."""
        with self._view(stories=True) as view:
            window = view.window
            positions = np.flatnonzero(window.ids == np.array(document_id, object))
            if not len(positions) or not document_id:
                raise NotFoundError(f"there is no document {document_id} in the window")
            position = int(positions[-1])
            near = match_example(*window.rows.row(position), self._index, window, view.selected)
        slot, tag = int(view.story_slots[position]), view.tags[position]
        story = None if slot == NONE else view.stories.id_of(slot)
        others = np.flatnonzero(near.positions != position)[:NEIGHBOURS]
        return shapes.DocumentDetail(
            **dict(view.summary(position)),
            text=None if window.texts[position] is None else window.text(position),
            story=story,
            story_label=story and view.stories.label(slot, window.forms),
            divergence=round(float(tag["divergence"]), 4) if tag["cluster"] else None,
            now=explain(view.model, [document_id], window.counts(positions[-1:]))[0],
            neighbours=[view.summary(near.positions[at], near.scores[at]) for at in others],
        )

    def word(self, word: str) -> shapes.WordContext:
        with self._view() as view:
            window = view.window
            terms = window.find(self._index.analyze([as_typed(word)]).vocabulary.hashes)[:1]
            positions = np.flatnonzero(self._index.having(terms))
        if not len(positions):
            raise NotFoundError(f"no document in the window has the term '{word}'")
        context = window.rows.take(positions).term_sums(len(window.df))
        context /= context.sum()
        present = np.flatnonzero(context)
        best = present[np.argsort(-context[present], kind="stable")[:CONTEXT_WORDS]]
        return shapes.WordContext(
            word=window.forms[terms[0]],
            term=window.terms[terms[0]],
            df=len(positions),
            entropy=round(abs(xlogx(context[present]).sum()) / np.log(2), 4),
            context=[shapes.Weighted(word=window.forms[t], probability=context[t]) for t in best],
        )

    @contextmanager
    def _view(
        self, selection: Selection = EVERYTHING, *, stories: bool = False
    ) -> Iterator[StateView]:
        with self._lock:
            view = StateView(self._replica, selection, stories=stories)
            self._index.update(view.window)
            yield view

    def _folders(
        self, view: StateView, matches: Matches, limit: int, per_folder: int, only: str | None
    ) -> shapes.SearchResult:
        window, owners = view.window, view.owners[matches.positions]
        order = np.argsort(owners.astype(np.int16), kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(owners[order])) + 1) if len(order) else []
        if only is not None:
            wanted = view.catalogue.resolve(only)
            groups = [g for g in groups if wanted and view.cluster_at(owners[g[0]]) is wanted]
        groups.sort(key=lambda g: (-matches.scores[g[:_RANKING_DOCUMENTS]].sum(), -len(g)))
        groups = groups[:limit]
        shown = [at for group in groups for at in group[:per_folder].tolist()]
        texts = [window.text(matches.positions[at], SEARCHED_BYTES) for at in shown]
        marked = snippets(texts, set(window.terms[matches.terms]), self._index)
        pieces = dict(zip(shown, marked, strict=True))
        folders = []
        for group in groups:
            cluster = view.cluster_at(owners[group[0]])
            folders.append(
                shapes.Folder(
                    cluster=cluster.id if cluster else None,
                    label=cluster.label if cluster else None,
                    count=len(group),
                    phrases=key_phrases(
                        matches.positions[group], matches.terms, self._index, window
                    ),
                    documents=[
                        view.summary(matches.positions[at], matches.scores[at], pieces[at])
                        for at in group[:per_folder].tolist()
                    ],
                )
            )
        return shapes.SearchResult(total=len(matches.positions), folders=folders)
