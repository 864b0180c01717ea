"""`--learn-share`: every document is answered and counted, and a share is logged."""

from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score as nmi

from cdc_stream import CdcError, StreamClusterer
from cdc_stream.settings import Settings
from tests.support.command import cdc
from tests.support.line import Line, ids
from tests.support.runs import run
from tests.support.state import logged_ids
from tests.support.texts import feed


def counted(state, **options):
    with StreamClusterer(state) as stream:
        sums = Counter()
        for row in stream.counts(**options):
            sums[row.get("channel", row["cluster"])] += row["documents"]
        return sums


def test_all_are_answered_in_order_and_counted_and_a_share_is_logged(state):
    documents = [{**d, "channel": f"c{n % 3}"} for n, d in enumerate(feed(6000, 5))]
    options = {"clusters": 5, "facets": "channel", "keep": "channel", "warm_up": 2000}
    found = run(documents, state=state, learn_share=0.1, **options)
    assert found.column("id") == [d["id"] for d in documents]
    assert found.column("channel") == [d["channel"] for d in documents]
    with StreamClusterer(state) as stream:
        again = zip(found.answers, stream.tag(documents), strict=True)
        pairs = [(a["cluster"], b.cluster) for a, b in again if a["model"] == b.model]
    assert len(pairs) > 200 and all(first == second for first, second in pairs)
    assert logged_ids(state) == [a["id"] for a in found.answers if a["story"]]
    assert 500 < len(logged_ids(state)) < 700
    assert counted(state, by="channel") == {"c0": 2000, "c1": 2000, "c2": 2000}
    assert counted(state).keys() == set(found.column("cluster"))
    cdc("check", "--state", state)


def test_the_share_goes_by_id_whatever_the_calls():
    documents, chosen = feed(900, 3), []
    for size in 300, 1:
        with StreamClusterer(learn_share=0.2, clusters=3) as stream:
            stream.learn(documents[:300])
            calls = [stream.learn(documents[n : n + size]) for n in range(300, 900, size)]
            answers = [answer for call in calls for answer in call]
            assert [a.id for a in answers] == [d["id"] for d in documents[300:]]
            assert sum(a.status == "assigned" for a in answers) > 590
            chosen.append([a.id for a in answers if a.story])
    assert chosen[0] == chosen[1] and 80 < len(chosen[0]) < 160


def test_a_small_file_still_gets_a_model():
    assert "warming_up" not in run(feed(60, 2), learn_share=0.01).column("status")


def test_vectors_go_with_their_documents():
    documents = feed(400, 2)
    vectors = np.eye(8)[np.unique([d["label"] for d in documents], return_inverse=True)[1]]
    with StreamClusterer(learn_share=0.3, clusters=2) as stream:
        answers = stream.learn(documents[:390], vectors[:390])
        for number in range(390, 400):
            answers += stream.learn([documents[number]], vectors[[number]])
    assert nmi([d["label"] for d in documents], [a.cluster for a in answers]) > 0.95


def test_erasing_by_a_facet_reaches_the_counts_of_those_that_were_not_logged(tmp_path):
    state = tmp_path / "s.db"
    documents = [{**d, "channel": ("zanzibar", "b")[n % 2]} for n, d in enumerate(feed(1000, 3))]
    run(documents, state=str(state), learn_share=0.1, facets="channel")
    cdc("erase", "--where", "channel=zanzibar", "--state", state)
    assert counted(state, by="channel") == {"b": 500}
    assert b"zanzibar" not in state.read_bytes()


@pytest.mark.parametrize("step", ["produce", "clear_outbox"])
def test_a_crash_counts_nothing_twice(nursery, kafka, redis, group, step):
    line, documents = Line(nursery, kafka, redis, group), feed(1500, 4)
    line.options += ["--learn-share", "0.1"]
    line.put(documents)
    line.crash(step)
    line.drain()
    assert set(ids(line.answers())) == set(ids(documents))
    assert counted(redis.url).total() == 1500


def test_alerts_are_refused():
    with pytest.raises(CdcError, match="alerts would miss"):
        Settings.of({"learn_share": 0.5, "alerts": [{"name": "a", "query": "b"}]})
