"""Labels from an OpenAI-compatible endpoint. A stand-in plays the model."""

import json

import pytest

from cdc_stream import StreamClusterer
from tests.servers.process import wait_for
from tests.servers.web import Receiver
from tests.support.command import Service, cdc
from tests.support.runs import run
from tests.support.texts import Writer, feed, write


class Model(Receiver):
    answer = None

    def reply(self, request):
        super().reply(request)
        about = json.loads(json.loads(request.body)["messages"][-1]["content"])
        content = self.answer or f'"About {about["keywords"][0]}".'
        found = {"choices": [{"message": {"content": content}}]}
        return (200, found) if request.path == "/v1/chat/completions" else (404, {})


@pytest.fixture
def model():
    with Model() as server:
        server.url += "/v1"
        yield server


def test_batch_answers_with_written_labels_and_asks_once_for_each(model):
    result = run(feed(500), batch=True, clusters=5, namer=model.url, namer_key="hunter2")
    assert set(result.column("label")) == {f"About {Writer.keywords(n)[0]}" for n in range(5)}
    assert len(model.requests) == len(result.clusters) + len(result.themes)
    assert {headers["Authorization"] for headers, _ in model.requests} == {"Bearer hunter2"}


def test_labels_last_and_a_users_name_wins(model, state, tmp_path):
    options = {"state": state, "clusters": 5, "namer": model.url}
    run(write(tmp_path / "a.jsonl", feed(1500)), **options)
    with StreamClusterer(state) as stream:
        first = stream.clusters()[0]
        stream.edit(first.id, name="Mine")
    asked = len(model.requests)
    result = run(write(tmp_path / "b.jsonl", feed(4000, seed=1)), **options)
    assert len(set(result.column("model"))) > 1
    assert sorted(label[:5] for label in set(result.column("label"))) == ["About"] * 4 + ["Mine"]
    assert len(model.requests) <= asked + len(result.themes)
    with StreamClusterer(state) as stream:
        stream.edit(first.id, name="")
        assert first.label in [cluster.label for cluster in stream.clusters()]


@pytest.mark.parametrize(
    "answer",
    ["<b>Cards</b>", "=SUM(A1)", "Cards\nand more", "see http://a.example", "word " * 20, 7],
)
def test_a_bad_reply_leaves_the_keywords(model, answer):
    model.answer = answer
    labels = run(feed(200), batch=True, clusters=5, namer=model.url).column("label")
    assert labels == run(feed(200), batch=True, clusters=5).column("label")


def test_no_two_clusters_get_one_label(model):
    model.answer = "Things"
    assert len(set(run(feed(200), batch=True, clusters=5, namer=model.url).column("label"))) == 5


def test_an_endpoint_that_is_down_or_hangs_holds_nothing_up(model, tmp_path):
    model.is_down, secret = True, {"CDC_NAMER_KEY": "hunter2"}
    result = cdc("run", write(tmp_path / "a.jsonl", feed(200)), "--namer", model.url, env=secret)
    assert (len(result.lines), "keywords stay" in result.err, "hunter2" in result.err) == (
        200,
        True,
        False,
    )
    released, model.is_down = [], False
    model.reply = lambda request: model.requests.append(1) or wait_for(lambda: released, "the end")
    command = "run", "--state", "memory", "--http", "127.0.0.1:0", "--namer", model.url
    with Service(*command) as service, service.client() as client:
        client.post("/api/documents", json=feed(200))
        wait_for(lambda: model.requests, "the request")
        assert client.post("/api/documents", json=feed(200, seed=1)).json()[0]["cluster"]
        assert service.stop() == 0
    released.append(1)
