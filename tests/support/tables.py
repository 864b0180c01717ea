"""The table that the docs tell a consumer to keep."""

from tests.support.command import cdc


def assert_mirrors(state, answers, revisions, catalogue):
    """Returns the table."""
    records = sorted(revisions + answers, key=lambda r: (r["model"] or 0, r.get("erased", False)))
    table = {record["id"]: record for record in records}
    table = {key: (r["cluster"], r["theme"]) for key, r in table.items() if not r.get("erased")}
    documents = cdc("documents", "--state", state).lines
    assert table == {d["id"]: (d["cluster"], d["theme"]) for d in documents}

    listed = {own["id"]: own for own in sorted(catalogue, key=lambda own: own["change"])}
    (clusters,) = cdc("clusters", "--state", state, "--json").lines
    keys = "label", "theme", "theme_label", "name", "pinned", "ignored"
    live = [own for own in listed.values() if own["level"] == "cluster" and not own["retired"]]
    ours, theirs = ({c["id"]: [c[key] for key in keys] for c in own} for own in (clusters, live))
    assert ours == theirs
    assert {answer["cluster"] for answer in answers} <= {None, *listed}
    return table
