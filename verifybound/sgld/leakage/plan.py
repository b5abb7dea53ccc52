"""Everything that a study of one data set will do, read and checked before any training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verifybound.core.checker.numbers import NumberLike, read_integer, read_number, read_numbers
from verifybound.inputs.headers import matches
from verifybound.runtime import limits
from verifybound.runtime.errors import InputError, quoted
from verifybound.sgld.leakage.columns import category
from verifybound.sgld.leakage.dataset import MISSING, Dataset
from verifybound.sgld.leakage.recipe import METHODS, OPTIMIZERS, Method, Recipe
from verifybound.sgld.leakage.settings import read_positive, words

Numbers = NumberLike | Sequence[NumberLike]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Transfer:
    """Which rows are in each domain and have the property. A missing value is on no side."""

    domain: str
    source: Mask
    target: Mask
    property: str
    having: Mask
    lacking: Mask


@dataclass(frozen=True, eq=False)
class Plan:
    """`sizes` counts the training, hold-out and test rows."""

    dataset: Dataset
    sizes: tuple[int, int, int]
    recipe: Recipe
    shadow_models: int
    fpr: Fraction
    transfer: Transfer | None
    holdout_seed: int | None = None

    def __post_init__(self) -> None:
        training, holdout, _ = self.sizes
        name, recipe = self.dataset.name, self.recipe
        if recipe.batch_size > min(training, holdout // 2):
            raise InputError(
                f"batch_size {recipe.batch_size} is above the rows that a model of {name} trains "
                f"on: {training} for the target and {holdout // 2} for a shadow"
            )
        limits.require_at_most(recipe.steps(training), limits.TRAINING_STEPS, "the number of steps")
        limits.require_at_most(
            recipe.epochs // recipe.halve_every, limits.TRAINING_HALVINGS, "epochs / halve_every"
        )
        if not isinstance(self.dataset.features, tuple):
            if len(recipe.hidden) != 4:
                raise InputError("for images, hidden gives the widths of ResNet-18's four stages")
            limits.require_at_most(
                max(recipe.hidden), limits.IMAGE_CHANNELS, "the width of a stage"
            )

    @property
    def scored(self) -> int:
        """How many members an attack is scored on, and as many non-members."""
        return min(self.sizes[0], self.sizes[2])


def read_sizes(dataset: Dataset, split: Numbers | None) -> tuple[int, int, int]:
    """The rows, shared out in the proportions of `split`."""
    shares = [Fraction(share) for share in dataset.shares]
    if split is not None:
        given = read_numbers(split, "split", within="(0,inf)")
        shares = [Fraction(share.enclosure().lower) for share in given]
        if len(shares) != 3:
            raise InputError("split is three shares: training, hold-out and test, such as 4,3,3")
    rows = len(dataset.labels)
    training, holdout = (round(rows * share / sum(shares)) for share in shares[:2])
    sizes = (training, holdout, rows - training - holdout)
    if min(sizes) < limits.LEAST_ROWS_IN_PART:
        raise InputError(
            f"{dataset.name} has too few rows: its {rows} split into {sizes}, and each part "
            f"needs {limits.LEAST_ROWS_IN_PART}"
        )
    return sizes


def read_recipe(default: Recipe, sizes: tuple[int, int, int], changes: Mapping[str, Any]) -> Recipe:
    """`changes` has Recipe's field names, and may have others."""
    # A default batch shrinks to fit a small file. One that was asked for never does.
    recipe = replace(default, batch_size=min(default.batch_size, sizes[0], sizes[1] // 2))
    given = {name: _read_setting(name, changes[name]) for name in changes if name in vars(recipe)}
    return replace(recipe, **given)


def _read_setting(name: str, value: Any) -> Any:
    if name == "hidden":
        widths = read_numbers(value, name, within="[1,inf)")
        limits.require_at_most(len(widths), limits.LAYERS, "the number of hidden layers")
        return tuple(read_integer(width, name, least=1, most=limits.UNITS) for width in widths)
    if name == "dropout":
        return float(read_number(value, name, within="(0,1)"))
    if name in ("batch_size", "epochs", "halve_every"):
        return read_integer(value, name, least=1, most=limits.TRAINING_STEPS)
    return float(read_positive(value, name))


def read_methods(
    names: str | Sequence[str], inverse_temperature: Numbers, optimizer: str, dataset_size: int
) -> tuple[Method, ...]:
    """SGLD comes once for each inverse temperature."""
    given = read_numbers(
        inverse_temperature, "inverse_temperature", limits.TRAINING_SETTING, {"n": dataset_size}
    )
    temperatures = [float(value) for value in given]
    if (stepper := str(optimizer).lower()) not in OPTIMIZERS:
        raise InputError(f"optimizer must be {' or '.join(OPTIMIZERS)}, got {quoted(optimizer)}")
    methods: list[Method] = []
    for name in (str(word).lower() for word in words(names)):
        if name not in METHODS:
            hint = ": set optimizer to adam" * (name == "adam")
            raise InputError(f"a method is one of {', '.join(METHODS)}, got {quoted(name)}{hint}")
        if name == "sgld":
            methods += [Method(name, temperature) for temperature in temperatures]
        else:
            methods.append(Method(name, optimizer=stepper))
    if not methods:
        raise InputError(f"methods is empty: choose from {', '.join(METHODS)}")
    return tuple(dict.fromkeys(methods))


def read_transfer(dataset: Dataset, domain: str | None, property: str | None) -> Transfer | None:
    domain, property = domain or dataset.domain, property or dataset.property
    if domain is None and property is None:
        return None
    if domain is None or property is None:
        raise InputError("the property attack needs both domain and property, as COLUMN=VALUE")
    return Transfer(*_sides(dataset, domain, "domain"), *_sides(dataset, property, "property"))


def _sides(dataset: Dataset, text: str, role: str) -> tuple[str, Mask, Mask]:
    """The rows where COLUMN=VALUE, and those with another value."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f"{role} must look like COLUMN=VALUE, got {quoted(text)}")
    if not isinstance(dataset.features, tuple):
        raise InputError(f"images have no {role} column")
    columns = (*dataset.features, *dataset.ignored)
    places = matches(name, [column.name for column in columns])
    if len(places) != 1:
        raise InputError(f"{role} {quoted(name)} must name one column of {dataset.name}")
    column = columns[places[0]]
    if column.categories is None:
        known = ~np.isnan(column.values)
        equal = column.values == float(read_number(value, role))
    else:
        known, wanted = column.values != MISSING, category(value)
        equal = np.isin(column.values, [i for i, c in enumerate(column.categories) if c == wanted])
    if not equal.any():
        raise InputError(f"no row of {dataset.name} has the {role} {quoted(text)}")
    return f"{column.name}={value}", equal, known & ~equal
