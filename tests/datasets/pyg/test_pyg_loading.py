"""A PyG class of the user's choice is read without leaving processed files in `data_dir`."""

from pathlib import Path

import pytest
import torch
from torch_geometric.data import Data, Dataset

from gnnrun.datasets.own.pyg import PyGDataset
from gnnrun.errors import InputError


class Sizes(Dataset):
    """A graph for each number in a raw file. Each stays on disk until it is asked for, as in PyG's own tutorial."""

    processed_file_names = ("0.pt", "1.pt")

    @property
    def raw_file_names(self):
        return f"{type(self).__name__}.txt"

    def download(self):
        Path(self.raw_paths[0]).write_text("2 3")

    def process(self):
        for size, path in zip(Path(self.raw_paths[0]).read_text().split(), self.processed_paths, strict=True):
            torch.save(torch.ones(int(size), 1), path)

    def len(self):
        return len(self.processed_paths)

    def get(self, index):
        return Data(x=torch.load(self.processed_paths[index]))


def read_sizes():
    return PyGDataset(Sizes, {}, str(Path("data").resolve())).read().sizes.tolist()


def test_a_data_set_that_is_not_held_in_memory_is_read_and_leaves_only_its_raw_files():
    assert read_sizes() == [2, 3]
    assert sorted(map(str, Path("data").rglob("*"))) == ["data/Sizes", "data/Sizes/raw", "data/Sizes/raw/Sizes.txt"]


def test_raw_files_that_are_there_are_read_afresh_each_time():
    read_sizes()
    Path("data/Sizes/raw/Sizes.txt").write_text("4 5")
    assert read_sizes() == [4, 5]


def test_damaged_raw_files_are_named():
    read_sizes()
    Path("data/Sizes/raw/Sizes.txt").write_text("four five")
    with pytest.raises(InputError, match=r"Could not read the Sizes files under .*data/Sizes \(ValueError"):
        read_sizes()
