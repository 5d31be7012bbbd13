"""Entities' similarities and labels go in; a place for each in an oval dish comes out. Lengths are in pixels.

Each colony, with its label, is a box. The boxes start where the projection puts them, a force-directed pass spreads
them, and a greedy placement on a grid removes every overlap that is left. The dish grows until they fit.
"""

import math
from dataclasses import dataclass

import numpy as np

from enzyme.arrays import Array
from enzyme.map.labels import LINE_HEIGHT, Label
from enzyme.map.projection import offsets, project

_LARGEST_RADIUS, _SMALLEST_RADIUS = 34, 6
_LARGE_RANKS = 4  # radii fall as the inverse root of the rank, counted in groups of this many
_MARGIN = np.array([8, 7])  # around a colony and its label
_CELL = 4  # of the grid

_ASPECT = 1.5
_LEAST_HALF_HEIGHT = 230
_FILL_SHARE = 0.63  # of the dish's area, taken by boxes
_START_SHARE = 0.8  # of the dish's width, taken by the projection
_GROWTH_FACTOR = 1.05
_FARTHEST_MOVE = 60  # a box sent further than this for want of room would land among strangers

_FORCE_STEPS = 250
_ATTRACTING_NEIGHBOURS = 4
_ATTRACTION = 0.1  # the share of the way to its neighbours that a box moves in the first step
_REPULSION = 0.4  # the share of an overlap that a box backs out of in one step


@dataclass(frozen=True, slots=True)
class Dish:
    half_width: int
    half_height: int


@dataclass(frozen=True, slots=True)
class Spot:
    """A circle, measured from the middle of the dish. Its label hangs under it."""

    x: float
    y: float
    radius: float


def lay_out(similarity: Array, labels: list[Label]) -> tuple[Dish, list[Spot]]:
    """The entities come heaviest first, and that order sets their sizes."""
    radii = _radii(len(labels))
    widths = np.maximum(2 * radii, [label.width for label in labels])
    heights = 2 * radii + [LINE_HEIGHT * len(label.lines) for label in labels]
    boxes = _in_whole_cells(np.column_stack([widths, heights]) + _MARGIN)
    points = project(similarity)
    neighbours = np.argsort(-similarity, axis=1, kind="stable")[:, 1 : _ATTRACTING_NEIGHBOURS + 1]

    dish_area = boxes.prod(axis=1).sum() / _FILL_SHARE
    half_height = max(_LEAST_HALF_HEIGHT, math.sqrt(dish_area / (math.pi * _ASPECT)))
    while True:
        semi_axes = _in_whole_cells(np.array([_ASPECT, 1]) * half_height)
        wanted = _spread(points * semi_axes * _START_SHARE, boxes, semi_axes, neighbours)
        centres = _place_on_grid(wanted, boxes, semi_axes)
        if centres is not None and (np.abs(centres - wanted) <= _FARTHEST_MOVE).all():
            break
        half_height *= _GROWTH_FACTOR

    tops = centres[:, 1] - heights / 2
    spots = np.column_stack([centres[:, 0], tops + radii, radii]).round(1)
    return Dish(int(semi_axes[0]), int(semi_axes[1])), [Spot(*spot) for spot in spots.tolist()]


def _radii(count: int) -> Array:
    ranks = np.arange(count)
    taper = 1 - ranks / max(count, 1)  # so that the last is small, however few there are
    shares = np.sqrt(taper / (1 + ranks / _LARGE_RANKS))
    return np.asarray(_SMALLEST_RADIUS + (_LARGEST_RADIUS - _SMALLEST_RADIUS) * shares).round(1)


def _in_whole_cells(lengths: Array) -> Array:
    return np.asarray(np.ceil(lengths / _CELL) * _CELL)


def _spread(centres: Array, boxes: Array, semi_axes: Array, neighbours: Array) -> Array:
    """Overlapping boxes repel each other. Alike ones attract, but less and less, and not at all from halfway."""
    if not neighbours.size:
        return centres
    clearance = (boxes[:, None] + boxes) / 2 + _CELL  # how far apart two centres must be, on either axis
    for attraction in np.linspace(_ATTRACTION, -_ATTRACTION, _FORCE_STEPS).clip(0):
        pulls = attraction * (centres[neighbours] - centres[:, None]) / neighbours.shape[1]
        centres = centres + pulls.sum(axis=1)
        np.subtract.at(centres, neighbours, pulls)

        dx, dy = offsets(centres)
        separation = np.maximum(np.abs(dx) / clearance[..., 0], np.abs(dy) / clearance[..., 1])  # under 1: overlap
        pushes = _REPULSION * (1 - separation).clip(0) / separation.clip(1e-6)
        centres = centres + np.column_stack([(pushes * dx).sum(axis=1), (pushes * dy).sum(axis=1)])

        outer_corners = np.abs(centres) + boxes / 2
        overshoot = np.linalg.norm(outer_corners / semi_axes, axis=1).clip(1)  # over 1: outside the dish
        centres /= overshoot[:, None]
    return centres


def _place_on_grid(wanted: Array, boxes: Array, semi_axes: Array) -> Array | None:
    """From the middle outward, each box takes the nearest free place. None if one finds no room."""
    grid_x, grid_y = (np.arange(-half, half, _CELL) for half in semi_axes)
    outside = np.hypot(grid_x[:, None] / semi_axes[0], grid_y / semi_axes[1]) > 1
    centres = np.zeros_like(wanted)
    placed: list[int] = []
    for box in np.argsort(np.linalg.norm(wanted / semi_axes, axis=1), kind="stable").tolist():
        size = boxes[box]
        columns, rows = np.nonzero(~_blocked(size, outside, centres[placed] + semi_axes, boxes[placed]))
        if not len(rows):
            return None
        xs, ys = grid_x[columns] + size[0] / 2, grid_y[rows] + size[1] / 2
        nearest = np.argmin((xs - wanted[box, 0]) ** 2 + (ys - wanted[box, 1]) ** 2)
        centres[box] = xs[nearest], ys[nearest]
        placed.append(box)
    return centres


def _blocked(size: Array, outside: Array, centres: Array, boxes: Array) -> Array:
    """The cells that cannot be the top left corner of a box of this size. `centres` count from the grid's corner."""
    wide, high = (size // _CELL).astype(int)
    # The dish is convex, so a box is inside when its four corners are.
    blocked = outside[:-wide] | outside[wide:]
    blocked = blocked[:, :-high] | blocked[:, high:]
    starts = (centres - boxes / 2 - size) // _CELL + 1
    ends = (centres + boxes / 2) // _CELL
    for left, top, right, bottom in np.hstack([starts, ends]).clip(0).astype(int).tolist():
        blocked[left:right, top:bottom] = True
    return np.asarray(blocked)
