"""What both stores promise."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from cdc_stream.errors import CdcError, DeposedError
from cdc_stream.settings import Settings
from cdc_stream.store.backend import TermDeltas, Write
from cdc_stream.store.manifest import FORMAT, Manifest, join_state, read_state
from cdc_stream.store.records import Commit, Span, Step, Ticket
from cdc_stream.store.store import KEPT_CHANGES, open_backend
from tests.support.state import opened


def manifest(group=None, **options):
    settings = Settings.of(options)
    text, recipe = settings.text_settings(), settings.recipe()
    return Manifest(text=text, recipe=recipe, window=100, window_bytes=10**6, group=group)


@pytest.fixture
def backend(state):
    with closing(open_backend(state, "default", create=True)) as made:
        yield made


@pytest.fixture
def store(backend):
    return join_state(backend, manifest())[0]


def commit(owners=None, outbox=None):
    return Commit(Ticket.issue(1, 10), bytes(range(256)), b"text", owners or {}, outbox or {})


def test_the_log_keeps_order_and_bytes(store):
    commits = [commit(), commit(), commit()]
    assert [store.append(one) for one in commits] == [1, 2, 3]
    tickets = store.tickets(1, 3)
    assert tickets == [one.ticket for one in commits]
    assert store.entries(tickets) == [bytes(range(256))] * 3
    assert store.texts(tickets) == [b"text"] * 3
    assert store.tickets(1, 4) is None


def test_a_retried_commit_is_a_no_op(store):
    first = commit()
    assert [store.append(first), store.append(commit()), store.append(first)] == [1, 2, 1]
    assert store.head().last == 2


def test_concurrent_commits_each_get_their_own_place(store, state):
    def append_many(_):
        with opened(state) as own:
            return [read_state(own)[0].append(commit()) for _ in range(25)]

    with ThreadPoolExecutor(4) as pool:
        places = [place for some in pool.map(append_many, range(4)) for place in some]
    assert sorted(places) == list(range(1, 101))


def test_a_deposed_owner_is_refused_and_its_outbox_is_handed_over(store):
    assert store.claim(["a", "b"], "old") == {}
    store.append(commit({"a": "old", "b": "old"}, {"1 a": b"for a", "2 b": b"for b"}))
    assert store.claim(["a"], "new") == {"1 a": b"for a", "2 b": b"for b"}
    with pytest.raises(DeposedError):
        store.append(commit({"a": "old", "b": "old"}, {"3 b": b"late"}))
    with pytest.raises(DeposedError):
        store.acknowledge(["1 a"], {"a": b"7"}, {"a": "old"})
    assert (store.head().last, store.position("a")) == (1, None)
    store.acknowledge(["1 a"], {"a": b"7"}, {"a": "new"})
    assert store.claim(["a", "b"], "newer") == {"2 b": b"for b"}
    assert store.position("a") == b"7"


def test_counters_move_once_with_their_cursor_and_vanish_at_zero(store):
    terms = ["größe", "1", "a b", '"', *(f"t{number}" for number in range(9000))]
    step = Step(Span(), Span(0, 1), TermDeltas(terms, [2] * len(terms), [2**33] * len(terms)))
    assert [store.count(step), store.count(step)] == [True, False]
    assert store.counters().tf == dict.fromkeys(terms, 2**33)
    gone = TermDeltas(terms[1:], [-2] * len(terms[1:]), [-(2**33)] * len(terms[1:]))
    assert store.count(Step(Span(0, 1), Span(0, 2), gone))
    assert (store.counters().df, store.df(["größe", "1"])) == ({"größe": 2}, [2, 0])


def test_trimming_spares_unacknowledged_answers(store):
    store.claim(["a"], "old")
    first = commit({"a": "old"}, {"1 a": b"unsent"})
    store.append(first)
    assert store.count(Step(Span(), Span(1, 1), TermDeltas([], [], []), [first.ticket]))
    assert store.entries([first.ticket]) is store.tickets(1, 1) is None
    assert store.claim(["a"], "new") == {"1 a": b"unsent"}


def test_a_model_replaces_only_its_parent(store):
    assert store.publish(None, "1-one", b"1", b"first")
    assert store.publish(None, "1-one", b"1", b"first")
    assert not store.publish(None, "1-rival", b"x", b"rival")
    assert store.publish("1-one", "2-two", b"2", b"second")
    assert store.model() == ("2-two", b"2", [])


def test_models_and_corrections_share_one_order(store):
    assert store.publish(None, "1-one", b"1", b"first")
    assert store.correct(2, b"entry", b"rename")
    assert not store.correct(2, b"entry", b"rival")
    assert not store.publish("1-one", "2-late", b"x", b"late")
    assert store.model() == ("1-one", b"1", [b"rename"])
    assert store.entries(store.tickets(1, 1)) == [b"entry"]


def test_old_changes_are_forgotten(store):
    for number in range(1, KEPT_CHANGES + 6):
        assert store.publish(number > 1 and f"{number - 1}-m", f"{number}-m", b"", b"%d" % number)
    assert store.changes(0, 6) == [b"6"]


def test_a_lease_passes_on_when_it_runs_out(store):
    tries = [("a", 0), ("b", 5), ("a", 6), ("b", 15), ("b", 17)]
    assert [store.lease(name, now, 10) for name, now in tries] == [True, False, True, False, True]


def test_namespaces_are_apart(store, state):
    store.append(commit())
    with closing(open_backend(state, "other", create=True)) as other:
        assert join_state(other, manifest(language="german"))[0].head().last == 0


def test_an_emptied_store_stops_its_writers(store, backend):
    backend.write(Write(delete=[("head", "epoch")]))
    for call in (store.head, lambda: store.append(commit()), lambda: store.claim(["a"], "x")):
        with pytest.raises(CdcError, match="was emptied"):
            call()


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"stemmer": "none"}, "--stemmer snowball, not none"),
        ({"language": "de"}, "--language auto, not de"),
        ({"bigrams": True}, "--bigrams"),
        ({"stop_words": "none"}, "--stop-words"),
    ],
)
def test_other_tokenizer_settings_are_refused(store, backend, options, named):
    with pytest.raises(CdcError, match=named):
        join_state(backend, manifest(**options))


def test_a_newer_format_is_refused(store, backend):
    backend.write(Write(put={("head", "manifest"): b'{"format": %d}' % (FORMAT + 1)}))
    with pytest.raises(CdcError, match=f"format {FORMAT + 1}.*upgrade"):
        join_state(backend, manifest())
