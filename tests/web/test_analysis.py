"""Exports, counts, the report and erasure over HTTP."""

from tests.support.command import Service
from tests.support.texts import feed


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
