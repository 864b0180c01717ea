"""Can a reader tell a document's cluster from five labels?

    python -m benchmarks.labels CORPORA_FOLDER QUIZ KEY

The quiz goes to a reader who has not seen the key. Each line of that has a question's number, its
corpus and the right letter.
"""

import random
import sys
from pathlib import Path

from benchmarks.corpora import load
from benchmarks.product import tag

QUESTIONS, SHOWN_CHARACTERS, LETTERS = 50, 600, "ABCDE"


def main(corpora: Path, quiz: Path, key: Path) -> None:
    draw, number = random.Random(0), 0
    with quiz.open("w") as questions, key.open("w") as answers:
        for corpus in (load(corpora, name) for name in ("banking77", "reuters", "20ng")):
            labels = [answer["label"] for answer in tag("batch", corpus.path)[0]]
            tagged = [pair for pair in zip(corpus.texts, labels, strict=True) if pair[1]]
            for text, label in draw.sample(tagged, QUESTIONS):
                others = draw.sample(sorted(set(filter(None, labels)) - {label}), len(LETTERS) - 1)
                offered, number = draw.sample([label, *others], len(LETTERS)), number + 1
                print(f"{number}.", " ".join(text.split())[:SHOWN_CHARACTERS], file=questions)
                print(
                    *map("  {}: {}".format, LETTERS, offered, strict=True), sep="\n", file=questions
                )
                print(number, corpus.name, LETTERS[offered.index(label)], file=answers)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
