"""Running out of memory or of disk space is told from other errors."""

import errno
from pathlib import Path

import pytest
import torch

from gnnrun.errors import TrainingError
from gnnrun.system.failures import explaining_full_disk, is_out_of_memory


def test_torchs_own_failure_to_allocate_is_recognised():
    with pytest.raises(RuntimeError) as failure:
        torch.empty(2**60, dtype=torch.uint8)  # More than any address space.
    assert is_out_of_memory(failure.value)
    assert is_out_of_memory(MemoryError())
    assert not is_out_of_memory(RuntimeError("shapes cannot be multiplied"))


def test_only_a_full_disk_is_explained():
    with pytest.raises(TrainingError, match="gnnrun resume 'my run'"), explaining_full_disk(Path("my run")):
        raise OSError(errno.ENOSPC, "No space left on device")
    with pytest.raises(PermissionError), explaining_full_disk(Path("my run")):
        raise OSError(errno.EACCES, "Permission denied")
