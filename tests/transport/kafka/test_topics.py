"""Topics that are made anew, grow, expire, or refuse what they are sent."""

import json
import signal

from tests.support.line import ids, in_both_modes
from tests.support.texts import Writer, encoded, feed

LATEST = ["--kafka", "auto_offset_reset=latest"]


def make_anew(kafka, topic, partitions=1):
    kafka.delete(topic)
    kafka.topic(partitions, topic)


@in_both_modes
def test_an_input_that_is_made_anew_in_a_stall_is_read_from_its_start(line, kafka, mode):
    writer = Writer()
    line.put(old := writer.feed(50, range(3)))
    with line.start(*mode) as service:
        line.await_commit(50)
        service.signal(signal.SIGSTOP)
        service.await_freeze()
        make_anew(kafka, line.source)
        line.put(new := writer.feed(80, range(3)))
        service.signal(signal.SIGCONT)
        line.await_commit(80)
        assert service.stop() == 0
        assert "was made anew" in service.log
    assert ids(line.answers()) == ids(old + new)


@in_both_modes
def test_an_offset_that_is_committed_late_does_not_count_in_the_new_topic(line, kafka, mode):
    writer = Writer()
    line.put(old := writer.feed(50, range(3)))
    with line.start(*mode, trap=("commit_offsets", "SIGSTOP")) as service:
        service.await_freeze()
        make_anew(kafka, line.source)
        line.put(new := writer.feed(80, range(3)))
        service.signal(signal.SIGTERM)  # it ends after the commit, and another takes over
        service.signal(signal.SIGCONT)
        assert service.wait() == 0
    line.drain(*mode)
    assert [name for name in ids(line.answers()) if name not in ids(old)] == ids(new)


def test_a_transaction_does_not_hang_on_an_input_that_is_gone(line, kafka):
    writer = Writer()
    line.put(writer.feed(30, range(3)))
    options = ["--exactly-once", "--http", "127.0.0.1:0"]
    with line.start(*options, trap=("commit_offsets", "SIGSTOP")) as service:
        service.await_freeze()
        kafka.delete(line.source)
        service.signal(signal.SIGCONT)
        service.logged(f"no longer has topic '{line.source}'")
        with service.client() as client:
            assert client.get("/readyz").status_code == 503
        kafka.topic(1, line.source)
        line.put(new := writer.feed(30, range(3)))
        assert ids(line.await_answers(30)) == ids(new)


def test_latest_skips_only_what_came_before_the_first_start(line, kafka):
    writer = Writer()
    line.put(writer.feed(30, range(3)))
    line.drain(*LATEST)
    line.put(wanted := writer.feed(30, range(3)))
    kafka.grow(line.source, 2)
    wanted += writer.feed(30, range(3))
    kafka.produce(line.source, [{"value": v, "partition": 1} for v in encoded(wanted[30:])])
    line.drain(*LATEST)
    assert ids(line.answers()) == ids(wanted)
    make_anew(kafka, line.source)
    wanted += writer.feed(70, range(3))
    line.put(wanted[60:])
    line.drain(*LATEST)
    assert ids(line.answers()) == ids(wanted)


@in_both_modes
def test_markers_that_expire_are_not_taken_for_lost_records(line, kafka, mode):
    documents = feed(90)
    first, aborted, later = (encoded(documents[start : start + 30]) for start in (0, 30, 60))
    with line.start(*mode) as service:
        kafka.transact(line.source, ("commit", first))
        line.await_commit(31)
        kafka.transact(line.source, ("abort", aborted))
        line.await_commit(62)
        assert service.stop() == 0
    kafka.expire(line.source, {0: 62})
    kafka.transact(line.source, ("commit", later))
    line.drain(*mode)
    assert ids(line.answers()) == ids(documents[:30] + documents[60:])


def test_partitions_that_are_added_are_read(line, kafka):
    with line.start() as service:
        service.logged("reading kafka")
        kafka.grow(line.source, 2)
        kafka.produce(line.source, [{"value": v, "partition": 1} for v in encoded(feed(30))])
        assert ids(line.await_answers(30)) == ids(feed(30))
        assert "no partition" not in service.log


@in_both_modes
def test_an_output_that_is_deleted_is_waited_for_and_may_come_back_smaller(line, kafka, mode):
    documents = feed(90)
    with line.start(*mode) as service:
        line.put(documents[:30])
        line.await_commit(30)
        make_anew(kafka, line.out, 1)
        line.put(documents[30:60])
        line.await_commit(60)
        assert set(ids(line.answers())) == set(ids(documents[30:60]))
        kafka.delete(line.out)
        line.put(documents[60:])
        service.logged(f"no longer has topic '{line.out}'")
        kafka.topic(3, line.out)
        assert ids(line.await_answers(30)) == ids(documents[60:])
        assert service.stop() == 0


@in_both_modes
def test_topics_that_take_only_small_or_keyed_messages_get_everything(line, kafka, mode):
    small = {"max.message.bytes": 100_000}
    kafka.configure(line.out, *small, *small.values())
    letters = kafka.topic(1, f"{line.source}.dead-letters", small | {"cleanup.policy": "compact"})
    documents = [{**document, "note": "short" * 600} for document in feed(200)]
    documents[100]["note"] = "long" * 30_000
    bad = [b'{"text": "cut', b'{"text": "' + b"long" * 30_000]
    kafka.produce(line.source, [*encoded(documents), *bad])
    line.drain("--keep", "note", *mode)
    answers = line.answers()
    assert ids(answers) == ids(documents)
    assert [answer["id"] for answer in answers if "short" not in json.dumps(answer)] == ["d100"]
    whole, cut = kafka.consume(letters)
    assert whole.key() == f"topic {line.source}, partition 0, offset 200".encode()
    assert whole.value() == bad[0]
    assert bad[1].startswith(cut.value())
    assert dict(cut.headers())["cdc.cut_from"] == b"%d" % len(bad[1])


def test_a_topic_that_is_too_small_for_any_answer_is_named(line, kafka):
    kafka.configure(line.out, "max.message.bytes", 150)
    line.put(feed(30))
    assert "raise its max.message.bytes" in line.drain(code=2).refusal()
