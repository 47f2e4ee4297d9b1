"""Janossy pooling: an LSTM reads each node's messages in random order.

Murphy et al. 2019, "Janossy Pooling: Learning Deep Permutation-Invariant Functions for Variable-Size Inputs".
"""

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

EVALUATION_PERMUTATIONS = 8
MOST_STEPS = 2**15
"""In one call of the LSTM. cuDNN refuses sequences that are twice as long."""


def janossy_pool(lstm: nn.LSTM, messages: Tensor, target: Tensor, num_nodes: int) -> Tensor:
    """The last state for each node, and zero where it has no message: [num_messages, width] -> [num_nodes, width].

    Training draws one order. Evaluation averages over several, which are the same each time.
    """
    if lstm.training:
        return _read_in_order(lstm, messages, target, num_nodes, torch.randperm(len(target)))
    generator = torch.Generator().manual_seed(0)
    total = messages.new_zeros(num_nodes, lstm.hidden_size)
    for _ in range(EVALUATION_PERMUTATIONS):
        order = torch.randperm(len(target), generator=generator)
        if torch.is_grad_enabled():  # As in the probes. Reading again in the backward pass keeps one order in memory.
            out = checkpoint(_read_in_order, lstm, messages, target, num_nodes, order, use_reentrant=False)
        else:
            out = _read_in_order(lstm, messages, target, num_nodes, order)
        total = total + out
    return total / EVALUATION_PERMUTATIONS


def last_states(lstm: nn.LSTM, packed: Tensor, batch_sizes: Tensor) -> Tensor:
    """The state that `lstm` ends in for each sequence of a `PackedSequence`, longest first: [num_sequences, width].

    On a packed sequence, torch records a dozen operations for each step, and each step's backward pass fills a
    gradient as large as the whole input. A hub has a step for each neighbour, which makes that quadratic. So each run
    of steps in which no sequence ends goes through the fused kernel, as one dense block.
    """
    shapes = _block_shapes(batch_sizes)
    packed = packed.to(next(lstm.parameters()).dtype)
    blocks = packed.split([num_steps * num_running for num_steps, num_running in shapes])
    _, num_sequences = shapes[0]
    hidden = packed.new_zeros(1, num_sequences, lstm.hidden_size)
    cell = torch.zeros_like(hidden)
    ended = []
    for block, (num_steps, num_running) in zip(blocks, shapes, strict=True):
        ended.append(hidden[0, num_running:])
        state = (hidden[:, :num_running].contiguous(), cell[:, :num_running].contiguous())
        with torch.autocast(packed.device.type, enabled=False):  # Many CPUs have no such kernel for bfloat16.
            _, (hidden, cell) = lstm(block.view(num_steps, num_running, -1), state)
    return torch.cat([hidden[0], *reversed(ended)])


def _read_in_order(lstm: nn.LSTM, messages: Tensor, target: Tensor, num_nodes: int, order: Tensor) -> Tensor:
    """Each node's messages, in the given `order`, are one sequence. They are laid out as in a `PackedSequence`."""
    order = order.to(target.device)
    degree = torch.bincount(target, minlength=num_nodes)
    longest_first = degree.argsort(descending=True, stable=True)
    rank_of_node = longest_first.argsort()
    by_sequence = order[rank_of_node[target[order]].argsort(stable=True)]

    lengths = degree[longest_first]
    sequence_start = (lengths.cumsum(0) - lengths).repeat_interleave(lengths)
    step = torch.arange(len(target), device=target.device) - sequence_start
    by_step = by_sequence[step.argsort(stable=True)]

    states = last_states(lstm, messages.index_select(0, by_step), torch.bincount(step))
    out = messages.new_zeros(num_nodes, lstm.hidden_size)
    return out.index_copy(0, longest_first[: len(states)], states.to(out.dtype))


def _block_shapes(batch_sizes: Tensor) -> list[tuple[int, int]]:
    """The number of steps in each block, and the number of sequences that are still running in it."""
    sizes, run_lengths = batch_sizes.unique_consecutive(return_counts=True)
    shapes = []
    for num_running, run_length in zip(sizes.tolist(), run_lengths.tolist(), strict=True):
        for start in range(0, run_length, MOST_STEPS):
            shapes.append((min(MOST_STEPS, run_length - start), num_running))
    return shapes
