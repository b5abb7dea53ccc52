"""What the tests of each version's rules share: tasks, and points in their boxes."""

from fractions import Fraction
from itertools import product

from verifybound import load_claim
from verifybound.core.checker.problem import read_problem

RANGES = ["[-2,3]", "[0,2]", "(0,2]", "[-3,0)", "[0.5,4]", "[-4,-1]"]
GRID = [Fraction(n, 4) for n in (-12, -5, -1, 0, 1, 3, 8)]


def first_task(root_tasks, claim, given=(), **ranges):
    return root_tasks(read_problem(load_claim(claim, given), ranges))[0]


def tasks_left(apply_step, task, *steps):
    tasks = [task]
    for step in steps:
        tasks += reversed(apply_step(tasks.pop(), step))
    return tasks


def points_in(task):
    return [
        {"x": x, "y": y}
        for x, y in product(GRID, GRID)
        if x in task.box["x"] and y in task.box["y"]
    ]
