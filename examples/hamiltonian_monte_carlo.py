"""Samples a curved distribution by Hamiltonian Monte Carlo.

The whole chain is one compiled loop. Within it, a leapfrog loop follows the gradient of the log
density for a random number of steps.

    python examples/hamiltonian_monte_carlo.py [cpu|vulkan]
"""

import sys
from typing import Any

import numpy as np

import graft


def log_density(points: Any) -> Any:
    """Of each point (a, b), where a is standard normal, and b is normal around a^2 / 2."""
    a, b = points[:, 0], points[:, 1]
    return -(a**2 + (b - a**2 / 2) ** 2) / 2


# The chains are independent, so the gradient of their sum is that of each.
force = graft.grad(lambda points: log_density(points).sum())


def leapfrog(points: Any, momenta: Any, size: Any, count: Any) -> Any:
    def step(i: Any, points: Any, momenta: Any, pull: Any) -> Any:
        momenta = momenta + size / 2 * pull
        points = points + size * momenta
        pull = force(points)
        return i + 1, points, momenta + size / 2 * pull, pull

    return graft.while_loop(lambda i, *_: i < count, step, (0, points, momenta, force(points)))[1:3]


def energy(points: Any, momenta: Any) -> Any:
    return (momenta**2).sum(1) / 2 - log_density(points)


def sample(start: Any, draws: Any, step_size: Any) -> Any:
    """Returns `[draws, chains, 2]` samples, from one chain for each row of `start`."""

    def transition(points: Any, _: Any) -> Any:
        momenta = graft.random.normal(size=graft.shape(points))
        proposal = leapfrog(points, momenta, step_size, graft.random.integers(5, 15))
        gain = energy(points, momenta) - energy(*proposal)
        accepts = graft.log(graft.random.uniform(size=graft.shape(gain))) < gain
        return graft.where(accepts[:, None], proposal[0], points)

    return graft.scan(transition, graft.arange(draws), start)


def main() -> None:
    sampler = graft.function(sample, target=sys.argv[1] if len(sys.argv) > 1 else "cpu")
    sampler.seed(0)
    samples = sampler(np.zeros((500, 2), np.float32), 40, 0.2)[10:].reshape(-1, 2)
    print("mean     {:.2f} {:.2f}  (exactly 0 and 0.5)".format(*samples.mean(0)))
    print("variance {:.2f} {:.2f}  (exactly 1 and 1.5)".format(*samples.var(0)))


if __name__ == "__main__":
    main()
