"""The offset's posterior against numerical integration."""

from itertools import pairwise, product
from math import exp, fsum, log, pi, prod, sqrt

import pytest

from model.inference.offsets import Quadratic, laplace
from model.inference.settings import BLOCK

STEP = 0.1
GRID = [n * STEP for n in range(-25, 26)]
BLOCKS = [Quadratic(0.1, 1.5, 3.0), Quadratic(-0.2, -0.5, 1.0), Quadratic(0.0, 2.0, 4.0)]


def normal(x, variance):
    return exp(-(x**2) / (2 * variance)) / sqrt(2 * pi * variance)


def likelihood(block, u):
    return exp(block.score * (u - block.guess) - block.information * (u - block.guess) ** 2 / 2)


@pytest.mark.parametrize("memory", [None, 12.0])
def test_the_posterior_equals_the_integral(memory):
    spread = 0.4
    if memory is None:
        priors = {(u,) * 3: STEP * normal(u, spread**2) for u in GRID}
    else:
        kept = exp(-BLOCK / memory)
        priors = {
            path: STEP**3
            * normal(path[0], spread**2)
            * prod(normal(b - kept * a, spread**2 * (1 - kept**2)) for a, b in pairwise(path))
            for path in product(GRID, repeat=3)
        }
    weights = {path: p * prod(map(likelihood, BLOCKS, path)) for path, p in priors.items()}
    total = fsum(weights.values())
    means = [fsum(w * path[n] for path, w in weights.items()) / total for n in range(3)]
    squares = [fsum(w * path[n] ** 2 for path, w in weights.items()) / total for n in range(3)]

    found = laplace(BLOCKS, spread, memory)

    assert found.log_evidence == pytest.approx(log(total), abs=1e-8)
    assert found.means == pytest.approx(means, abs=1e-8)
    variances = [square - mean**2 for square, mean in zip(squares, means, strict=True)]
    assert found.variances == pytest.approx(variances, abs=1e-8)
