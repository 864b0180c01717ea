import json

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.servers.process import wait_for
from tests.support.command import Service
from tests.support.runs import run
from tests.support.state import logged_ids
from tests.support.texts import Writer, feed, real_documents

FILTER = "Design a digital lowpass filter with this cutoff frequency"


@pytest.fixture(scope="module")
def client(filled):
    with filled.client() as opened:
        yield opened


def get(client, path, **parameters):
    return client.get(f"/api/{path}", params=parameters).raise_for_status().json()


def test_clusters_stories_and_documents(client):
    clusters = get(client, "clusters")
    assert 0.95 < sum(cluster["size"] for cluster in clusters) / len(real_documents()) <= 1
    detail = get(client, f"clusters/{clusters[0]['id']}")
    assert detail["context_word"] in [keyword["word"] for keyword in detail["keywords"]]
    assert ("cluster_created", detail["id"]) in [
        (e["type"], e["subject"]) for e in detail["history"]
    ]
    nearness = [document["score"] for document in detail["key_documents"]]
    assert nearness == sorted(nearness, reverse=True) != []
    largest = get(client, "stories", order="size")[0]
    member = get(client, f"stories/{largest['id']}")["documents"][0]
    document = get(client, f"documents/{member['id']}")
    assert document["story"] == largest["id"]
    assert document["text"] == {d["id"]: d["text"] for d in real_documents()}[member["id"]]
    assert member["id"] not in [neighbour["id"] for neighbour in document["neighbours"]] != []


def test_assign_explains_and_learns_nothing(client):
    before = get(client, "stats")["seen"]
    answer, nothing = client.post("/api/assign", json=[{"text": FILTER}, "the"]).json()
    assert "filter" in [reason["word"].lower() for reason in answer["words"]]
    assert (nothing["status"], nothing["words"]) == ("empty", [])
    assert get(client, "stats")["seen"] == before == len(real_documents())


@pytest.mark.parametrize(
    ("method", "path", "body", "code"),
    [
        ("GET", "clusters/absent", None, 404),
        ("GET", "stories/absent", None, 404),
        ("GET", "documents/absent", None, 404),
        ("GET", "words/zeppelin", None, 404),
        ("GET", "search?q=(a", None, 400),
        ("GET", "stories?limit=1000", None, 422),
        ("PATCH", "clusters/absent", b'{"name": "x"}', 404),
        ("POST", "assign", b"{oops", 422),
        ("POST", "assign", b'{"a": 1, "b": 2}', 400),
        ("POST", "assign", b'{"text": "\\ud800"}', 400),
        ("POST", "assign", json.dumps(["a"] * 5001).encode(), 413),
        ("POST", "assign", [b" " * 10**6] * 11, 413),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_say_why(client, method, path, body, code):
    headers = {"Content-Type": "application/json"}
    response = client.request(method, f"/api/{path}", content=body, headers=headers)
    assert (response.status_code, type(response.json()["detail"])) == (code, str)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "other.example"},
    ],
)
def test_a_page_from_another_site_cannot_call(client, headers):
    assert client.post("/api/documents", json="comet", headers=headers).status_code == 403
    assert client.get("/api/clusters", headers=headers).status_code == 403


def test_with_a_token_everything_but_health_needs_it():
    command = ["run", "--state", "memory", "--http", "127.0.0.1:0"]
    with Service(*command, env={"CDC_TOKEN": "hunter2"}) as service, service.client() as client:
        right = {"Authorization": "Bearer hunter2"}
        paths = client.get("/openapi.json", headers=right).json()["paths"]
        routes = [(method, path) for path, methods in paths.items() for method in methods]
        for method, path in [*routes, ("get", "/"), ("get", "/openapi.json")]:
            for headers in ({}, {"Authorization": "Bearer hunter"}):
                refused = client.request(method, path, headers=headers).status_code == 401
                assert refused == (path not in ("/healthz", "/readyz"))
        assert client.get("/", auth=("", "hunter2")).status_code == 200
        assert "hunter2" not in client.get("/metrics", headers=right).text + service.log


def test_ingestion_answers_once_committed_and_shows_in_the_stream_and_metrics(tmp_path):
    state = tmp_path / "state.db"
    command = ["run", "--state", state, "--http", "127.0.0.1:0", "--store-text", "none"]
    with Service(*command) as service, service.client() as client:
        with client.stream("GET", "/api/stream") as stream:
            lines = stream.iter_lines()
            next(lines)
            *answers, bad = client.post("/api/documents", json=[*feed(40), 7]).json()
            assert logged_ids(state) == [answer["id"] for answer in answers]
            frames = (json.loads(line[6:]) for line in lines if line.startswith("data: "))
            heard = []
            while sum("status" in frame for frame in heard) < 40:
                heard.append(next(frames))
        assert [frame for frame in heard if "status" in frame] == answers
        assert "cluster_created" in [frame.get("type") for frame in heard]
        assert "not 7" in bad["error"]
        assert get(client, "documents/d0")["text"] is None
        families = text_string_to_metric_families(client.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples]
        assert sum(s.value for s in samples if s.name == "cdc_documents_total") == 40
        assert {label for sample in samples for label in sample.labels} == {
            "status",
            "le",
            "theme",
            "label",
        }
        assert sum(s.value for s in samples if s.name == "cdc_theme_documents") > 30


def test_serve_follows_a_state_and_resolves_retired_ids(state):
    writer = Writer()
    first = run(writer.feed(1000, range(5)), state=state, window=500, clusters=5)
    with Service("serve", "--state", state, "--http", "127.0.0.1:0") as service:
        last = run(writer.feed(2500, range(5, 10)), state=state, window=500, clusters=5)
        with service.client() as client:
            wait_for(
                lambda: get(client, "stats")["model"] == last.engine.model.version, "the model"
            )
            detail = get(client, f"clusters/{first.clusters[0].id}")
            assert detail["succeeds"] == first.clusters[0].id
            assert detail["id"] in [cluster.id for cluster in last.clusters]
            history = get(client, "timeline", span="history")["series"]
            assert sum(sum(series["counts"]) for series in history) > 3000
            assert client.post("/api/documents", json="comet").status_code == 409
        assert service.stop() == 0
