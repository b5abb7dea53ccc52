"""Arb and mpmath each keep one precision for the process; threads must not see each other's."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

import pytest

import verifybound


def checked(digits):
    result = verifybound.check("exp(x) <= 1 + x + x^2", {"x": "1/3"}, digits=digits)
    return result.verdict, result.lhs, result.rhs


def cross_checked(digits):
    result = verifybound.check("sgld.lemma1", {"lam": 3, "tau": 0.01, "s2": 4}, digits=digits)
    return result.verdict, result.lhs, result.cross_checks


def enclosed(digits):
    return verifybound.rdp(sample_rate=0.01, noise_multiplier=2, orders=[2.5, 8], digits=digits)


def referenced(digits):
    found = verifybound.reference_rdp(
        sample_rate=0.01, noise_multiplier=2, orders=[8, 64], digits=digits
    )
    return [reference.value for reference in found]


def accounted(digits):
    found = verifybound.epsilon(
        sample_rate=1, noise_multiplier=2, steps=10, delta=1e-5, digits=digits
    )
    return found.lower, found.upper


def accounted_with_sampling():
    found = verifybound.epsilon(sample_rate=0.1, noise_multiplier=2, steps=3, delta=1e-3, digits=2)
    return found.lower, found.upper


def proved(bound):
    result = verifybound.prove(f"x*(1 - x) <= {bound}", {"x": "[0,1]"})
    return result.verdict, result.certificate, verifybound.recheck(result.certificate).steps


def described(claim):
    return verifybound.describe(claim)


JOBS = [
    *(partial(job, digits) for job in (checked, referenced) for digits in (3, 40, 300)),
    *(partial(job, digits) for job in (enclosed, cross_checked) for digits in (3, 40)),
    *(partial(accounted, digits) for digits in (3, 10)),
    accounted_with_sampling,
    *(partial(proved, bound) for bound in ("0.26", "0.24")),
    *(partial(described, claim) for claim in ("x^2 <= 2*x", "log(y) <= y/3")),
]


@pytest.fixture
def eager_switching():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


def test_calls_from_several_threads_give_the_serial_answers(eager_switching):
    start = Barrier(len(JOBS))

    def together(job):
        start.wait()
        return job()

    # The threads go first, so that they meet empty caches.
    with ThreadPoolExecutor(len(JOBS)) as pool:
        threaded = list(pool.map(together, JOBS))
    assert threaded == [job() for job in JOBS]
