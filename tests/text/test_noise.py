"""What is around a message does not decide its cluster, and the message itself is never lost."""

from random import Random

import numpy as np
import pytest

from cdc_stream import StreamClusterer
from cdc_stream.entry import Documents
from cdc_stream.text.scan import scan
from tests.support.noise import ENCODINGS, STYLES, with_noise
from tests.support.runs import new_engine, nmi, run, terms
from tests.support.texts import Writer, feed

TICKET = "Why was my card payment declined?"
LEARNT = {
    *("a signature in lower case", "a motto", "a disclaimer", "a wrapped disclaimer"),
    *("a banner above", "a form", "a feed's appeal", "an unusual closing"),
    "a signature and a motto",
}


def learnt_terms(texts):
    counts = new_engine().prepare(Documents(texts, scan(texts), np.zeros(len(texts)))).counts
    return [counts.vocabulary.terms.texts(counts.rows.row(at)[0]) for at in range(len(texts))]


def sentences(count):
    return [
        {**d, "text": d["text"].capitalize() + "."} for d in Writer(length=8).feed(count, range(8))
    ]


@pytest.mark.parametrize("style", sorted(STYLES.keys() - LEARNT))
def test_layout_shows_it_the_first_time(style):
    assert terms(with_noise([TICKET], [style], 1)[0]) == ["card", "payment", "declin"]


# A form's labels stand inside its text and stay, so only its clusters can be checked.
@pytest.mark.parametrize("style", sorted(LEARNT - {"a form"}))
def test_the_rest_is_learnt_from_the_first_batch(style):
    texts = [document["text"] for document in sentences(200)]
    pairs = zip(learnt_terms(with_noise(texts, [style], 6)), learnt_terms(texts), strict=True)
    assert sum(noisy == clean for noisy, clean in pairs) >= 196


@pytest.mark.parametrize(
    "text",
    [
        "Card problem\n\nThanks John,\nmy payment was declined",
        "Thank you. My Visa payment was declined",
        "Hi, payment declined",
        "Question about fees\nAnna Berg\nanna@example.com\nMy payment was declined",
        "Trouble at the till\nPayment declined",
        "Steps taken so far\n----------\nThe payment was declined",
        "FYI\n---------- Forwarded message ----------\nFrom: A\nDate: 1\nTo: B\n\nPayment declined",
        'Shops complain. On 4 March the bank wrote: "The payment was declined"',
        "The best part: it was sent from my savings and declined",
        "> Payment declined",
        "Why is that?\n> Payment declined",
        "About the till\n> Was it declined?\nYes, twice",
        "Error in std::declined::value and user:declined:group",
        "Failure in /usr/local/share/payments/declined/settings.json",
        "Failure in handlePaymentRequestForCustomerAccount.declined",
    ],
)
def test_a_message_that_looks_like_noise_is_kept(text):
    assert "declin" in terms(text)


def test_a_signature_neither_sets_the_language_nor_stands_in_for_the_message():
    german = "\n\nMit freundlichen Grüßen\nAnna Berg\nWir sind für Sie da, und das ist uns wichtig"
    assert terms("Cards declined" + german) == terms("Cards declined")
    assert terms("Where is it?" + german) == []


@pytest.mark.parametrize(
    "form",
    [
        "{request}\n\nKind regards,\n{name}",
        "Ticket from {name}\n{request}",
        "Hello,\n{request}\n{other}",
        "Help\n{request}\n{name}",
    ],
)
@pytest.mark.parametrize("request_", ["I forgot my password", "Password reset link has expired."])
def test_a_ticket_that_many_write_in_the_same_words_is_no_boilerplate(form, request_):
    others = [document["text"] for document in sentences(300)]
    texts = [form.format(request=request_, name=o[:12].title(), other=o) for o in others]
    alone = [request_] if "other" in form else []
    assert all("password" in found for found in learnt_terms(alone + texts)[:12])
    if not alone:
        assert all("password" in found for found in learnt_terms(texts))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_encoded_data_gets_no_cluster(encoding):
    draw = Random(0)
    junk = [ENCODINGS[encoding](draw.randbytes(draw.randint(100, 900))) for _ in range(100)]
    assert run([*feed(300), *junk]).column("cluster")[300:] == [None] * 100


@pytest.mark.parametrize("options", [{}, {"warm_up": 10_000}, {"batch": True}])
@pytest.mark.parametrize("senders", [12, 400])
def test_noise_leaves_the_clusters_as_they_were(senders, options):
    documents = sentences(3000)
    styles = Random(0).sample(sorted(STYLES), len(STYLES))
    texts = with_noise([document["text"] for document in documents], styles, senders)
    clean, noisy = (run(given, clusters=8, **options).answers for given in (documents, texts))
    assert nmi(documents, noisy) >= nmi(documents, clean) - 0.03


def test_what_is_dropped_is_stored_found_and_known_to_other_workers(state):
    footer = "\nProud sponsor of the harbour marathon."
    signed = [{**d, "text": d["text"] + footer} for d in sentences(300)]
    with StreamClusterer(state) as one, StreamClusterer(state) as other:
        one.learn([*signed, {"id": "last", "text": f"{TICKET}\n\nRegards,\nAnna Lindqvist"}])
        assert other.search("marathon").total == other.search('"harbour marathon"').total == 300
        assert other.search("lindqvist declined").total == 1
        assert other.search("declined -lindqvist").total == 0
        other.learn([TICKET + footer])
        window = other._replica.engine.window
        assert list(window.lexicon.terms[window.rows(1).terms]) == terms(TICKET)
