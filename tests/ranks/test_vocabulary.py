import functools
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from verifybound.ranks.index import build_index
from verifybound.ranks.vocabulary import Vocabulary
from verifybound.runtime.compiled import kernel_level
from verifybound.runtime.compiled._ranks import Stop
from verifybound.runtime.errors import InputError

RNG = np.random.default_rng(0)
MATRIX = RNG.standard_normal((700, 24)).astype(np.float32)
TARGETS = RNG.integers(700, size=1100)
QUERIES = MATRIX[TARGETS] + RNG.laplace(size=(1100, 24))


@functools.cache
def true_ranks():
    distances = np.array([np.abs(MATRIX - query).sum(axis=1) for query in QUERIES])
    return (distances[np.arange(1100), TARGETS][:, None] > distances).sum(axis=1).tolist()


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_any_number_of_threads_gives_the_same_ranks(threads):
    steps = []
    found = Vocabulary(MATRIX, threads=threads).ranks(
        QUERIES, TARGETS, progress=lambda *step: steps.append(step)
    )
    assert found.tolist() == true_ranks()
    assert len(steps) > 1
    assert steps[-1] == (1100, 1100)


def test_several_threads_share_a_vocabulary():
    vocabulary = Vocabulary(MATRIX)

    def ask(_):
        return vocabulary.ranks(QUERIES, TARGETS).tolist(), vocabulary.diameter()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(8))) == [(true_ranks(), Vocabulary(MATRIX).diameter())] * 8


def test_later_changes_to_the_matrix_change_nothing():
    matrix = MATRIX.copy()
    vocabulary = Vocabulary(matrix)
    matrix[:] = 0
    assert vocabulary.ranks(QUERIES, TARGETS).tolist() == true_ranks()
    with pytest.raises(ValueError, match="read-only"):
        vocabulary.matrix[0] = 0


def test_a_vocabulary_can_be_pickled():
    copy = pickle.loads(pickle.dumps(Vocabulary(MATRIX)))
    assert copy.ranks(QUERIES, TARGETS).tolist() == true_ranks()


@pytest.mark.parametrize("copy", [True, False])
@pytest.mark.parametrize(
    "matrix",
    [np.asfortranarray(MATRIX), MATRIX.astype(">f4"), MATRIX.repeat(2, 1)[:, ::2], MATRIX.tolist()],
    ids=["fortran", "big-endian", "strided", "lists"],
)
def test_any_layout(matrix, copy):
    found = Vocabulary(matrix, copy=copy).ranks(np.asfortranarray(QUERIES), TARGETS.tolist())
    assert found.tolist() == true_ranks()


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float16, "bfloat16", np.longdouble])
def test_any_real_type_and_the_tie_rule(dtype):
    if dtype == "bfloat16":
        from ml_dtypes import bfloat16 as dtype
    vocabulary = Vocabulary(np.array([[1, 1], [0, 1], [1, 0], [0, 1]]).astype(dtype))
    queries = np.zeros((4, 2), dtype)
    assert vocabulary.ranks(queries, [0, 1, 2, 3]).tolist() == [3, 0, 0, 0]
    assert vocabulary.nearest(queries).tolist() == [1] * 4
    assert vocabulary.diameter().upper == 2


def test_no_queries_give_no_ranks():
    assert Vocabulary(MATRIX).ranks(np.zeros((0, 24)), []).tolist() == []


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([[1, 2], [3, np.nan]], "NaN at row 1, column 1"),
        ([[np.inf]], "an infinity"),
        ([[1, 2], [3]], "equal length"),
        ([1, 2], "one vector a row"),
        (np.zeros((0, 3)), "no rows"),
        (np.zeros((3, 0)), "no columns"),
        ([["a"]], "real numbers"),
        ([[1j]], "real numbers"),
        ([[2**53 + 1]], "cannot hold exactly"),
        (np.ma.masked_equal([[1, 2]], 2), "masked"),
        (np.zeros((1, 2**20 + 1), bool), "limit"),
    ],
)
def test_bad_matrices_are_refused(matrix, cause):
    with pytest.raises(InputError, match=cause):
        Vocabulary(matrix)


@pytest.mark.parametrize(
    ("queries", "targets", "cause"),
    [
        ([[0, 0, 0]], [0], "3 columns"),
        ([[0, np.nan]], [0], "NaN"),
        ([[0, 0]], [2], "token 2 is outside"),
        ([[0, 0]], [-1], "token -1 is outside"),
        ([[0, 0]], [0.5], "whole numbers"),
        ([[0, 0]], [0, 1], "1 queries but 2 targets"),
    ],
)
def test_bad_queries_are_refused(queries, targets, cause):
    with pytest.raises(InputError, match=cause):
        Vocabulary(np.eye(2)).ranks(queries, targets)


def test_an_unknown_metric_is_refused():
    with pytest.raises(InputError, match="l1 or l2"):
        Vocabulary(MATRIX, "hamming")


def test_an_interruption_leaves_no_thread_running():
    def interrupt(done, total):
        raise KeyboardInterrupt

    vocabulary = Vocabulary(MATRIX)
    with pytest.raises(KeyboardInterrupt):
        vocabulary.ranks(QUERIES, TARGETS, progress=interrupt)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("verifybound")]
    assert vocabulary.ranks(QUERIES, TARGETS).tolist() == true_ranks()


def test_a_stopped_scan_looks_at_no_row():
    stop = Stop()
    stop.set()
    index = build_index(MATRIX, "l1", 1)
    assert not index.ranks(QUERIES, np.arange(700), TARGETS, stop, kernel_level()).any()
