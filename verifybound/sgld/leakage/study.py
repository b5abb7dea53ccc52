"""`leakage`: measure what the SGLD paper's theorems bound."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice

from verifybound.core.checker.numbers import NumberLike, read_integer
from verifybound.inputs.options import read_seed
from verifybound.runtime import limits
from verifybound.runtime.errors import InputError
from verifybound.runtime.executor import Executor
from verifybound.runtime.extras import require_extra
from verifybound.runtime.paths import PathLike
from verifybound.runtime.progress import Progress, no_progress
from verifybound.sgld.leakage import plan as planning
from verifybound.sgld.leakage.ceilings import Ceilings, leakage_ceilings
from verifybound.sgld.leakage.metrics import Outcome
from verifybound.sgld.leakage.plan import Numbers, Plan
from verifybound.sgld.leakage.presets import with_preset
from verifybound.sgld.leakage.recipe import METHODS, Method
from verifybound.sgld.leakage.results import LeakageResult, MethodResult, Study
from verifybound.sgld.leakage.settings import read_fpr, read_level, words
from verifybound.sgld.leakage.sources import read_datasets
from verifybound.sgld.leakage.summary import summarise
from verifybound.sgld.leakage.tabular import TableOptions


def leakage(
    data: PathLike | Sequence[PathLike],
    *,
    preset: str | None = None,
    label: str | None = None,
    categorical: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    sheet: str | None = None,
    decimal: str | None = None,
    domain: str | None = None,
    property: str | None = None,
    methods: str | Sequence[str] = METHODS,
    optimizer: str | None = None,
    split: Numbers | None = None,
    holdout_seed: NumberLike | None = None,
    hidden: Numbers | None = None,
    batch_size: NumberLike | None = None,
    epochs: NumberLike | None = None,
    step_size: NumberLike | None = None,
    halve_every: NumberLike | None = None,
    dropout: NumberLike | None = None,
    gradient_bound: NumberLike | None = None,
    prior_variance: NumberLike | None = None,
    sgld_step_size: NumberLike | None = None,
    inverse_temperature: Numbers | None = None,
    shadow_models: NumberLike = 2,
    seeds: NumberLike = 5,
    seed: NumberLike = 0,
    fpr: NumberLike = "0.01",
    confidence: NumberLike = "0.95",
    executor: Executor | None = None,
    progress: Progress = no_progress,
) -> LeakageResult:
    """Train with SGD, Dropout and SGLD, attack the models, and certify ceilings for SGLD.

    `data` names UCI's German Credit or Adult files or their folder, a table with a `label`
    column, or an image folder in the IDC layout. A setting left as None takes the `preset`'s
    value, or else the paper's for that data set. `optimizer` is sgd or adam, for the methods
    other than SGLD. `inverse_temperature` may be several values, and may use n, the number of
    training rows. With `domain` and `property`, each COLUMN=VALUE, the property attack on transfer
    learning runs too; Adult has them by default. `seeds` runs count up from `seed`, and with
    `holdout_seed` they share one hold-out.

    >>> result = verifybound.leakage(
    ...     "examples/loans.csv", label="repaid", methods="sgld", epochs=2, seeds=1, shadow_models=1
    ... )
    >>> (sgld,) = result.studies[0].membership
    >>> result.contradicted, sgld.ceilings.accuracy.upper < 0.51
    (False, True)
    """
    first, count = read_seed(seed), read_integer(seeds, "seeds", least=1, most=limits.SEEDS)
    every_seed = tuple(range(first, first + count))
    shadows = read_integer(shadow_models, "shadow_models", least=1, most=limits.SHADOW_MODELS)
    rate, level = read_fpr(fpr), read_level(confidence)
    given = {
        "hidden": hidden,
        "batch_size": batch_size,
        "epochs": epochs,
        "step_size": step_size,
        "halve_every": halve_every,
        "dropout": dropout,
        "gradient_bound": gradient_bound,
        "prior_variance": prior_variance,
        "sgld_step_size": sgld_step_size,
        "inverse_temperature": inverse_temperature,
        "optimizer": optimizer,
        "holdout_seed": holdout_seed,
    }
    changes = with_preset(preset, given)
    holdout = read_seed(changes["holdout_seed"]) if "holdout_seed" in changes else None
    temperatures, stepper = changes.get("inverse_temperature", 1), changes.get("optimizer", "sgd")
    notes = (changes["note"],) if preset else ()
    paths = [data] if isinstance(data, str | os.PathLike) else list(data)
    if not paths:
        raise InputError("no data was given: name a file or a folder")
    options = TableOptions(label, tuple(words(categorical)), tuple(words(ignore)), sheet, decimal)
    studies = []
    for dataset in read_datasets(paths, options):
        sizes = planning.read_sizes(dataset, split)
        recipe = planning.read_recipe(dataset.recipe, sizes, changes)
        transfer = planning.read_transfer(dataset, domain, property)
        plan = Plan(dataset, sizes, recipe, shadows, rate, transfer, holdout)
        chosen = planning.read_methods(methods, temperatures, stepper, sizes[0])
        studies.append((plan, {method: _ceilings(plan, method) for method in chosen}))
    outcomes = _train_and_attack(studies, every_seed, executor or Executor(), progress)
    found = tuple(_study(*study, outcomes, count, level, notes) for study in studies)
    return LeakageResult(every_seed, level, rate, found)


def _ceilings(plan: Plan, method: Method) -> Ceilings | None:
    if method.inverse_temperature is None:
        return None
    return leakage_ceilings(
        dataset_size=plan.sizes[0],
        batch_size=plan.recipe.batch_size,
        step_sizes=plan.recipe.for_sgld().step_sizes(plan.sizes[0]),
        gradient_bound=plan.recipe.gradient_bound,
        inverse_temperature=method.inverse_temperature,
        fpr=plan.fpr,
    )


def _runs(plan: Plan, methods: Sequence[Method]) -> list[tuple[str, Method]]:
    """As in the paper, Dropout is left out of transfer learning."""
    runs = [("membership", method) for method in methods]
    if plan.transfer:
        runs += [("transfer", method) for method in methods if method.name != "dropout"]
    return runs


def _train_and_attack(
    studies: Sequence[tuple[Plan, dict[Method, Ceilings | None]]],
    seeds: Sequence[int],
    executor: Executor,
    progress: Progress,
) -> Iterator[Outcome]:
    require_extra("leakage", "torch", "sklearn")
    from verifybound.sgld.leakage.trial import Trial, check_transfer, run_trial

    for plan, _ in studies:
        check_transfer(plan, seeds)
    trials = [
        Trial(plan, experiment, method, seed)
        for plan, methods in studies
        for experiment, method in _runs(plan, list(methods))
        for seed in seeds
    ]
    return iter(list(executor.map(run_trial, trials, progress)))


def _study(
    plan: Plan,
    ceilings: dict[Method, Ceilings | None],
    outcomes: Iterator[Outcome],
    seeds: int,
    confidence: float,
    notes: tuple[str, ...],
) -> Study:
    """Takes this plan's outcomes from the front of `outcomes`."""
    results: dict[str, list[MethodResult]] = {"membership": [], "transfer": []}
    for experiment, method in _runs(plan, list(ceilings)):
        own = list(islice(outcomes, seeds))
        results[experiment].append(summarise(method, own, plan.sizes, ceilings[method], confidence))
    columns = plan.dataset.features if isinstance(plan.dataset.features, tuple) else ()
    return Study(
        dataset=plan.dataset.name,
        classes=plan.dataset.classes,
        numeric=tuple(column.name for column in columns if column.categories is None),
        categorical=tuple(column.name for column in columns if column.categories is not None),
        sizes=plan.sizes,
        scored=plan.scored,
        recipe=plan.recipe,
        steps=plan.recipe.steps(plan.sizes[0]),
        shadow_models=plan.shadow_models,
        membership=tuple(results["membership"]),
        domain=plan.transfer.domain if plan.transfer else None,
        property=plan.transfer.property if plan.transfer else None,
        transfer=tuple(results["transfer"]),
        notes=notes + plan.dataset.notes,
        holdout_seed=plan.holdout_seed,
    )
