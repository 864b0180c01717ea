"""Where a state's vectors come from. It records their kind at first use, and refuses another."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cdc_stream.arrays import Ints
from cdc_stream.errors import BadRecordError, CdcError
from cdc_stream.store.backend import Backend, Write
from cdc_stream.transport.decoding.vectors import quantized, read_vector

if TYPE_CHECKING:
    from cdc_stream.service.vectors.encoder import Encoder

_CELL = "head", "vectors"
_BROUGHT = "brought"


class VectorSource:
    def __init__(self, encoder: str | None = None, backend: Backend | None = None) -> None:
        self.encodes = encoder is not None
        self._name, self.backend = encoder, backend
        self._encoder: Encoder | None = None
        self._kind: str | None = None
        """The dimension, and the encoder's fingerprint or that the documents bring them."""
        self._lock = threading.RLock()

    def __reduce__(self) -> tuple[type, tuple[str | None], dict[str, Any]]:
        return type(self), (self._name,), {"_kind": self._kind}

    def prepare(self) -> None:
        """Load the encoder now, so that a fault shows before anything is read."""
        with self._lock:
            if self._name and not self._encoder:
                from cdc_stream.service.vectors.encoder import Encoder

                encoder = Encoder(self._name)
                if (kind := f"{encoder.dimension} {encoder.fingerprint}") != self._claim(kind):
                    raise CdcError(
                        f"the state was made with other vectors than those of {self._name}: use "
                        "the same, or another --namespace"
                    )
                self._encoder = encoder

    def dimension(self, proposed: int) -> int:
        """Of vectors that documents bring. The first that is proposed stands."""
        size, origin = self._claim(f"{proposed} {_BROUGHT}").split()
        if origin != _BROUGHT:
            raise CdcError("the state makes its own vectors, with --meaning: give it none")
        return int(size)

    def read(self, given: Any, count: int) -> list[Ints]:
        """A caller's vectors for so many documents: all or nothing."""
        values = list(given.to_numpy() if hasattr(given, "to_numpy") else given)
        if len(values) != count:
            raise CdcError(f"there are {len(values):,} vectors for {count:,} documents")
        vectors: list[Ints] = []
        try:
            for value in values:
                vectors.append(read_vector(value, len(vectors[0]) if vectors else None))
            if vectors and (size := self.dimension(len(vectors[0]))) != len(vectors[0]):
                raise CdcError(f"the vectors have {len(vectors[0])} numbers, not {size}")
        except BadRecordError as error:
            raise CdcError(f"document {len(vectors) + 1}: {error}") from None
        return vectors

    def of(self, texts: Sequence[str], brought: Sequence[Ints] = ()) -> Ints | None:
        """None if the state goes by words alone."""
        if brought:
            return np.stack(brought)
        if texts and not self.encodes and self._stored():
            raise CdcError("the state's documents bring their own vectors: give these theirs")
        return self.encode(texts)

    def encode(self, texts: Sequence[str]) -> Ints | None:
        """None if there is no encoder."""
        self.prepare()
        return quantized(self._encoder.encode(texts)) if self._encoder else None

    def _stored(self) -> str:
        """Empty for a state that has gone by words alone. That is settled by its first entry."""
        if self._kind is None and self.backend:
            head = self.backend.read({"head": ["vectors", "last"]})["head"]
            if "vectors" in head or int(head.get("last", 0)):
                self._kind = head.get("vectors", b"").decode()
        return self._kind or ""

    def _claim(self, kind: str) -> str:
        with self._lock:
            if not self._stored() and self._kind is None:
                if self.backend:
                    self.backend.write(Write({_CELL: None}, {_CELL: kind.encode()}))
                else:
                    self._kind = kind
            if not self._stored():
                raise CdcError(
                    "the state was made with no vectors: for meaning, use another --namespace"
                )
            return self._stored()
