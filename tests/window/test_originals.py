import numpy as np
import pytest

from cdc_stream.window.originals import Originals


@pytest.mark.parametrize("window", [1, 40, 5000])
def test_a_copy_names_the_first_of_its_kind_that_is_still_in_the_window(window):
    random, originals = np.random.default_rng(window), Originals()
    kinds = random.integers(0, 2**64, 600, np.uint64)
    firsts, end = {}, 0
    for size in random.integers(0, 90, 100).tolist():
        keys, candidates = random.choice(kinds, size), random.random(size) < 0.9
        first = max(end - window, 0)
        firsts = {key: number for key, number in firsts.items() if number >= first}
        expected = [
            firsts.setdefault(key, number) if is_candidate else number
            for number, (key, is_candidate) in enumerate(zip(keys, candidates, strict=True), end)
        ]
        assert originals.claim(keys, candidates, first, end).tolist() == expected
        end += size
