"""A schedule in a CSV, TSV or xlsx file: one row a stage."""

from collections.abc import Sequence
from typing import cast

from verifybound.accounting.event_data import plain_name
from verifybound.accounting.stages import STAGE_KEYS, read_stage
from verifybound.core.checker.numbers import NumberLike, read_number
from verifybound.core.privacy.events import MECHANISMS, Stage
from verifybound.inputs.rows import Rows, read_rows
from verifybound.runtime.errors import InputError
from verifybound.runtime.paths import PathLike

_UNREAD = {
    "accumulation accumulation_steps gradient_accumulation_steps grad_accum": "multiply it into "
    "sample_rate",
    "repeat repeats count": "multiply it into steps",
    "sensitivity": "divide noise_multiplier by it",
    "sampling poisson_sampling shuffle neighbours neighbors group_size": "a schedule's stages are "
    "Poisson samples, for one added or removed record",
}


def stages_from_file(
    path: PathLike,
    *,
    sample_rate: NumberLike | None = None,
    noise_multiplier: NumberLike | None = None,
    mechanism: str | None = None,
) -> tuple[Stage, ...]:
    """Reads a schedule, which has a `steps` column. Each other quantity is a column or an argument.

    >>> stages = verifybound.stages_from_file("examples/noise-schedule.csv", sample_rate=0.01)
    >>> print(stages[0])
    gaussian noise ..., sample rate 0.01, steps ...
    """
    rows = read_rows(path, STAGE_KEYS)
    rows.refuse_summary()
    for names, remedy in _UNREAD.items():
        rows.refuse_columns(names, remedy)
    offered = {
        "sample_rate": sample_rate,
        "noise_multiplier": noise_multiplier,
        "mechanism": mechanism,
    }
    given = {key: value for key, value in offered.items() if value is not None}
    columns: dict[str, tuple[str, ...]] = {}
    for key in STAGE_KEYS:
        column = rows.find(key) if key in given or key == "mechanism" else rows.index(key)
        if column is None:
            continue
        if key in given:
            raise InputError(f"{key} is given twice: {path} has a column for it")
        columns[key] = rows.texts(column) if key == "mechanism" else rows.numbers(column)
    stages = []
    for record, cells in enumerate(zip(*columns.values(), strict=True)):
        try:
            stages.append(cast("Stage", read_stage(dict(zip(columns, cells, strict=True)), given)))
        except InputError as error:
            raise type(error)(f"{rows.place(record)}: {error}") from error
    if "mechanism" not in columns | given:
        _refuse_unread_mechanism(rows, stages)
    _refuse_disagreement(rows, stages)
    return tuple(stages)


def _refuse_disagreement(rows: Rows, stages: Sequence[Stage]) -> None:
    """Columns that say the rate, steps or noise another way must say the same, up to rounding."""
    names = ("dataset_size", "batch_size", "epochs", "noise_variance")
    columns = {name: rows.numbers(at) for name in names if (at := rows.find(name)) is not None}
    for record, stage in enumerate(stages):
        said = {name: float(read_number(cells[record], name)) for name, cells in columns.items()}
        rate, size = float(stage.sample_rate), said.get("dataset_size")
        implied = {
            "batch_size": (rate * size, 1) if size else None,
            "epochs": (rate * stage.steps, rate),
            "noise_variance": (float(stage.noise_multiplier) ** 2, 0),
        }
        for name, value in said.items():
            if (near := implied.get(name)) and abs(value - near[0]) > near[1] + value / 20:
                raise InputError(f"{rows.place(record)}: {name} disagrees with the other columns")


def _refuse_unread_mechanism(rows: Rows, stages: Sequence[Stage]) -> None:
    """No cell may name another mechanism than the one that its row is accounted as."""
    for record, (cells, stage) in enumerate(zip(rows.records, stages, strict=True)):
        for column, cell in enumerate(cells):
            if (named := plain_name(cell)) in MECHANISMS and named != stage.mechanism:
                raise InputError(f"{rows.place(record, column)}: name this column mechanism")
