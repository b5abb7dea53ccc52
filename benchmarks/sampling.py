"""The Monte Carlo kernel against NumPy, on 2 threads: `python benchmarks/sampling.py`.

`--avx2` holds both the kernel and NumPy to AVX2, as on a processor without AVX-512.
"""

import os
import sys

if "--avx2" in sys.argv:
    os.environ["VERIFYBOUND_KERNEL"] = "avx2"
    os.environ["NPY_DISABLE_CPU_FEATURES"] = (
        "X86_V4 AVX512_ICL AVX512_SPR AVX512F AVX512CD AVX512_SKX AVX512_CLX AVX512_CNL"
    )

import math
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import partial

import numpy as np
from timing import best_times, meets

from verifybound.audits.rdp import estimate_rdp
from verifybound.audits.sampling.gaussian import plan_gaussian
from verifybound.runtime.compiled import kernel_path

THREADS = 2
RATE, SIGMA = Fraction(1, 100), Fraction(11, 10)
ONE_ORDER = (Fraction(5, 2),)
MANY_ORDERS = tuple(Fraction(11, 10) + Fraction(k, 4) for k in range(32))
# NumPy gets whichever suits it best.
CHUNKS = (2**13, 2**15, 2**17)


def losses_in_place(points):
    points *= 1 / float(SIGMA)
    points -= 1 / (2 * float(SIGMA) ** 2)
    np.expm1(points, out=points)
    points *= float(RATE)
    return np.log1p(points, out=points)


def plain(orders, chunk, samples, seed):
    """The mean of the likelihood ratio's powers: no weights, no variance, no interval."""
    generator = np.random.Generator(np.random.SFC64(seed))
    points, powers, sums = np.empty(chunk), np.empty(chunk), np.zeros(len(orders))
    for _ in range(samples // chunk):
        losses = losses_in_place(generator.standard_normal(out=points))
        for index, order in enumerate(orders):
            np.multiply(losses, float(order), out=powers)
            sums[index] += np.exp(powers, out=powers).sum()
    return sums


def same_estimator(orders, chunk, samples, seed):
    """The kernel's proposal and terms. It spares itself the kernel's care for extreme values."""
    proposal = plan_gaussian(RATE, SIGMA, orders).proposal
    lefts, widths, log_weights = proposal.cells[proposal.slots, :3].T.copy()
    generator = np.random.Generator(np.random.SFC64(seed))
    points, weights, excess, values, spare = np.empty((5, chunk))
    slots, sums = np.empty(chunk, np.intp), np.zeros((len(orders), 2))
    for _ in range(samples // chunk):
        generator.random(out=points)
        points *= len(lefts)
        slots[:] = points
        points -= slots
        points *= widths.take(slots, out=spare, mode="clip")
        points += lefts.take(slots, out=spare, mode="clip")
        np.square(points, out=weights)
        weights *= -0.5
        weights += log_weights.take(slots, out=spare, mode="clip")
        np.exp(weights, out=weights)
        losses = losses_in_place(points)
        np.expm1(losses, out=excess)
        for index, order in enumerate(map(float, orders)):
            np.expm1(np.multiply(losses, order, out=values), out=values)
            values -= np.multiply(excess, order, out=spare)
            values *= weights
            sums[index] += values.sum(), np.einsum("i,i", values, values)
    return sums


def on_threads(method, orders, chunk, samples):
    with ThreadPoolExecutor(THREADS) as pool:
        return sum(pool.map(partial(method, orders, chunk, samples // THREADS), range(THREADS)))


def kernel(orders, samples, threads=THREADS):
    return estimate_rdp(
        sample_rate=RATE, noise_multiplier=SIGMA, orders=orders, samples=samples, threads=threads
    )


def compare(orders, samples):
    sums = on_threads(same_estimator, orders, CHUNKS[0], samples)
    for order, total, estimate in zip(orders, sums[:, 0], kernel(orders, samples), strict=True):
        assert math.isclose(math.log1p(total / samples) / (order - 1), estimate.value, rel_tol=0.02)
    assert kernel(orders, samples) == kernel(orders, samples, threads=1)
    contenders = {
        "kernel": partial(kernel, orders, samples),
        "kernel, 1 thread": partial(kernel, orders, samples, threads=1),
    }
    for method in (plain, same_estimator):
        for chunk in CHUNKS:
            contenders[f"{method.__name__} {chunk}"] = partial(
                on_threads, method, orders, chunk, samples
            )
    times = best_times(contenders)
    for name in ("plain", "same_estimator"):
        times[name] = min(times.pop(f"{name} {chunk}") for chunk in CHUNKS)
    rates = ", ".join(f"{name} {samples / time / 1e6:.0f}" for name, time in times.items())
    print(f"\n{len(orders)} order(s), million samples a second: {rates}")
    return [
        meets("against the same estimator", times["same_estimator"] / times["kernel"], 4),
        meets("against plain NumPy", times["plain"] / times["kernel"], 2),
        meets("2 threads against 1, same bits", times["kernel, 1 thread"] / times["kernel"], 1.7),
    ]


def peak_bytes(samples):
    """The kernel allocates nothing itself, so Python's count is the whole of it."""
    tracemalloc.start()
    kernel(ONE_ORDER, samples)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    print(f"kernel path: {kernel_path()}; NumPy {np.__version__}")
    results = [*compare(ONE_ORDER, 2**25), *compare(MANY_ORDERS, 2**23)]
    few, many = peak_bytes(10**8), peak_bytes(10**9)
    print(f"\npeak memory: {few / 1e3:.0f} kB at 1e8 samples, {many / 1e3:.0f} kB at 1e9")
    results.append(meets("memory at 1e8 over memory at 1e9", few / many, 0.8))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
