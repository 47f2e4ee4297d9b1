"""`task.window_features=statistics`: a few numbers that sum up each channel's window, ranked among training's."""

import torch
from torch import Tensor

BAND_ENDS = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2)
"""In cycles a step: octaves, up to the highest frequency that a recording can hold."""
NAMES = (
    "mean",
    "deviation",
    "peak",
    "trough",
    "roughness",
    "skewness",
    "kurtosis",
    *(f"power up to 1/{1 / end:g} cycles a step" for end in BAND_ENDS),
)
NUM_QUANTILES = 65
LEAST_DEVIATION = 1e-6
UNIFORM_DEVIATION = 12**-0.5


def statistics_of(signals: Tensor) -> Tensor:
    """[windows, nodes, steps, channels] -> [windows, nodes, statistics · channels], in the order of `NAMES`.

    Only the mean depends on a channel's level, which is what differs most from one wearer to the next.
    """
    signals = signals.mT.contiguous().double()  # With float32, a flat window would get the shape of its rounding.
    mean = signals.mean(3)
    centred = signals - mean[..., None]
    deviation = centred.square().mean(3).sqrt()
    standardised = centred / deviation[..., None].clamp(min=LEAST_DEVIATION)
    squares = standardised.square()
    columns = [
        mean,
        deviation,
        centred.amax(3),
        centred.amin(3),
        signals.diff().abs().sum(3) / max(signals.shape[3] - 1, 1),
        (squares * standardised).mean(3),
        squares.square().mean(3),
        *_band_powers(centred),
    ]
    return torch.cat(columns, 2).float()


def quantiles_of(statistics: Tensor) -> Tensor:
    """[windows, nodes, columns] -> [nodes, columns, NUM_QUANTILES]"""
    places = torch.linspace(0, len(statistics) - 1, NUM_QUANTILES).round().long()
    return statistics.sort(0).values[places].permute(1, 2, 0).contiguous()


def ranked(statistics: Tensor, quantiles: Tensor) -> Tensor:
    """Each value's place among its `quantiles`, scaled to mean 0 and deviation 1. The shape stays.

    A value beyond training's range counts as its end, so one odd sensor cannot outweigh the others.
    """
    values = statistics.permute(1, 2, 0).contiguous()
    # The two differ where quantiles are equal, and such a value belongs in the middle of them.
    place = (_place(values, quantiles, "left") + _place(values, quantiles, "right")) / 2
    share = place / (quantiles.shape[2] - 1)
    return ((share - 0.5) / UNIFORM_DEVIATION).permute(2, 0, 1)


def _place(values: Tensor, quantiles: Tensor, side: str) -> Tensor:
    """From 0 at the first quantile, with straight lines between them."""
    values = values.clamp(quantiles[..., :1], quantiles[..., -1:])
    after = torch.searchsorted(quantiles, values, side=side)
    below = (after - 1).clamp(min=0)
    above = after.clamp(max=quantiles.shape[2] - 1)
    low = quantiles.gather(2, below)
    gap = quantiles.gather(2, above) - low
    return below + torch.where(gap > 0, (values - low) / gap, 0)


def _band_powers(centred: Tensor) -> tuple[Tensor, ...]:
    """[..., steps] -> [...] for each band. A band that is too low for so short a window has zeros."""
    spectrum = torch.fft.rfft(centred, norm="forward")[..., 1:]
    power = spectrum.real.square() + spectrum.imag.square()
    ends = [int(end * centred.shape[-1]) for end in BAND_ENDS[:-1]]
    return tuple(band.sum(-1) for band in power.tensor_split(ends, -1))
