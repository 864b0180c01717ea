"""A sentence encoder in ONNX, from the model hub or from a folder."""

import logging
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_hexdigest

from cdc_stream.arrays import Floats
from cdc_stream.errors import CdcError

MAX_TOKENS = 128
"""A text's opening tells its subject, and the time grows with each token."""
MOST_UNKNOWN = 0.15
"""Past this share of unknown tokens, all texts in a script would get much the same vector."""
_MAX_CHARACTERS = 16 * MAX_TOKENS
_MODELS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")


class Encoder:
    """Each text goes through the model alone: a quantized one scales a batch as a whole, so its
    vector for a text would depend on the others."""

    def __init__(self, name: str) -> None:
        try:
            import onnxruntime
            from tokenizers import Tokenizer, Truncation
        except ImportError:
            raise CdcError("--meaning needs an extra: pip install 'cdc-stream[meaning]'") from None
        model, vocabulary = _find(name, _MODELS), _find(name, ["tokenizer.json"])
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            tokenizer = Tokenizer.from_file(str(vocabulary))
            tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._unknown = self._tokenizer.token_to_id("[UNK]")
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
            self._inputs = [own.name for own in self._session.get_inputs()]
            self.dimension = len(self._vector("a"))
        except Exception as error:  # onnxruntime's errors have no other base
            problem = str(error).strip().splitlines()[0]
            raise CdcError(f"--encoder: {name} is not a sentence encoder: {problem}") from None
        self.fingerprint = xxh3_64_hexdigest(model.read_bytes())
        self._cores = os.process_cpu_count() or 1
        self._threads = ThreadPoolExecutor(self._cores, "encoder")

    def encode(self, texts: Sequence[str]) -> Floats:
        """A text that is blank, or that it cannot read, gets zeros."""
        vectors = np.zeros((len(texts), self.dimension), np.float32)
        waiting = iter(range(len(texts)))

        def work(_: int) -> None:
            for row in waiting:
                if text := texts[row].lstrip()[:_MAX_CHARACTERS]:
                    vectors[row] = self._vector(text.encode(errors="replace").decode())

        list(self._threads.map(work, range(min(self._cores, len(texts)))))
        return vectors

    def _vector(self, text: str) -> Floats:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        if np.mean(ids == self._unknown) > MOST_UNKNOWN:
            return np.zeros(1, np.float32)
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        output = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        return np.asarray(output.mean(axis=0) if output.ndim > 1 else output)


def _find(name: str, files: Sequence[str]) -> Path:
    """The first of these that the encoder has. What was downloaded before needs no network."""
    if Path(name).exists() or name.count("/") != 1 or name[0] in "./~":
        for path in (Path(name, file) for file in files):
            if path.is_file():
                return path
        raise CdcError(f"--encoder: there is no folder {name} with {' or '.join(files[:2])}")
    import huggingface_hub as hub

    for file in files:
        if isinstance(cached := hub.try_to_load_from_cache(name, file), str):
            return Path(cached)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    problems = []
    for file in files[:2]:
        try:
            return Path(hub.hf_hub_download(name, file))
        except (OSError, ValueError, hub.errors.HfHubHTTPError) as error:
            problems.append(str(error).strip().splitlines()[0][:100])
    raise CdcError(
        f"--encoder: cannot download {name} ({problems[0]}): give a folder that holds "
        f"{files[:2][-1]}, from a machine that reaches the model hub"
    )
