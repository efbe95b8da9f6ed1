"""Runs a NumPy loop beside the same loop with a plugin for its body, compares them, and times both."""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar

import lazyplug
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
T = TypeVar("T")


def numpy_step(errors: Array, noise: Array, h: Array, alpha: float) -> Array:
    x = h * noise
    loss: Array = (errors * x).sum(1)
    errors -= alpha * x * loss[:, None]
    return loss


def timed(times: list[float], function: Callable[..., T], *args: Any) -> T:
    start = time.perf_counter()
    result = function(*args)
    times.append(1000 * (time.perf_counter() - start))
    return result


def run(plugins: str, batch: int, d: int, steps: int, threads: int) -> dict[str, float]:
    """Returns the times in milliseconds, and the largest difference between the two loops."""
    random = np.random.default_rng(0)
    h = 1 / np.sqrt(np.arange(1, d + 1))
    alpha = 0.5 / (h * h).sum()
    expected = random.standard_normal((batch, d))
    errors = expected.copy()
    times: dict[str, list[float]] = {"resolve": [], "random": [], "numpy": [], "plugin": []}

    # Resolved once, from the manifest alone. The first call loads the library.
    step = timed(
        times["resolve"], lambda: lazyplug.Registry([plugins], threads=threads).module("trajectory").step
    )
    differences = []
    for _ in range(steps):
        noise = timed(times["random"], random.standard_normal, (batch, d))
        loss = timed(times["plugin"], step, errors, noise, h, alpha)
        expected_loss = timed(times["numpy"], numpy_step, expected, noise, h, alpha)
        differences.append(np.abs(loss - expected_loss).max())
    differences.append(np.abs(errors - expected).max())

    return {
        "resolve": times["resolve"][0],
        "plugin_first": times["plugin"][0],
        "plugin_step": statistics.median(times["plugin"][1:]),
        "numpy_first": times["numpy"][0],
        "numpy_step": statistics.median(times["numpy"][1:]),
        "random_step": statistics.median(times["random"]),
        "difference": float(np.max(differences)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugins", help="the folder that holds trajectory.toml and its libraries")
    parser.add_argument("--batch", type=int, default=1000, help="B, the number of trajectories")
    parser.add_argument("--dimension", type=int, default=1000, help="d")
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--threads", type=int, default=1, help="for the plugin; NumPy uses one")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    args = parser.parse_args()
    if min(args.batch, args.dimension, args.threads) < 1 or args.steps < 2:
        parser.error("sizes and --threads must be at least 1, and --steps at least 2")
    try:
        report = run(args.plugins, args.batch, args.dimension, args.steps, args.threads)
    except lazyplug.PluginError as error:
        sys.exit(f"{error}\nBuild the plugin first, as README.md describes.")

    if args.json:
        print(json.dumps(report))
    else:
        print(f"{args.steps} steps, B = {args.batch}, d = {args.dimension}\n")
        print("         first call    per step")
        for name, key in (("NumPy", "numpy"), ("plugin", "plugin")):
            print(f"{name:6} {report[key + '_first']:9.2f} ms {report[key + '_step']:8.2f} ms")
        print(f"\nNot counted above: random numbers, {report['random_step']:.2f} ms per step;")
        print(f"opening the registry and resolving the function, {report['resolve']:.2f} ms once.")
        print(f"Largest difference from NumPy: {report['difference']:.1e}")
    if not report["difference"] < 1e-9:
        sys.exit("The plugin disagrees with NumPy.")


if __name__ == "__main__":
    main()
