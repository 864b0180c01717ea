import random
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cdc_stream.entry import Documents
from cdc_stream.text.markup import visible_text
from cdc_stream.text.scan import scan
from tests.support.runs import new_engine, terms
from tests.support.strategies import TEXTS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The rockets were launching", "rocket launch"),
        ("It cost 1,200.50 in 2024, on the 3rd", "cost"),
        ("see https://example.com/a_b?c=d or www.example.org/x, then write", "see write"),
        ("mail first.last@example.com today", "mail today"),
        ("the B-52, COVID-19, C++ and #Hashtags", "b-52 covid-19 c++ #hashtags"),
        ("the US told the WHO about IT, and us who it was", "us told who it"),
        ("TELL US WHO IT WAS", "tell"),
        ("the U.S. and the US", "us"),
        ("a computer system for research on fire", "comput system research fire"),
        ("NASA’s probe doesn't", "nasa probe"),
        ("news", "news"),
        ("hy\u00adphen ﬁsh", "hyphen fish"),
        ("东京大学", "东京 京大 大学"),
        ("word " + "x" * 129, "word"),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected.split()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"stemmer": "porter"}, ["new", "mice", "run"]),
        ({"stemmer": "lemma"}, ["news", "mouse", "run"]),
        ({"stemmer": "none"}, ["news", "mice", "running"]),
        ({"stop_words": "none"}, ["news", "of", "mice", "run"]),
        ({"stop_words": ("MICE",)}, ["news", "of", "run"]),
        ({"extra_stop_words": ("MICE Running",)}, ["news"]),
        ({"bigrams": True}, ["news", "news mice", "mice", "mice run", "run"]),
    ],
)
def test_options(options, expected):
    assert terms("news of mice running", **options) == expected


@pytest.mark.parametrize(
    ("text", "forms"),
    [
        ("Die Häuser und die Straßen sind in der Stadt", ["Häuser", "Straßen", "Stadt"]),
        ("Les élèves de l'école sont dans la forêt", ["élèves", "école", "forêt"]),
        ("Это книги и журналы, но не газеты", ["книги", "журналы", "газеты"]),
        ("भारत में क्रिकेट का खेल है", ["भारत", "क्रिकेट", "खेल"]),
        ("Це книги і журнали, але вони не для мене", ["книги", "журнали"]),
        ("Це українською, але вони українських не для мене українських", ["українських"]),
        ("Tôi không nhận được hàng của mình", ["nhận", "hàng"]),
        ("ฟุตบอล", ["ฟุต", "ตบ", "บอ", "อล"]),
        ("대통령", ["대통", "통령"]),
        ("サッカー、します", ["サッ", "ッカ", "カー"]),
        ("Running runs running. Runs runs", ["runs"]),
    ],
)
def test_each_language_keeps_its_content_words_in_their_commonest_form(text, forms):
    for spelling in ("NFC", "NFD"):
        words = scan([unicodedata.normalize(spelling, text)])
        assert new_engine().count(words).vocabulary.forms.texts() == forms


@pytest.mark.parametrize(
    ("text", "visible"),
    [
        ("<p>one</p><p>two<br>th<b>ree</b></p>", "one\ntwo\nthree"),
        ("<div>a<script>x()</script><style>p{}</style><p hidden>b</p></div>", "a"),
        ("fish &amp; chips &eacute; &#8217;", "fish & chips é ’"),
        ("&lt;p&gt;escaped&lt;/p&gt;", "escaped"),
        ("\x1b[1;31mred\x1b[0m", "red"),
        ("<b>Help</b>: your <script> broke it. Refund", "Help: your <script> broke it. Refund"),
        (
            "<p>a <style> b <textarea> c <!-- d</p><style>p{}</style>",
            "a <style> b <textarea> c <!-- d",
        ),
        ("<p>if x<y then stop</p><!-- note -->", "if x<y then stop"),
        ("if a < b and c > d", None),
        ("a List<int> or Map<String, B>", None),
        ("?a=1&param=2", None),
    ],
)
def test_markup(text, visible):
    assert visible_text(text) == (visible or text)


def test_an_extra_stop_word_is_dropped_in_capitals_and_as_a_possessive():
    assert terms("the ACME card of Acme's bank", extra_stop_words="acme") == ["card", "bank"]


@given(st.lists(TEXTS, max_size=4))
def test_any_unicode_gives_the_same_words_alone_and_in_a_batch(texts):
    def words_of(words, number):
        tokens = words.tokens[words.starts[number] : words.starts[number + 1]]
        return words.forms.texts(tokens)

    together = scan(texts)
    for number, text in enumerate(texts):
        assert words_of(together, number) == words_of(scan([text]), 0)
    vocabulary = new_engine().count(together).vocabulary
    terms, forms = vocabulary.terms.texts(), vocabulary.forms.texts()
    assert len(terms) == len(forms) == len(vocabulary.hashes)
    assert all([*terms, *forms])


@pytest.mark.parametrize("word", ["naïve", "Привет", "ქართული", "ⴰⵣⵓⵍ", "東京", "ꭰꭱꭲ", "𐐨𐐩𐐪"])
def test_a_word_is_read_alike_whatever_other_scripts_its_batch_has(word):
    assert terms(word) == terms(f"{word} 😀") != []


def test_a_ukrainian_apostrophe_is_a_letter_however_it_is_typed():
    found = terms("комп'ютер комп’ютером компʼютері здоров'я здорову", language="uk")
    assert found == ["компʼютер", "здоровʼ", "здоров"]


def test_terms_that_were_foreseen_in_another_language_are_found_again():
    engine, texts = new_engine(), ["die Katzen"]
    early = engine.tokenize(Documents(texts, scan(texts), np.zeros(1)))
    german = [f"Das ist nicht der Hund von Nummer {number}" for number in range(20)]
    engine.decide(Documents(german, scan(german), np.zeros(20)))
    assert early.tokenized.vocabulary.terms.texts() == ["die", "katzen"]
    assert engine.decide(early).counts.vocabulary.terms.texts() == ["katz"]


@pytest.mark.parametrize("length", [1, 2, 120])
def test_the_scanner_has_room_for_the_shortest_and_the_longest_words(length):
    draw = random.Random(length)
    written = ["".join(draw.choices("ghijklmnopqrstuvwxyz", k=length)) for _ in range(20_000)]
    for texts in written, [" ".join(written)]:
        words = scan(texts)
        assert words.forms.texts(words.tokens) == written
