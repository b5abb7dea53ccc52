"""Property tests without Hypothesis, for those in which its engine would take much of the time."""

import random


def for_random(count, *draws):
    """Each draw is a function of a `random.Random`, or a list to choose from."""

    def decorate(test):
        def run():
            chance = random.Random(0)
            for _ in range(count):
                test(*(draw(chance) if callable(draw) else chance.choice(draw) for draw in draws))

        return run

    return decorate
