"""Points on a plane, such that near means alike."""

import numpy as np

from enzyme.arrays import Array

_ROUNDS = 150
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def flatten(likeness: Array) -> Array:
    """Points in the unit disc for a matrix of cosines: classical scaling, then stress majorisation."""
    count = len(likeness)
    if count < 2:
        return np.zeros((count, 2))
    wanted = _wanted_distances(likeness)
    # Entities with the same notes would start on one point, and nothing would tell them which way to part.
    turns = np.arange(count) * _GOLDEN_ANGLE
    points = _classical_scaling(wanted) + 0.01 * np.column_stack([np.cos(turns), np.sin(turns)])
    # A plane cannot keep every distance, so the short ones count most.
    weights = (1 - np.eye(count)) / wanted.clip(1e-3) ** 2
    solver = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1)
    for _ in range(_ROUNDS):
        across, down = (axis[:, None] - axis for axis in points.T)
        pulls = weights * wanted / np.sqrt(across**2 + down**2 + 1e-12)
        points = solver @ (pulls.sum(axis=1)[:, None] * points - pulls @ points)
    reach = np.linalg.norm(points, axis=1)
    # One outlier should not push all the others into the middle.
    return np.asarray(points / np.maximum(reach, np.quantile(reach, 0.9))[:, None])


def _wanted_distances(likeness: Array) -> Array:
    """Cosines alone crowd together. On an evenly filled plane, the kth nearest is about the root of k away."""
    apart = (1 - likeness).clip(0).round(6)
    ranks = np.array([np.sort(row).searchsorted(row) for row in apart])
    by_rank = np.sqrt((ranks + ranks.T + 1) / (2 * len(apart)))
    return np.asarray((0.7 * by_rank + 0.3 * apart / max(apart.max(), 1e-9)) * (1 - np.eye(len(apart))))


def _classical_scaling(distances: Array) -> Array:
    centring = np.eye(len(distances)) - 1 / len(distances)
    strengths, axes = np.linalg.eigh(-0.5 * centring @ distances**2 @ centring)
    points = axes[:, [-1, -2]] * np.sqrt(strengths[[-1, -2]].clip(0))
    # An eigenvector's sign is arbitrary: keep the leading entity to the top left.
    return np.asarray(points * np.where(points[0] > 0, -1, 1))
