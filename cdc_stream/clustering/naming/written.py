"""Labels that a language model wrote. One stands while the words that it replaced do."""

from collections.abc import Mapping
from dataclasses import dataclass

from xxhash import xxh3_64_intdigest

from cdc_stream.clustering.naming.catalogue import Catalogue, Subject


@dataclass(frozen=True)
class Written:
    words: int
    label: str
    """Empty if the reply was no use, so that it is not asked for again."""


def words_of(subject: Subject) -> int:
    return xxh3_64_intdigest(" ".join(keyword.term for keyword in subject.words).encode())


def standing(catalogue: Catalogue, written: Mapping[str, Written]) -> dict[str, Written]:
    now = {own.id: words_of(own) for own in (*catalogue.clusters, *catalogue.themes)}
    return {key: own for key, own in written.items() if now.get(key) == own.words}


def with_written(catalogue: Catalogue, written: Mapping[str, Written]) -> Catalogue:
    def labelled[S: Subject](subjects: list[S]) -> list[S]:
        """No two of a level may share a label."""
        used, found = {subject.label.casefold() for subject in subjects}, []
        for subject in subjects:
            label = written[subject.id].label if subject.id in written else ""
            is_free = label and label.casefold() not in used
            used.add(label.casefold())
            found.append(subject.model_copy(update={"written": label}) if is_free else subject)
        return found

    levels = {"clusters": labelled(catalogue.clusters), "themes": labelled(catalogue.themes)}
    return catalogue.model_copy(update=levels) if written else catalogue
