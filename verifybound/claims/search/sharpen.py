"""`sharpen`: the best value of a claim's constant on a region."""

import math
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from verifybound.claims.loading import ClaimLike, load_claim
from verifybound.claims.search import points
from verifybound.claims.search.points import Assignment
from verifybound.claims.search.prove import (
    DEFAULT_TIMEOUT,
    ProofResult,
    prove_problem,
    read_timeout,
)
from verifybound.core.checker.box import Span
from verifybound.core.checker.numbers import NumberLike, read_integer
from verifybound.core.checker.problem import RangeLike, range_text, read_problem
from verifybound.core.checker.values import with_defaults
from verifybound.core.language.claim import Claim, Variable
from verifybound.core.language.parser import parse_formula
from verifybound.core.language.printer import formula_text
from verifybound.core.language.ranges import looks_like_range, parse_range
from verifybound.core.rigor.enclosure import Enclosure
from verifybound.core.rigor.real import Real
from verifybound.runtime import limits
from verifybound.runtime.display import Displayed
from verifybound.runtime.errors import InputError
from verifybound.runtime.executor import Executor
from verifybound.runtime.progress import Progress, no_progress

_NEGATIONS = {"<=": ">", "<": ">=", ">=": "<", ">": "<=", "==": "!=", "!=": "=="}
_SHARE_OF_TIME_A_TRIAL = 1 / 4
_MOST_TRIALS = 400


@dataclass(frozen=True)
class SharpenResult(Displayed):
    """The best constant of a claim, which lies in `best`.

    The claim is proved at `proved_at` and refuted at `refuted_at`.
    If `exhaustive`, the counterexample is also proved to refute every value past `refuted_at`
    (of its sign, or in the range given), so no better constant hides there. `settled` says that
    the ends agree to the digits asked for. With no `best`, `reason` says what was found.
    """

    claim: Claim
    constant: str
    region: Mapping[str, str]
    best: Enclosure | None
    proved_at: Fraction | None
    refuted_at: Fraction | None
    settled: bool
    exhaustive: bool
    reason: str
    proof: ProofResult | None = field(repr=False)
    refutation: ProofResult | None = field(repr=False)


def sharpen(
    claim: ClaimLike,
    ranges: Mapping[str, RangeLike] | None = None,
    *,
    constant: str,
    given: str | Iterable[str] = (),
    digits: NumberLike = 4,
    timeout: NumberLike = DEFAULT_TIMEOUT,
    executor: Executor | None = None,
    progress: Progress = no_progress,
) -> SharpenResult:
    """Enclose the value of `constant` at which the claim goes from false to true on the region.

    It may be a factor or a threshold. A range for it in `ranges` confines the search, and a
    single value is where the search starts.

    >>> print(verifybound.sharpen("x*(1 - x) <= c", {"x": "[0,1]"}, constant="c", digits=2).best)
    [0.24, 0.25]
    """
    loaded = _with_variable(load_claim(claim, given), constant)
    wanted = read_integer(digits, "digits", 1, limits.SEARCHED_DIGITS)
    asked = dict(ranges or {})
    if not loaded.declared:
        asked.setdefault(constant, 1)
    trials = _Trials(loaded, asked, constant, read_timeout(timeout), executor)
    for probe in trials.probes():
        if trials.proved and trials.refuted:
            break
        trials.run(probe)
    while (value := trials.next_between(wanted)) is not None and trials.has_time():
        progress(trials.digits_settled(wanted), wanted)
        trials.run(value)
    return trials.result(wanted)


def _with_variable(claim: Claim, constant: str) -> Claim:
    """A number that the claim file gives as a definition can be sharpened too."""
    definitions = dict(claim.definitions)
    if constant in claim.meanings and not claim.meanings[constant].names:
        lifted = Variable(constant, default=definitions.pop(constant))
        declared = (*claim.variables.values(), lifted)
        return replace(claim, declared=declared, definitions=tuple(definitions.items()))
    claim.require_known([constant])
    if any(constant in variable.range.names for variable in claim.declared):
        raise InputError(f"{constant} is used in a range: state that as a hypothesis instead")
    return claim


def _moving_with(constant: str, claim: Claim, asked: Mapping[str, RangeLike]) -> dict[str, str]:
    """The ranges and values that depend on the constant, as they were written."""
    texts = with_defaults(claim, {name: range_text(entry) for name, entry in asked.items()})
    uses = {
        name: (parse_range(text) if looks_like_range(text) else parse_formula(text)).names
        for name, text in texts.items()
        if isinstance(text, str)
    }
    moving = {constant}
    # A variable with a range stays where the counterexample has it, but a value follows.
    for _ in uses:
        moving |= {x for x in uses if uses[x] & moving and not looks_like_range(str(texts[x]))}
    declared = {v.name: str(v.range) for v in claim.declared if v.range.names & moving}
    return {**declared, **{name: str(texts[name]) for name in uses if uses[name] & moving}}


class _Trials:
    """Proof attempts at single values of the constant."""

    def __init__(
        self,
        claim: Claim,
        asked: Mapping[str, RangeLike],
        constant: str,
        seconds: float,
        executor: Executor | None,
    ):
        # Each trial reads the ranges as they were asked for, so that they move with the constant.
        self._claim, self._asked, self._problem = claim, asked, read_problem(claim, asked)
        self._constant, self._executor = constant, executor
        self._moving = _moving_with(constant, claim, asked)
        self._deadline = time.monotonic() + seconds
        self._allowed = self._problem.box.get(constant) or self._declared_side()
        self.proved: dict[Fraction, ProofResult] = {}
        self.refuted: dict[Fraction, ProofResult] = {}
        self._open: dict[Fraction, ProofResult] = {}
        self._seeds: list[Assignment] = []

    def _declared_side(self) -> Span:
        region = {**self._problem.region}
        region[self._constant] = str(self._problem.claim.variables[self._constant].range)
        return read_problem(self._problem.claim, region).box[self._constant]

    def has_time(self) -> bool:
        tried = len(self.proved) + len(self.refuted) + len(self._open)
        return time.monotonic() < self._deadline and tried < _MOST_TRIALS

    def probes(self) -> Iterator[Fraction]:
        """Values ever further from the start, of its own sign first."""
        side, given = self._allowed, self._problem.fixed.get(self._constant)
        start = (points.middle(side) if given is None else given.rational) or Fraction(1)
        factors = [Fraction(2) ** (sign * 2**n) for n in range(7) for sign in (1, -1)]
        further = (points.rounded(start * factor, 2)[0] for factor in factors)
        own_sign = [start, *filter(None, side.ends), *further]
        for value in dict.fromkeys([*own_sign, Fraction(0), *(-value for value in own_sign)]):
            if value in side and self.has_time():
                yield value

    def run(self, value: Fraction) -> None:
        seconds = (self._deadline - time.monotonic()) * _SHARE_OF_TIME_A_TRIAL
        try:
            problem = read_problem(self._claim, {**self._asked, self._constant: Real.of(value)})
            result = prove_problem(problem, seconds, self._executor, seeds=self._seeds[-3:])
        except InputError as error:
            # Only this value is out of bounds, as a negative noise or an empty range would be.
            claim, shown = self._problem.claim, self._problem.region
            result = ProofResult(claim, shown, "undecided", "undecided", reason=str(error))
        outcomes = {"holds": self.proved, "fails": self.refuted, "undecided": self._open}
        outcomes[result.verdict][value] = result
        if result.counterexample is not None:
            values = result.counterexample
            self._seeds.append({name: values[name].rational or Fraction(0) for name in problem.box})

    def _bracket(self) -> tuple[Fraction, Fraction] | None:
        """The closest proved and refuted values."""
        pairs = [(good, bad) for good in self.proved for bad in self.refuted]
        return min(pairs, key=lambda pair: abs(pair[0] - pair[1]), default=None)

    def _unit(self, low: Fraction, high: Fraction, digits: int) -> Fraction:
        """One unit in the last digit asked for. A best value of 0 has no digits to find."""
        size = max(abs(low), abs(high), Fraction(1, 10 ** (3 * digits)) * (low <= 0 <= high))
        unit = Fraction(10) ** (math.ceil(points.log10(size) - 1e-12) - digits)
        return max(unit, Fraction(self._allowed.integer))

    def digits_settled(self, digits: int) -> float:
        low, high = sorted(self._bracket() or (Fraction(0), Fraction(1)))
        open_digits = points.log10((high - low) / self._unit(low, high, digits))
        return min(max(digits - open_digits, 0), digits)

    def next_between(self, digits: int) -> Fraction | None:
        """A value on the grid of digits, between an end and the nearest undecided value."""
        if (bracket := self._bracket()) is None:
            return None
        low, high = sorted(bracket)
        unit = self._unit(low, high, digits)
        stops = [low, *sorted(value for value in self._open if low < value < high), high]
        for first, last in sorted((stops[:2], stops[-2:]), key=lambda gap: gap[0] - gap[1]):
            least, most = math.floor(first / unit) + 1, math.ceil(last / unit) - 1
            if least <= most:
                halfway = points.middle(Span(first, last, True, True))
                return min(max(round(halfway / unit), least), most) * unit
        return None

    def result(self, digits: int) -> SharpenResult:
        claim, constant = self._problem.claim, self._constant
        shown = {**self._problem.region, **self._moving}
        region = {name: text for name, text in shown.items() if name != constant}
        if (bracket := self._bracket()) is None:
            reason = self._why_no_bracket()
            return SharpenResult(
                claim, constant, region, None, None, None, False, False, reason, None, None
            )
        good, bad = bracket
        low, high = sorted(bracket)
        # A claim is often beyond proof at its best value itself, which leaves two units.
        settled = high - low <= 2 * self._unit(low, high, digits)
        return SharpenResult(
            claim=claim,
            constant=constant,
            region=region,
            best=Enclosure(low, high),
            proved_at=good,
            refuted_at=bad,
            settled=settled,
            exhaustive=self._refutes_all_beyond(bad, good),
            reason="" if settled else "the values in between were left undecided",
            proof=self.proved[good],
            refutation=self.refuted[bad],
        )

    def _why_no_bracket(self) -> str:
        tried = sorted({*self.proved, *self.refuted, *self._open})
        span = f"tried, from {Real.of(tried[0])} to {Real.of(tried[-1])}" if tried else "tried"
        if self.proved or self.refuted:
            return f"the claim was {'refuted' if self.proved else 'proved'} at no value {span}"
        first = next((result.reason for result in self._open.values()), "time ran out")
        return f"no value was decided: {first}"

    def _refutes_all_beyond(self, bad: Fraction, good: Fraction) -> bool:
        """Prove, as a claim in the constant alone, that the counterexample stays one."""
        check = self.refuted[bad].check
        assert check is not None
        side = self._allowed
        if self._constant not in self._problem.box and bad:
            side = side.split(Fraction(0), point_goes_left=bad > 0)[bad > 0] or side
        beyond = side.split(bad, point_goes_left=bad < good)[bad > good]
        claim = self._problem.claim
        link = claim.conclusions[[each.verdict for each in check.comparisons].index("fails")]
        negation = f"{formula_text(link.lhs)} {_NEGATIONS[link.relation]} {formula_text(link.rhs)}"
        if not all(map(looks_like_range, self._moving.values())):
            return False
        inside = [c.text for x, text in self._moving.items() for c in parse_range(text).bounds(x)]
        opposite = replace(
            claim,
            statement=" and ".join((negation, *claim.hypotheses, *inside)),
            hypotheses=(),
            declared=tuple(claim.variables.values()),
        )
        problem = read_problem(opposite, {**check.values, self._constant: str(beyond)})
        return bool(prove_problem(problem, max(self._deadline - time.monotonic(), 4) / 4))
