"""Rules that settle a task on its box, or divide the box."""

from verifybound.core.checker.rules.task import MOST_BITS, Task, Tasks, require, step_number


def interval(task: Task, form: str) -> Tasks:
    """The form's enclosure over the box has the right sign."""
    require(task.forms[int(form)].truth(task.evaluator()) is True, "the enclosure is not enough")
    return ()


def excluded(task: Task, index: str) -> Tasks:
    """A hypothesis is false or undefined at every point of the box."""
    require(task.hypotheses[int(index)].truth(task.evaluator()) is False, "it may be met here")
    return ()


def split(task: Task, name: str, relation: str, text: str) -> Tasks:
    halves = task.box[name].split(step_number(text), point_goes_left=relation == "<=")
    require(all(halves), "the point does not divide the box")
    return tuple(task.with_side(name, half) for half in halves if half)


def more_bits(task: Task, bits: str) -> Tasks:
    require(task.bits < int(bits) <= MOST_BITS, "the precision is out of range")
    return (Task(task.forms, task.hypotheses, task.box, int(bits)),)
