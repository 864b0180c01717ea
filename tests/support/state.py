"""Looking into a stored state."""

from contextlib import closing

from cdc_stream.service.pipeline.stored import StoredReplica
from cdc_stream.store.manifest import read_state
from cdc_stream.store.store import open_backend


def logged_ids(location, namespace="default"):
    """The id of each document that the window counts."""
    with closing(open_backend(str(location), namespace, create=False)) as backend:
        replica = StoredReplica(*read_state(backend), with_texts=False)
        replica.sync()
        return replica.engine.window.ids.values.tolist()
