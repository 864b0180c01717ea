import csv
import io

import pytest

from cdc_stream import StreamClusterer
from tests.support.command import cdc
from tests.support.noise import with_byline, without_last_tenth
from tests.support.runs import run
from tests.support.texts import Writer, feed, write

REPORT = (
    "{firm} raised its quarterly dividend to {cents} cents a share, payable next month to holders"
    " of record. The board of {firm} also approved a buyback, citing strong cash flow."
)


def articles(count, length=150):
    return Writer(length=length).feed(count, range(5))


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("length", [25, 300])
@pytest.mark.parametrize("change", [with_byline, without_last_tenth])
def test_an_article_again_is_noticed_and_not_learnt_from(change, length, batch):
    originals = articles(600, length)
    result = run([*originals, *(change(d["text"]) for d in originals[::3])], batch=batch)
    marks = result.column("near_duplicate_of")
    assert marks[:600] == [None] * 600
    noticed = [at for at in range(200) if marks[600 + at] == originals[3 * at]["id"]]
    assert len(noticed) >= 190
    assert all(
        result.answers[600 + at]["story"] == result.answers[3 * at]["story"] for at in noticed
    )
    assert None not in result.column("cluster")
    assert result.engine.window.unlearnt.values.sum() == len(noticed)


def test_many_copies_of_an_article_do_not_make_its_end_a_footer():
    text = ". ".join(d["text"].capitalize() for d in articles(30, 10))
    copies = [f"{opening['text']}\n{text}" for opening in articles(40, 3)]
    marks = run([{"id": "a", "text": text}, *copies]).column("near_duplicate_of")
    assert marks == [None] + ["a"] * 40


def test_a_template_with_other_facts_is_another_document():
    facts = [("Norvik", 12), ("Norvik", 15), ("Talden", 12), ("Great Talden Mills", 12)]
    texts = [REPORT.format(firm=firm, cents=cents) for firm, cents in facts]
    documents = [{"id": "a", "text": texts[0]}, *texts[1:], with_byline(texts[0]), texts[0]]
    result = run(documents)
    assert result.column("near_duplicate_of") == [None, None, None, None, "a", None]
    assert result.column("duplicate_of") == [None] * 5 + ["a"]


def test_it_reaches_other_workers_and_restarts_but_not_past_the_window(state):
    first, second = articles(2)
    with StreamClusterer(state, window=100) as one, StreamClusterer(state) as other:
        other.learn(feed(10))
        one.learn([first, second])
        assert other.learn([with_byline(first["text"])])[0].near_duplicate_of == first["id"]
    with StreamClusterer(state) as stream:
        assert stream.learn([with_byline(second["text"])])[0].near_duplicate_of == second["id"]
        stream.learn(feed(100, seed=1))
        assert stream.learn([without_last_tenth(first["text"])])[0].near_duplicate_of is None
    cdc("check", "--state", state)


def test_in_a_table_it_follows_the_theme(tmp_path):
    (article,) = articles(1)
    source = write(tmp_path / "in.jsonl", [article, {"text": with_byline(article["text"])}])
    cdc("run", source, "--out", tmp_path / "out.csv")
    rows = csv.reader(io.StringIO((tmp_path / "out.csv").read_text()))
    header, _, copy = rows
    at = header.index("near_duplicate_of")
    assert (header[at - 1], copy[at]) == ("theme_label", article["id"])


NOTE = "{firm} sets payout\n\nMonthly dividend {cents} cts against {cents} cts prior. Payable soon."


def test_a_number_that_is_given_twice_still_tells_two_notes_apart():
    texts = [NOTE.format(firm="Norvik Ohio Insured Income Bond Fund", cents=n) for n in (6, 7)]
    assert run(texts).column("near_duplicate_of") == [None, None]


def test_a_very_short_text_is_noticed_only_with_a_byline_or_cut():
    text = "Harbour strike delays parcels across northern towns before holiday weekend"
    changed = [text.replace("delays", "delays urgent"), f"Second {text}"]
    copies = [with_byline(text), text.removesuffix(" weekend")]
    marks = run([{"id": "a", "text": text}, *copies, *changed]).column("near_duplicate_of")
    assert marks == [None, "a", "a", None, None]


def test_a_copy_is_noticed_though_part_of_it_has_since_become_a_footer():
    footer = "\nPayable to holders registered before spring, subject to board approval."
    notes = [{**d, "text": d["text"] + footer} for d in articles(400, 14)]
    result = run([*notes[:1], *feed(300), *notes[1:], with_byline(notes[0]["text"])])
    assert result.engine.window.trimmed.values[-1]
    assert result.column("near_duplicate_of")[-1] == notes[0]["id"]


@pytest.mark.parametrize("figure", ["-2.5%", "−2.5%", "€2.5", "£2.5"])
def test_a_figure_with_another_sign_or_currency_makes_no_copy(figure):
    text = "Nikkei index closes at {} after the central bank surprises traders with new yen policy"
    texts = [text.format(own) for own in ("+2.5%", figure, "2.5 %", figure)]
    result = run([{"id": str(n), "text": own} for n, own in enumerate(texts)])
    assert result.column("duplicate_of") == [None, None, "0", "1"]
    assert set(result.column("near_duplicate_of")) == {None}


TRIAL = (
    "The court found the former mayor {} of fraud and bribery on Tuesday, after a long trial"
    " that gripped the capital city"
)
CLOSE = (
    "After a day of heavy trading in banks, miners and airlines across Asian markets, the"
    " Nikkei index closed {}"
)
CARD = (
    "The replacement card that you sent to my home address last week {} at any cash machine in"
    " the town centre"
)
PLAN = (
    "Der Stadtrat wird den umstrittenen Plan für eine neue Brücke am Hafen im kommenden"
    " Frühjahr {} beschließen, sagte die Sprecherin der Verwaltung am Montag"
)


@pytest.mark.parametrize("change", [str, with_byline])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TRIAL, ("guilty", "not guilty")),
        (CLOSE, ("up", "down")),
        (CLOSE, ("up.\n-- \nDesk, Tokyo", "down.\n-- \nDesk, Tokyo")),
        (CARD, ("works", "doesn’t work")),
        (CARD, ("works", "doesnt work")),
        (CARD, ("works", "NEVER works")),
        (PLAN, ("nun", "nicht")),
    ],
)
def test_a_text_that_says_the_opposite_is_another_document(text, words, order, change):
    first, second = (text.format(own) for own in words[::order])
    result = run([{"id": "a", "text": first}, change(second), with_byline(first) + " "])
    assert result.column("near_duplicate_of") == [None, None, "a"]


def test_a_denial_may_go_with_the_words_around_it():
    text = TRIAL.format("guilty") + " for six hot summer weeks"
    longer = [f"{text}. His lawyer would not comment", f"{text}. His lawyer would not"]
    disclaimed = f"{text}\n\nIf you are not the intended recipient, please delete this message."
    for copy in *longer, disclaimed:
        for first, second in (text, copy), (copy, text):
            assert run([{"id": "a", "text": first}, second]).column("near_duplicate_of")[1] == "a"


def test_a_denial_is_known_after_a_restart(state):
    denial = TRIAL.format("not guilty")
    run([{"id": "a", "text": denial}], state=state)
    later = run([TRIAL.format("guilty"), with_byline(denial)], state=state)
    assert later.column("near_duplicate_of") == [None, "a"]


def test_a_text_of_nothing_but_denials_is_answered():
    assert run(["not " * 900_000 + "guilty"]).column("near_duplicate_of") == [None]
