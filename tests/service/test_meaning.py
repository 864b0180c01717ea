"""Clustering by vectors as well as words: those that documents bring, and a real encoder's."""

import json
import pickle
import random
import shutil
import sys

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from sklearn.metrics import normalized_mutual_info_score

from cdc_stream import CdcError, ContextClusterer, StreamClusterer
from cdc_stream.service.vectors.encoder import Encoder
from cdc_stream.settings import DEFAULT_ENCODER
from tests.support.command import cdc, refusal
from tests.support.forked import crash
from tests.support.runs import nmi, run
from tests.support.texts import Writer, feed, read_rows, write

CENTRES = np.random.default_rng(0).standard_normal((20, 48))


def vectors(labels, noise=1.0, seed=0):
    return (
        3 + CENTRES[labels] + noise * np.random.default_rng(seed).standard_normal((len(labels), 48))
    )


def embedded(documents, **how):
    own = vectors([document["label"] for document in documents], **how).round(3).tolist()
    return [document | {"v": vector} for document, vector in zip(documents, own, strict=True)]


@pytest.mark.parametrize("options", [{"batch": True}, {}, {"clusters": "auto", "batch": True}])
def test_vectors_mend_what_words_leave_in_doubt(options):
    documents = embedded(Writer(length=6).feed(3000, range(10)), noise=1.5)
    words, both = (
        nmi(documents, run(documents, **{"clusters": 10} | options | more).answers)
        for more in ({}, {"vector_field": "v"})
    )
    assert both > words + 0.1


def test_vectors_that_mean_nothing_do_no_harm():
    documents = feed(3000, 8)
    unrelated = vectors(random.Random(0).choices(range(20), k=3000)).tolist()
    documents = [d | {"v": vector} for d, vector in zip(documents, unrelated, strict=True)]
    words, both = (
        nmi(documents, run(documents, clusters=8, **more).answers)
        for more in ({}, {"vector_field": "v"})
    )
    assert both > words - 0.02


def test_one_subject_in_two_languages_is_one_cluster():
    writer, documents = Writer(length=30, focus=0.6), []
    for number in range(2000):
        subject, is_german = number // 2 % 5, number % 2
        text = writer.text(subject).replace("k ", "x " if is_german else "k ")
        frame = "und der ist nicht mit " if is_german else "and the is not with "
        documents.append({"text": frame + text, "label": subject})
    result = run(embedded(documents), batch=True, clusters=5, vector_field="v")
    assert nmi(documents, result.answers) > 0.95


def test_unknown_words_are_placed_by_their_vector_and_junk_is_not(state):
    documents = feed(600)
    labels, topics = (
        [d["label"] for d in documents],
        [{"name": "Zero", "words": Writer.keywords(0)}],
    )
    with StreamClusterer(state, clusters=5, topics=topics) as stream:
        stream.learn(documents, vectors(labels))
    with StreamClusterer(state) as stream:
        texts = ["violin cello", "how so?", "violin cello", "violin"]
        answers = stream.tag(texts, [*vectors([0, 0, 19], 0.5), np.zeros(48)])
        assert [a.label or a.status for a in answers] == ["Zero", "Zero", *["unrecognized"] * 2]
        assert answers[0].divergence == 1
        assert stream.similar("violin", vector=vectors([0], 0.5)[0]).folders[0].label == "Zero"
        first, other, same = stream.learn(
            ["tuba horn", "oboe reed", "brass band"], vectors([18, 19, 18], 0.2)
        )
        assert other.story != first.story == same.story
        cluster = next(c.id for c in stream.clusters() if not c.topic)
        before = [a.cluster for a in stream.tag(documents, vectors(labels))]
        stream.edit(cluster, split=True)
        assert len({a.cluster for a in stream.tag(documents, vectors(labels))}) == 6
        stream.edit(undo=True)
        assert (
            np.mean(
                [
                    a.cluster == b
                    for a, b in zip(stream.tag(documents, vectors(labels)), before, strict=True)
                ]
            )
            > 0.99
        )
        stream.erase("d0")
        assert not stream._replica.engine.window.vectors.values[0].any()


def test_a_bad_vector_is_a_dead_letter():
    documents = embedded(feed(100))
    documents[0]["v"], documents[1]["v"][3], documents[2]["v"] = [1, 2, 3], float("nan"), None
    documents[3]["v"], documents[4]["v"] = "many words", json.dumps(documents[4]["v"])
    del documents[5]["v"]
    result = run(documents, vector_field="v")
    assert len(result.answers) == 95
    reasons = ["3 numbers, not 48", "NaN", "no vector", "not a list", "no field v"]
    assert [
        r in letter["error"] for r, letter in zip(reasons, result.dead_letters, strict=True)
    ] == [True] * 5


def test_a_state_keeps_to_its_kind_of_vector(state, tmp_path):
    source = write(tmp_path / "a.jsonl", embedded(feed(100)))
    cdc("run", source, "--state", state, "--vector-field", "v")
    assert len(cdc("tag", source, "--state", state).lines) == 100
    shorter = write(tmp_path / "b.jsonl", [d | {"v": d["v"][:9]} for d in embedded(feed(100))])
    assert "9 numbers, not 48" in refusal("run", shorter, "--state", state)
    assert "other vectors" in refusal("run", source, "--state", state, "--meaning")
    with StreamClusterer(tmp_path / "words.db") as words, StreamClusterer() as brought:
        words.learn(["comet"])
        brought.learn(["comet"], [[1, 2]])
        for stream, given, message in [
            (words, [[1, 2]], "no vectors"),
            (brought, None, "bring their own"),
            (brought, [[1, 2, 3]], "3 numbers, not 2"),
            (brought, [], "0 vectors for 1"),
        ]:
            with pytest.raises(CdcError, match=message):
                stream.learn(["dust"], given)


def test_the_estimator_takes_vectors():
    documents = Writer(length=6).feed(1000, range(6))
    texts, labels = ([d[key] for d in documents] for key in ("text", "label"))
    fitted = pickle.loads(pickle.dumps(ContextClusterer(6).fit(texts, vectors=vectors(labels))))
    assert normalized_mutual_info_score(labels, fitted.labels_) > 0.95
    assert (fitted.predict(texts, vectors(labels)) == fitted.labels_).all()
    assert (fitted.predict_proba(texts, vectors(labels)).argmax(axis=1) == fitted.labels_).all()


def test_the_encoder_finds_meaning_and_each_text_is_encoded_once(tmp_path, monkeypatch):
    kinds = "puppy kitten hamster parrot", "violin trumpet piano guitar", "oak pine birch willow"
    frames = "I saw a {} today", "Where can I get a {}?", "We talked of the {}", "My old {}"
    documents = [f.format(own) for own in " ".join(kinds).split() for f in frames]
    state, topics = tmp_path / "s.db", [{"name": "Pets", "words": ["animals", "pets"]}]
    with StreamClusterer(state, meaning=True, topics=topics, clusters=3) as stream:
        stream.learn(documents)
        together = stream.tag(documents)
        assert together == [stream.tag([document])[0] for document in documents]
        assert [answer.label == "Pets" for answer in together] == [True] * 16 + [False] * 32
        assert "puppy" in stream.similar("dog").folders[0].documents[0].snippet[0].text
        sizes = [cluster.size for cluster in stream.clusters()]
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(CdcError, match=r"pip install 'cdc-stream\[meaning\]'"):
        StreamClusterer(meaning=True)
    (clusters,) = cdc(
        "clusters",
        "--json",
        "--state",
        state,
        env={"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"},
    ).lines
    assert [cluster["size"] for cluster in clusters] == sizes


def test_an_encoder_in_a_folder_and_none_at_all(tmp_path):
    assert "no folder" in refusal("run", "-", "--state", "memory", "--encoder", tmp_path)
    offline = {"HF_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    assert "cannot download" in refusal("run", "-", "--state", "memory", "--meaning", env=offline)
    shutil.copy(hf_hub_download(DEFAULT_ENCODER, "tokenizer.json"), tmp_path)
    (tmp_path / "model.onnx").write_text("not a model")
    assert "not a sentence encoder" in refusal(
        "run", "-", "--state", "memory", "--encoder", tmp_path
    )
    shutil.copy(
        hf_hub_download(DEFAULT_ENCODER, "onnx/model_quantized.onnx"), tmp_path / "model.onnx"
    )
    blank, chinese, english = Encoder(str(tmp_path)).encode([" ", "股票市场今天继续疲软", "comet"])
    assert (blank.any(), chinese.any(), english.any()) == (False, False, True)


@pytest.mark.parametrize("step", ["append", "write_file", "publish"])
def test_a_crash_with_meaning_loses_and_repeats_nothing(state, tmp_path, step):
    source, out = write(tmp_path / "in.jsonl", feed(250)), tmp_path / "out.jsonl"
    command = ["run", source, "--state", state, "--out", out, "--meaning", "--warm-up", 50]
    crash(tmp_path / "trap", step, *command, passes=1)
    cdc(*command)
    assert [row["id"] for row in read_rows(out)] == [d["id"] for d in feed(250)]
    cdc("check", "--state", state)
