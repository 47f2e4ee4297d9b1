"""Writing each node's name on the side of it where there is room."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

GAP = 9
"""In points, from a node's centre to its name."""
NODE_WIDTH = 16
"""In pixels."""
SIDES = (
    {"position": (0, GAP), "ha": "center", "va": "bottom"},
    {"position": (0, -GAP), "ha": "center", "va": "top"},
    {"position": (GAP, 0), "ha": "left", "va": "center"},
    {"position": (-GAP, 0), "ha": "right", "va": "center"},
)
BACKDROP = {"color": "white", "alpha": 0.7, "pad": 0.5}


def write_names(axes: Axes, names: list[str], positions: np.ndarray) -> None:
    """`positions` is [num_nodes, 2]. Each name covers as little as it can of the nodes and of the names before it."""
    axes.autoscale_view()
    corners = axes.transData.transform(positions) - NODE_WIDTH / 2
    taken = [Bbox.from_bounds(x, y, NODE_WIDTH, NODE_WIDTH) for x, y in corners]
    for name, (x, y) in zip(names, positions, strict=True):
        label = axes.annotate(name, (x, y), xytext=(0, 0), textcoords="offset points", fontsize=8, bbox=BACKDROP)
        _move_to_free_side(label, taken)
        taken.append(label.get_window_extent())


def _move_to_free_side(label: Annotation, taken: list[Bbox]) -> None:
    covered = []
    for side in SIDES:
        label.set(**side)
        covered.append(_covered_area(label.get_window_extent(), taken))
        if not covered[-1]:
            return
    label.set(**SIDES[np.argmin(covered)])


def _covered_area(box: Bbox, others: list[Bbox]) -> float:
    extents = np.array([other.extents for other in others])
    sizes = np.minimum(extents[:, 2:], box.max) - np.maximum(extents[:, :2], box.min)
    return float(sizes.clip(min=0).prod(axis=1).sum())
