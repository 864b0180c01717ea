"""Exports, counts, the report and erasure over HTTP."""

from tests.servers.process import wait_for
from tests.support.command import Service
from tests.support.texts import Writer, feed, word


def test_what_the_commands_do_can_be_done_over_http():
    options = ("--state", "memory", "--http", "127.0.0.1:0", "--facets", "label")
    with Service("run", *options) as service, service.client() as client:
        documents = [*feed(300), {"id": "gone", "text": "a bright comet", "label": "x"}]
        client.post("/api/documents", json=documents).raise_for_status()
        own = [document["id"] for document in documents if document["label"] == 0]
        chosen = {"where": "label=0", "since": "1h"}

        def get(path):
            return client.get(f"/api/{path}", params=chosen).raise_for_status()

        assert [row.split(",")[0] for row in get("documents.csv").text.splitlines()] == ["id", *own]
        assert len(get("documents.jsonl").text.splitlines()) == len(own)
        assert sum(row["documents"] for row in get("counts").json()) == len(own)
        assert sum(theme["size"] for theme in get("themes").json()) == len(own)
        assert get("counts.csv").text.startswith("period,cluster,label,documents")
        assert f"What {len(own)} documents" in get("report.html").text
        assert get("report.md").headers["content-disposition"].startswith("attachment")
        assert client.get("/api/counts", params={"where": "lable=0"}).status_code == 400

        assert client.post("/api/erase", json={}).status_code == 400
        assert client.post("/api/erase", json={"where": {"label": "x"}}).json()["documents"] == [
            "gone"
        ]
        assert client.get("/api/documents/gone").status_code == 404


def test_an_erasure_reaches_the_words_of_the_health_page_at_once(service):
    client = service.client()
    private = [{"id": f"p{n}", "text": f"zanzibar comet {word(n)}"} for n in range(6)]
    client.post("/api/documents", json=[*feed(40), *private]).raise_for_status()

    def shown():
        return client.get("/api/stats/corpus").raise_for_status()

    wait_for(lambda: shown().json()["documents"] == 46, "the counters")
    assert "zanzibar" in shown().text
    client.post("/api/erase", json={"documents": [d["id"] for d in private]}).raise_for_status()
    assert "zanzibar" not in shown().text


def test_a_timeline_shows_the_clusters_that_are_largest_in_the_selection():
    options = ("--state", "memory", "--http", "127.0.0.1:0", "--facets", "label", "--clusters", 16)
    with Service("run", *options) as service, service.client() as client:
        documents = Writer(focus=0.8).feed(2400, range(16))
        client.post("/api/documents", json=documents).raise_for_status()
        for label in range(16):
            chosen = {"where": f"label={label}"}
            largest = client.get("/api/clusters", params=chosen).json()[0]["id"]
            series = client.get("/api/timeline", params=chosen).json()["series"]
            assert largest in [one["id"] for one in series]


def test_a_list_in_a_wrapper_is_not_taken_for_one_document(service):
    client, articles = service.client(), [{"title": d["text"]} for d in feed(30)]
    for route in "/api/documents", "/api/assign":
        reply = client.post(route, json={"status": "ok", "totalResults": 30, "articles": articles})
        assert (reply.status_code, "those in articles" in reply.json()["detail"]) == (400, True)
    ticket = {
        "id": "t1",
        "subject": "Late refund",
        "comments": [{"body": a["title"]} for a in articles],
    }
    assert client.post("/api/documents", json=ticket).json()["id"] == "t1"
