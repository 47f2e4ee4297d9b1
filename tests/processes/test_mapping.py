import mmap
from pathlib import Path

import numpy as np
import torch

from gnnrun.processes.mapping import read_mapped, write_mapped

SIZE = 2**18


def test_views_of_one_array_are_stored_once_and_a_write_stays_in_its_process():
    index = torch.arange(2 * SIZE).view(2, SIZE)
    array = index.numpy()
    by_columns = np.asfortranarray(np.random.default_rng(0).random((SIZE, 3)))
    weights = torch.nn.Parameter(torch.ones(SIZE))
    given = [index, index[1], array[::-1], index, by_columns[:, 1:], weights, np.array(["a"] * SIZE, dtype=object)]
    write_mapped(given, Path())
    assert Path("arrays").stat().st_size <= index.nbytes + by_columns.nbytes + weights.nbytes + 3 * mmap.PAGESIZE

    first, second = read_mapped(Path()), read_mapped(Path())
    for original, mapped in zip(given, first, strict=True):
        assert type(mapped) is type(original)
        assert (mapped == original).all()
    assert first[0] is first[3]
    first[1][0] = -1
    assert first[0][1, 0] == -1
    assert second[0][1, 0] == SIZE
