"""Divergences and privacy guarantees of mechanisms with sensitivity 1."""

from dataclasses import replace
from typing import Any

from verifybound.core.functions.arithmetic import LONGEST_WRITTEN_OUT
from verifybound.core.functions.records import ANY, Function, Parameter, Trend
from verifybound.core.privacy import closed_forms
from verifybound.core.privacy.subsampled.box import subsampled_gaussian, subsampled_ratio
from verifybound.core.rigor.interval import NONNEGATIVE, ONE, OPEN_UNIT, POSITIVE, UNIT, Interval
from verifybound.runtime import limits

_ORDER = Parameter(POSITIVE, "the order must be above 0")
_RATE = Parameter(UNIT, "the sample rate must be between 0 and 1")
_SCALE = Parameter(POSITIVE, "the scale must be above 0")
_SIGMA = Parameter(POSITIVE, "sigma must be above 0")
_STEPS = Parameter(NONNEGATIVE, "steps must be a whole number, at least 0", whole=True)
_EPSILON = Parameter(NONNEGATIVE, "epsilon must be at least 0")
_DELTA = Parameter(OPEN_UNIT, "delta must be above 0 and below 1")

# The form that privacy.closed_forms evaluates, which holds at every order.
_SPREAD = "_expm1_ratio((1 - 2*order)/scale)/scale"


def _subsampled(order: Interval, rate: Interval, sigma: Interval) -> Interval:
    if order.low > limits.ORDER:
        limits.require_at_most(limits.ORDER + 1, limits.ORDER, "the order")
    return subsampled_gaussian([order], rate, closed_forms.inverse_variance(sigma))[0]


def _binomial_series(order: Interval, rate: Interval, sigma: Interval) -> str | None:
    n = order.integer
    if n is None or not 2 <= n <= LONGEST_WRITTEN_OUT or rate.integer == 1:
        return None
    term = "binomial({0}, {1})*(1 - sample_rate)^({0} - {1})*sample_rate^{1}*exp({2}/(2*sigma^2))"
    return f"log({'+'.join(term.format(n, k, k * (k - 1)) for k in range(n + 1))})/{n - 1}"


def _laplace(order: Interval, scale: Interval) -> str | None:
    from_one, from_half = order - ONE, order + order - ONE
    if from_one.is_zero:
        return "1/scale + exp(-1/scale) - 1"
    if from_half.is_zero:
        return "1/scale - 2*log(1 + 1/(2*scale))"
    if from_one.is_nonzero and from_half.is_nonzero:
        moment = "(order*exp((order - 1)/scale) + (order - 1)*exp(-order/scale))/(2*order - 1)"
        return f"log({moment})/(order - 1)"
    return None


def _bernoulli(order: Interval, p: Interval, q: Interval) -> str | None:
    if p.is_within(OPEN_UNIT) and (order - ONE).is_zero:
        return "p*log(p/q) + (1 - p)*log((1 - p)/(1 - q))"
    if p.is_within(OPEN_UNIT) and (order - ONE).is_nonzero:
        return "log(p^order*q^(1 - order) + (1 - p)^order*(1 - q)^(1 - order))/(order - 1)"
    return None


def _bernoulli_twin(mp: Any, order: Any, p: Any, q: Any) -> Any:
    outcomes = [(mine, other) for mine, other in ((p, q), (1 - p, 1 - q)) if mine]
    if order == 1:
        return sum(mine * mp.log(mine / other) for mine, other in outcomes)
    moment = sum(mine * (mine / other) ** (order - 1) for mine, other in outcomes)
    return mp.log(moment) / (order - 1)


def _of_a_run(
    signature: str, about: str, latex: str, parameters: tuple[Parameter, ...]
) -> Function:
    def enclose(*box: Interval) -> Interval:
        # Imported here so that formulas without it start fast.
        from verifybound.core.privacy import epsilon_box

        found: Interval = getattr(epsilon_box, f"{signature.partition('(')[0]}_over")(*box)
        return found

    record = Function(signature, about, enclose, parameters, latex=latex)
    return replace(record, mechanism=True, most_bits=2**10, coarse=True)


FUNCTIONS = (
    Function(
        "renyi_gaussian(order, sigma)",
        "The Gaussian's Rényi divergence. Order 1 is always Kullback-Leibler.",
        closed_forms.renyi_gaussian,
        (_ORDER, _SIGMA),
        mechanism=True,
        partials=("1/(2*sigma^2)", "-order/sigma^3"),
        plain="order/(2*sigma^2)",
        latex=r"D^{\mathrm{Gauss}}",
        mpmath=lambda mp, order, sigma: order / sigma**2 / 2,
    ),
    Function(
        "renyi_laplace(order, scale)",
        "The Laplace mechanism's Rényi divergence.",
        closed_forms.renyi_laplace,
        (_ORDER, _SCALE),
        mechanism=True,
        partials=(Trend.RISES, Trend.FALLS),
        plain=f"1/scale - {_SPREAD}*_log1p_ratio((1 - order)*{_SPREAD})",
        unfolded=_laplace,
        ratio="order/scale^2*_laplace_ratio(order, scale)",
        latex=r"D^{\mathrm{Laplace}}",
        mpmath="laplace_divergence",
    ),
    Function(
        "renyi_subsampled_gaussian(order, sample_rate, sigma)",
        "One Poisson-subsampled step's Rényi divergence, with the record against without it.",
        _subsampled,
        (_ORDER, _RATE, _SIGMA),
        mechanism=True,
        most_bits=2**10,
        partials=(Trend.RISES, Trend.RISES, Trend.FALLS),
        plain=lambda order, rate, sigma: "order/(2*sigma^2)" if rate.integer == 1 else None,
        unfolded=_binomial_series,
        ratio="order*sample_rate^2/sigma^2*_subsampled_ratio(order, sample_rate, sigma)",
        latex=r"D^{\mathrm{subsampled}}",
        mpmath="subsampled_divergence",
        twin_cost=5_000,
    ),
    Function(
        "renyi_bernoulli(order, p, q)",
        "The Rényi divergence of a coin with chance p from one with chance q.",
        closed_forms.renyi_bernoulli,
        (
            _ORDER,
            Parameter(UNIT, "p must be between 0 and 1"),
            Parameter(OPEN_UNIT, "q must be above 0 and below 1"),
        ),
        mechanism=True,
        partials=(Trend.RISES, None, None),
        unfolded=_bernoulli,
        latex=r"D^{\mathrm{Bernoulli}}",
        mpmath=_bernoulli_twin,
    ),
    Function(
        "gaussian_delta(epsilon, sigma)",
        "The Gaussian's exact δ at that ε.",
        closed_forms.gaussian_delta,
        (ANY, _SIGMA),
        mechanism=True,
        most_bits=2**13,
        partials=(
            "-exp(epsilon)*Phi(-1/(2*sigma) - epsilon*sigma)",
            "-exp(-(1/(2*sigma) - epsilon*sigma)^2/2)/sqrt(2*pi)/sigma^2",
        ),
        unfolded="Phi(1/(2*sigma) - epsilon*sigma)"
        " - exp(epsilon)*Phi(-1/(2*sigma) - epsilon*sigma)",
        latex=r"\delta^{\mathrm{Gauss}}",
        mpmath=lambda mp, e, s: mp.ncdf(0.5 / s - e * s) - mp.exp(e) * mp.ncdf(-0.5 / s - e * s),
    ),
    _of_a_run(
        "dpsgd_epsilon(sample_rate, sigma, steps, delta)",
        "[The true ε](accounting.md) of a run.",
        r"\varepsilon^{\mathrm{DPSGD}}",
        (_RATE, _SIGMA, _STEPS, _DELTA),
    ),
    _of_a_run(
        "dpsgd_delta(sample_rate, sigma, steps, epsilon)",
        "The true δ of a run at that ε.",
        r"\delta^{\mathrm{DPSGD}}",
        (_RATE, _SIGMA, _STEPS, _EPSILON),
    ),
    _of_a_run(
        "dpsgd_rdp_epsilon(sample_rate, sigma, steps, delta)",
        "The ε that RDP accounting gives, by the improved conversion at the best real order.",
        r"\varepsilon^{\mathrm{RDP}}",
        (_RATE, _SIGMA, _STEPS, _DELTA),
    ),
    _of_a_run(
        "dpsgd_tpr(sample_rate, sigma, steps, fpr)",
        "The best membership attack's true-positive rate at that false-positive rate.",
        r"\mathrm{TPR}^{\mathrm{DPSGD}}",
        (_RATE, _SIGMA, _STEPS, Parameter(UNIT, "fpr must be between 0 and 1")),
    ),
    _of_a_run(
        "dpsgd_noise(sample_rate, steps, epsilon, delta)",
        "The least noise multiplier that meets (ε, δ).",
        r"\sigma^{\mathrm{DPSGD}}",
        (_RATE, _STEPS, Parameter(POSITIVE, "epsilon must be above 0"), _DELTA),
    ),
    Function(
        "_subsampled_ratio(order, sample_rate, sigma)",
        "The subsampled divergence over order·sample_rate²/sigma², and its limit at rate 0.",
        lambda order, rate, sigma: subsampled_ratio(
            order, rate, closed_forms.inverse_variance(sigma)
        ),
        (_ORDER, _RATE, _SIGMA),
        mpmath=lambda mp, a, q, s: mp.subsampled_divergence(a, q, s) * s**2 / (a * q**2),
    ),
    Function(
        "_laplace_ratio(order, scale)",
        "The Laplace divergence over order/scale².",
        closed_forms.laplace_ratio,
        (_ORDER, _SCALE),
        mpmath=lambda mp, order, scale: mp.laplace_divergence(order, scale) * scale**2 / order,
    ),
)
