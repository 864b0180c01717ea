"""Looking into a stored state."""

from contextlib import closing

from cdc_stream.service.pipeline.stored import StoredReplica
from cdc_stream.store.backend import COUNTERS, HASHES
from cdc_stream.store.manifest import read_state
from cdc_stream.store.store import open_backend


def opened(location):
    return closing(open_backend(str(location), "default", create=False))


def cells(location):
    with opened(location) as backend:
        return backend.read(dict.fromkeys(HASHES + COUNTERS))


def logged_ids(location):
    """The id of each document that the window counts."""
    with opened(location) as backend:
        replica = StoredReplica(*read_state(backend), with_texts=False)
        replica.sync()
        return replica.engine.window.ids.values.tolist()
