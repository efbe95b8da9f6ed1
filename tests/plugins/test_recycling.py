"""The products reuse the memory of results that were dropped."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from plugins.reference import f32


def test_a_result_keeps_its_memory_while_it_lives(portable):
    def work(first):
        kept = []
        for value in range(first, first + 30):
            y = portable.kernel.scaled_mm(np.full((200 + value, 1), value, f32), np.ones((1, 300), f32))
            kept += [(value, y)] * (value % 3 == 0)
        return kept

    with ThreadPoolExecutor(4) as pool:
        for kept in list(pool.map(work, range(0, 120, 30))):
            assert len(kept) == 10 and all((y == value).all() for value, y in kept)
