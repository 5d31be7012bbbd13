"""Fitting colonies and their labels into an oval dish, near where their meaning puts them and never overlapping."""

import math
from dataclasses import dataclass

import numpy as np

from enzyme.arrays import Array
from enzyme.map.labels import LINE_HEIGHT, Label
from enzyme.map.projection import flatten

_LARGEST_RADIUS, _SMALLEST_RADIUS = 34, 6
_MARGIN = np.array([8, 7])  # around a colony and its label
_ASPECT = 1.5
_LEAST_HALF_HEIGHT = 230
_FILL = 0.63  # the share of the dish that colonies and labels take
_CELL = 4
_NUDGES = 250
_FARTHEST_MOVE = 60  # a box sent further than this for want of room would land among strangers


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


def lay_out(likeness: Array, labels: list[Label]) -> tuple[Dish, list[Spot]]:
    """The entities come heaviest first, and that order sets their sizes."""
    ranks = np.arange(len(labels))
    shares = 1 / np.sqrt(1 + ranks / 4) * (1 - ranks / max(len(labels), 1)) ** 0.5
    radii = (_SMALLEST_RADIUS + (_LARGEST_RADIUS - _SMALLEST_RADIUS) * shares).round(1)
    widths = np.maximum(2 * radii, [label.width for label in labels])
    heights = 2 * radii + [LINE_HEIGHT * len(label.lines) for label in labels]
    boxes = np.ceil((np.column_stack([widths, heights]) + _MARGIN) / _CELL) * _CELL
    half_height = max(_LEAST_HALF_HEIGHT, math.sqrt(boxes.prod(axis=1).sum() / (_FILL * math.pi * _ASPECT)))
    points, kin = flatten(likeness), np.argsort(-likeness, axis=1, kind="stable")[:, 1:5]
    while True:
        halves = np.ceil(np.array([_ASPECT, 1]) * half_height / _CELL) * _CELL
        wanted = _nudge_apart(points * halves * 0.8, boxes, halves, kin)
        centres = _settle(wanted, boxes, halves)
        if centres is not None and (np.abs(centres - wanted) <= _FARTHEST_MOVE).all():
            break
        half_height *= 1.05
    tops = centres[:, 1] - heights / 2
    spots = np.column_stack([centres[:, 0], tops + radii, radii]).round(1)
    return Dish(int(halves[0]), int(halves[1])), [Spot(*spot) for spot in spots.tolist()]


def _nudge_apart(centres: Array, boxes: Array, halves: Array, kin: Array) -> Array:
    """Overlapping boxes push each other away. At first, each is also drawn to its `kin`, so that they stay close."""
    room = (boxes[:, None] + boxes) / 2 + _CELL
    for attraction in np.linspace(0.1, -0.1, _NUDGES).clip(0) if kin.size else ():
        pulls = attraction * (centres[kin] - centres[:, None]) / kin.shape[1]
        centres = centres + pulls.sum(axis=1)
        np.subtract.at(centres, kin, pulls)
        across, down = (axis[:, None] - axis for axis in centres.T)
        apart = np.maximum(np.abs(across) / room[..., 0], np.abs(down) / room[..., 1])
        push = 0.4 * (1 - apart).clip(0) / apart.clip(1e-6)
        centres = centres + np.column_stack([(push * across).sum(axis=1), (push * down).sum(axis=1)])
        corners = np.linalg.norm((np.abs(centres) + boxes / 2) / halves, axis=1)
        centres /= corners.clip(1)[:, None]
    return centres


def _settle(wanted: Array, boxes: Array, halves: Array) -> Array | None:
    """From the middle outward, each box takes the nearest free place on a grid. None if one finds no room."""
    across, down = (np.arange(-half, half, _CELL) for half in halves)
    outside = np.hypot(across[:, None] / halves[0], down / halves[1]) > 1
    centres = np.zeros_like(wanted)
    placed: list[int] = []
    for box in np.argsort(np.linalg.norm(wanted / halves, axis=1), kind="stable").tolist():
        size = boxes[box]
        wide, high = (size // _CELL).astype(int)
        # By its top left corner. The dish is convex, so a box is inside when its corners are.
        blocked = outside[:-wide] | outside[wide:]
        blocked = blocked[:, :-high] | blocked[:, high:]
        reach = (boxes[placed] + size) / 2
        spans = np.hstack([centres[placed] - reach + _CELL, centres[placed] + reach]) + np.tile(halves - size / 2, 2)
        for left, top, right, bottom in (spans // _CELL).clip(0).astype(int).tolist():
            blocked[left:right, top:bottom] = True
        xs, ys = across[:-wide] + size[0] / 2, down[:-high] + size[1] / 2
        columns, rows = np.nonzero(~blocked)
        if not len(rows):
            return None
        best = np.argmin((xs[columns] - wanted[box, 0]) ** 2 + (ys[rows] - wanted[box, 1]) ** 2)
        centres[box] = xs[columns[best]], ys[rows[best]]
        placed.append(box)
    return centres
