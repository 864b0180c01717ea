"""Copying a whole state from one store to another."""

from cdc_stream.errors import CdcError
from cdc_stream.store.backend import COUNTERS, HASHES, Backend, TermDeltas, Write
from cdc_stream.store.manifest import read_state


def copy_state(source: Backend, target: Backend) -> None:
    """One snapshot in, one write out: workers may run meanwhile, and a failure leaves nothing."""
    read_state(source)
    cells = source.read(dict.fromkeys(HASHES + COUNTERS))
    terms = list(cells["df"].keys() | cells["tf"].keys())
    df, tf = ([int(cells[name].get(term, 0)) for term in terms] for name in COUNTERS)
    put = {(name, field): value for name in HASHES for field, value in cells[name].items()}
    put.pop(("head", "lease"), None)
    write = Write({("head", "manifest"): None}, put, deltas=TermDeltas(terms, df, tf))
    if target.write(write) is None:
        raise CdcError(f"{target.name} already holds a state in this --namespace")
