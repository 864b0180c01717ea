"""Search with thematic folders, documents with their neighbours, and words with their contexts."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from cdc_stream.arrays import Flags
from cdc_stream.clustering.information.divergence import xlogx
from cdc_stream.errors import NotFoundError
from cdc_stream.search.index import Index
from cdc_stream.search.matching import Matches, match_example, match_query
from cdc_stream.search.snippets import key_phrases, snippets
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.service.views import shapes
from cdc_stream.service.views.documents import place_of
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
NO_CLUSTER = "none"


class Page(NamedTuple):
    folders: int = FOLDERS
    per_folder: int = PER_FOLDER
    cluster: str | None = None
    """Only this one's folder."""
    offset: int = 0
    """Folders to skip; with `cluster`, documents."""


FIRST_PAGE = Page()


class Searcher:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._index = Index(Analyzer(replica.engine.text), replica.engine.window.max_documents)
        self._lock = threading.Lock()

    def search(
        self, query: str, page: Page = FIRST_PAGE, selection: Selection = EVERYTHING
    ) -> shapes.SearchResult:
        with self._view(selection) as view:
            return self._folders(
                view, match_query(query, self._index, view.window, view.selected), page
            )

    def matching(self, query: str) -> tuple[StateView, Flags]:
        """A flag for each document of the view. A copy matches if its original does."""
        with self._view() as view:
            window = view.window
            if not window.size:
                return view, view.selected
            found = match_query(query, self._index, window, view.selected).positions
        return view, np.isin(window.fingerprints, window.fingerprints[found]) & view.selected

    def similar(
        self,
        text: str,
        page: Page = FIRST_PAGE,
        selection: Selection = EVERYTHING,
        vector: Iterable[float] | None = None,
    ) -> shapes.SearchResult:
        """Where documents bring their own vectors, a text with none is compared by its words."""
        text, source = visible_text(text), self._replica.vectors
        vectors = source.encode([text]) if vector is None else source.read([vector], 1)
        with self._view(selection) as view:
            window, counts = view.window, count_terms(self._index.analyze([text]), bigrams=False)
            example = window.find(counts.vocabulary.hashes)[counts.rows.terms], counts.rows.values
            own = None if vectors is None else vectors[0]
            matches = match_example(*example, self._index, window, view.selected, own)
            return self._folders(view, matches, page)

    def document(self, document_id: str, number: int | None = None) -> shapes.DocumentDetail:
        """Of those with this id, the one with this number, or else the latest."""
        with self._view(stories=True) as view:
            window = view.window
            namesakes = np.flatnonzero(window.ids == np.array(document_id, object))
            positions = (
                namesakes if number is None else namesakes[window.first + namesakes + 1 == number]
            )
            if not len(positions) or not document_id:
                raise NotFoundError(f"there is no document {document_id} in the window")
            position = int(positions[-1])
            vector = None if window.vectors is None else window.vectors[position]
            near = match_example(
                *window.rows.row(position), self._index, window, view.selected, vector
            )
        original, is_exact = window.originals[position] or (None, False)
        slot, tag = int(view.story_slots[position]), view.tags[position]
        story = None if slot == NONE else view.stories.id_of(slot)
        others = np.flatnonzero(near.positions != position)[:NEIGHBOURS]
        return shapes.DocumentDetail(
            **dict(view.summary(position)),
            text=None if window.texts[position] is None else window.text(position),
            story=story,
            story_label=story and view.stories.label(slot, window.forms),
            divergence=round(float(tag["divergence"]), 4) if tag["cluster"] else None,
            duplicate_of=original if is_exact else None,
            near_duplicate_of=None if is_exact else original,
            is_latest=position == namesakes[-1],
            now=explain(view.model, [document_id], window.counts(positions[-1:]))[0],
            neighbours=[view.summary(near.positions[at], near.scores[at]) for at in others],
        )

    def word(self, word: str) -> shapes.WordContext:
        with self._view() as view:
            window = view.window
            for language in None, *window.other_languages:
                read = self._index.analyze([as_typed(word)], language)
                terms = window.find(read.vocabulary.hashes)[:1]
                if len(positions := np.flatnonzero(self._index.having(terms))):
                    break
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

    def _folders(self, view: StateView, matches: Matches, page: Page) -> shapes.SearchResult:
        window, owners = view.window, view.owners[matches.positions]
        order = np.argsort(owners.astype(np.int16), kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(owners[order])) + 1) if len(order) else []
        count, first, skipped = len(groups), page.offset, 0
        if page.cluster is not None:
            wanted = -1 if page.cluster == NO_CLUSTER else place_of(view, "cluster", page.cluster)
            groups, first, skipped = [g for g in groups if owners[g[0]] == wanted], 0, page.offset
        groups.sort(key=lambda g: (-matches.scores[g[:_RANKING_DOCUMENTS]].sum(), -len(g)))
        groups, cut = (
            groups[first : first + page.folders],
            slice(skipped, skipped + page.per_folder),
        )
        shown = [at for group in groups for at in group[cut].tolist()]
        texts = [window.text(matches.positions[at]) for at in shown]
        marked = snippets(texts, set(window.terms[matches.terms]), matches.phrases, self._index)
        pieces = dict(zip(shown, marked, strict=True))
        folders = []
        members = [matches.positions[group] for group in groups]
        told = key_phrases(members, matches.terms, self._index, window)
        for group, phrases in zip(groups, told, strict=True):
            cluster = view.cluster_at(owners[group[0]])
            folders.append(
                shapes.Folder(
                    cluster=cluster.id if cluster else None,
                    label=cluster.label if cluster else None,
                    count=len(group),
                    phrases=phrases,
                    documents=[
                        view.summary(matches.positions[at], matches.scores[at], pieces[at])
                        for at in group[cut].tolist()
                    ],
                )
            )
        return shapes.SearchResult(
            total=len(matches.positions),
            folders=folders,
            folder_count=count,
            reading=matches.reading,
            left_out=list(matches.left_out),
            suggestion=matches.suggestion,
        )
