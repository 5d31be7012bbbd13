"""A matrix of cosine similarities goes in; points on a plane come out, such that near means alike.

Classical multidimensional scaling (MDS) gives a start, which SMACOF stress majorisation then improves.
"""

import numpy as np

from enzyme.arrays import Array

_SMACOF_ITERATIONS = 150
_RANK_SHARE = 0.7  # of a target distance; the rest is the cosine distance itself
_JITTER = 0.01  # in target distances, which run from 0 to 1
_INSIDE_QUANTILE = 0.9  # points beyond it go on the rim, so that one outlier does not push the rest into the middle
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_EPSILON = 1e-9


def project(similarity: Array) -> Array:
    """A point in the unit disc for each row."""
    count = len(similarity)
    if count < 2:
        return np.zeros((count, 2))
    distances = _target_distances(similarity)
    # Entities with the same notes would start on one point, and nothing would tell them which way to part.
    angles = np.arange(count) * _GOLDEN_ANGLE
    jitter = _JITTER * np.column_stack([np.cos(angles), np.sin(angles)])
    points = _smacof(_classical_mds(distances) + jitter, distances)
    radii = np.linalg.norm(points, axis=1)
    rim = np.quantile(radii, _INSIDE_QUANTILE)
    return np.asarray(points / np.maximum(radii, rim)[:, None])


def offsets(points: Array) -> tuple[Array, Array]:
    """For each pair of points, how far the first lies to the right of the second, and how far below."""
    x, y = points.T
    return x[:, None] - x, y[:, None] - y


def _target_distances(similarity: Array) -> Array:
    """Cosines alone crowd together. On an evenly filled plane, the kth nearest is about the root of k away."""
    cosine_distances = (1 - similarity).clip(0).round(6)  # rounded, so that equal entities tie in rank
    ranks = np.array([np.sort(row).searchsorted(row) for row in cosine_distances])
    by_rank = np.sqrt((ranks + ranks.T + 1) / (2 * len(ranks)))
    by_cosine = cosine_distances / max(cosine_distances.max(), _EPSILON)
    distances: Array = _RANK_SHARE * by_rank + (1 - _RANK_SHARE) * by_cosine
    np.fill_diagonal(distances, 0)
    return distances


def _classical_mds(distances: Array) -> Array:
    centring = np.eye(len(distances)) - 1 / len(distances)
    gram = -0.5 * centring @ distances**2 @ centring
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    largest_two = [-1, -2]
    points = eigenvectors[:, largest_two] * np.sqrt(eigenvalues[largest_two].clip(0))
    # An eigenvector's sign is arbitrary: keep the leading entity to the top left.
    return np.asarray(points * np.where(points[0] > 0, -1, 1))


def _smacof(points: Array, distances: Array) -> Array:
    """Repeated Guttman transforms. A plane cannot keep every distance, so inverse-square weights favour short ones."""
    weights = 1 / (distances**2 + _EPSILON)
    np.fill_diagonal(weights, 0)
    inverse = np.linalg.inv(_laplacian(weights) + 1)  # adding one makes it invertible, and centres the result
    for _ in range(_SMACOF_ITERATIONS):
        dx, dy = offsets(points)
        actual = np.sqrt(dx**2 + dy**2) + _EPSILON
        points = inverse @ (_laplacian(weights * distances / actual) @ points)
    return points


def _laplacian(weights: Array) -> Array:
    return np.asarray(np.diag(weights.sum(axis=1)) - weights)
