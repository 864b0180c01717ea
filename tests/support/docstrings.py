"""Real text that every installation has: the opening paragraphs of SciPy's docstrings."""

import ast
import importlib.util
import random
import re
from pathlib import Path

MODULES = (
    "cluster fft integrate interpolate io linalg ndimage optimize signal sparse spatial special"
    " stats"
).split()
MIN_WORDS = 12

_DOCSTRING = re.compile(
    r'^(?:def|class) ([A-Za-z]\w*)(?:[^"]|"[^"\n]*"(?!")){0,1500}?:\n +(r?""".*?""")',
    re.MULTILINE | re.DOTALL,
)
_FIRST_SECTION = re.compile(r"^\s*(?:\w[\w ]*\n\s*-{3,}|%\(|\.\. |>>>)", re.MULTILINE)
_MARKUP = re.compile(r":math:`[^`]*`|:\w+:|\[\w+\]_|`")


def scipy_documents() -> list[dict[str, str]]:
    """Read from the source files, as importing them all is slow. `label` is the module."""
    spec = importlib.util.find_spec("scipy")
    root = Path(spec.origin or "").parent if spec else Path()
    documents = {}
    for module in MODULES:
        for path in sorted((root / module).rglob("*.py")):
            if "tests" in path.relative_to(root).parts:
                continue
            for name, literal in _DOCSTRING.findall(path.read_text("utf-8")):
                opening = _FIRST_SECTION.split(ast.literal_eval(literal), 1)[0]
                words = _MARKUP.sub("", opening).split()
                if len(words) >= MIN_WORDS:
                    key = f"{module}.{name}"
                    documents[key] = {"id": key, "text": " ".join(words), "label": module}
    shuffled = list(documents.values())
    random.Random(0).shuffle(shuffled)
    return shuffled
