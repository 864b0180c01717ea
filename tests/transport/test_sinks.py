from cdc_stream import Assignment
from tests.support.command import cdc, refusal
from tests.support.exports import rows_of
from tests.support.runs import run
from tests.support.texts import feed, write


def test_answers_have_the_documented_shape():
    result = run([*feed(400), {"id": 'a "b"\n', "text": ""}, {"id": "x", "text": "zzz qqq"}])
    for answer in result.answers:
        assert Assignment(**answer).model_dump() == answer
        assert list(answer) == list(Assignment.model_fields)
        shares = [other["confidence"] for other in answer["alternatives"]]
        if answer["cluster"]:
            assert 0 <= answer["divergence"] <= 1
            assert answer["confidence"] >= max(shares, default=0)
            assert answer["confidence"] + sum(shares) <= 1.002
    assert result.column("status")[-2:] == ["empty", "unrecognized"]
    assert result.column("id")[-2] == 'a "b"\n'


def test_fields_are_passed_through_without_hiding_the_answers():
    document = {"id": "a", "text": "comet", "label": "mine", "meta": {"by": "x", "n": 1}}
    (some,) = run([document], keep="meta.by").answers
    (every,) = run([document], keep="all").answers
    assert (some["meta.by"], "text" in some) == ("x", False)
    assert (every["label"], every["input_label"]) == ("comet", "mine")
    assert every["meta"] == document["meta"]


def test_csv_keeps_every_column_and_no_cell_can_run(tmp_path):
    source, out = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_text('Zip,Text,label,Change\n007,"=SUM(A1), comet\nseen",@a,-1.50\n')
    cdc("run", source, "--out", out)
    (row,) = rows_of(out)
    assert list(row.values())[:4] == ["007", "'=SUM(A1), comet\nseen", "'@a", "-1.50"]
    assert (row["status"], "comet" in row["cdc_label"]) == ("assigned", True)


def test_a_resumed_csv_goes_on_under_its_header(tmp_path):
    source, out = tmp_path / "in.jsonl", tmp_path / "out.csv"
    for count in (30, 50):
        cdc("run", write(source, feed(count)), "--out", out, "--state", tmp_path / "state.db")
    rows = rows_of(out)
    assert [(row["id"], row["text"]) for row in rows] == [(d["id"], d["text"]) for d in feed(50)]
    assert all(row["story"].startswith("s") for row in rows)


def test_an_existing_file_is_replaced_only_on_request(tmp_path):
    source, out = write(tmp_path / "in.jsonl", feed(5)), tmp_path / "out.jsonl"
    out.write_text("precious\n")
    assert "--overwrite" in refusal("run", source, "--out", out)
    assert "both the input" in refusal("run", source, "--out", source, "--overwrite")
    assert out.read_text() == "precious\n"
    cdc("run", source, "--out", out, "--overwrite")
    assert len(out.read_text().splitlines()) == 5
