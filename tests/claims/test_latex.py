"""The LaTeX reader: what it reads, what it refuses, and that it reads back what we write."""

import json

import pytest

from verifybound import InputError, check, describe
from verifybound.claims.latex.reader import from_latex
from verifybound.core.language.parser import parse_comparisons

READ = [
    (r"\frac{a}{b+1} \le \frac12", "a/(b + 1) <= 1/2"),
    (r"\sqrt{2\log(1/\delta)} > \sqrt[3]{x}", "sqrt(2*log(1/delta)) > x^(1/3)"),
    (r"$2\lambda\tau^2/\sigma_1^2 \geq 0$.", "2*lambda*tau^2/sigma_1^2 >= 0"),
    (r"\sigma^2_{\max} < \hat p", "sigma_max^2 < p_hat"),
    (r"e^{-x^2/2} \le e", "exp(-x^2/2) <= exp(1)"),
    (r"\left(1+\frac{1}{n}\right)^n < \mathrm{e}^\varepsilon", "(1 + 1/n)^n < exp(epsilon)"),
    (r"p(1-p) \leq 25\%", "p*(1 - p) <= 0.25"),
    (r"q\log\frac{q}{p} + \log\log x \ne \ln x^2", "q*log(q/p) + log(log(x)) != log(x^2)"),
    (r"\sin^2 x \cos x = \log_2 n", "sin(x)^2*cos(x) == log(n)/log(2)"),
    (
        r"\binom{2n}{n} \le {n \choose 2} n! 2^n",
        "binomial(2*n, n) <= binomial(n, 2)*factorial(n)*2^n",
    ),
    (r"||x|-1| \le \lfloor 2|y| \rfloor", "abs(abs(x) - 1) <= floor(2*abs(y))"),
    (r"\Phi^{-1}(\delta) < \Gamma(x) \cdot -\Phi", "Phi_inv(delta) < gamma(x)*(-Phi)"),
    (r"\min\{a, b\} \le \operatorname{erfc}(x)^2", "min(a, b) <= erfc(x)^2"),
    (r"\sum_{k=1}^{\infty} \frac{1}{k^2} - 1 < 1", "sum(1/k^2, k, 1, inf) - 1 < 1"),
    (
        r"\sum_{k \in \mathbb{Z}} e^{-k^2} > \prod_{j=1}^n j",
        "sum(exp(-k^2), k, -inf, inf) > product(j, j, 1, n)",
    ),
    (r"\int_0^\infty x e^{-x}\,dx + 1 = 2", "integral(x*exp(-x), x, 0, inf) + 1 == 2"),
    (r"\int_{-1}^{1} \frac{\mathrm{d}t}{1+t^2} < 2", "integral(1/(1 + t^2), t, -1, 1) < 2"),
    (r"\int_0^1\int_0^x x + y\,dy\,dx < 1", "integral(integral(x + y, y, 0, x), x, 0, 1) < 1"),
    (
        r"\sup_{t > 0} (at - t^2) \ge \inf_{0 \le u \le 1} u",
        "sup(a*t - t^2, t, 0, inf) >= infimum(u, u, 0, 1)",
    ),
    (r"x \in (0, 1], \quad y \in [2, \infty)", "0 < x <= 1 and 2 <= y"),
    (
        r"\begin{cases} x^2 & \text{if } x < 1 \\ x & \text{otherwise} \end{cases} \ge 0",
        "piecewise(x^2, x < 1, x) >= 0",
    ),
    (
        r"\left|a\left|b\right|c\right| \le \bigl|a\bigr| b |c|",
        "abs(a*abs(b)*c) <= abs(a)*b*abs(c)",
    ),
    (r"|a|x \le 2|b| + |c||d| - |{a+b}|", "abs(a)*x <= 2*abs(b) + abs(c)*abs(d) - abs(a + b)"),
    (r"0 < x, \quad y < 1 \text{ and } y < z, z < 2", "0 < x and y < 1 and y < z and z < 2"),
    (r"x \in [a, b], y < c, y \in [d, 1]", "a <= x <= b and y < c and d <= y <= 1"),
    (r"a < x < b, c < y < d", "a < x < b and c < y < d"),
    (r"x > 0, 1 < y, y \in [1,500]", "x > 0 and 1 < y and 1 <= y <= 500"),
    (r"\[ a\;b &\le 2e - 5 + 2e^{-5} \quad \]", "a*b <= 2*exp(1) - 5 + 2*exp(-5)"),
    (r"n! = x_{max} \sigma_\mathrm{n} α^{(1/2)}", "factorial(n) == x_max*sigma_n*alpha^(1/2)"),
    (r"\sup_{t \in [0, \infty)} \lfloor t \rfloor > 1", "sup(floor(t), t, 0, inf) > 1"),
]


@pytest.mark.parametrize(("latex", "formula"), READ)
def test_latex_is_read_as_the_formula_that_it_shows(latex, formula):
    assert from_latex(latex) == formula
    parse_comparisons(formula)


@pytest.mark.parametrize(
    ("latex", "cause"),
    [
        (r"1/2x < 1", "a/bc is ambiguous"),
        (r"\log 2x < 1", "argument of log"),
        (r"\log 1/\delta < 1", "argument of log"),
        (r"\log(x)^2 < 1", "ambiguous"),
        (r"\sin^{-1} x < 1", "inverse or a reciprocal"),
        (r"f(x) < 1", "function or a product"),
        (r"x^23 < 1", "one digit"),
        (r"x^2^3 < 1", "ambiguous"),
        (r"{a+b}^2 < 1", "braces"),
        (r"2\frac{1}{2} < 1", "side by side"),
        (r"n!! < 1", "ambiguous"),
        (r"1e-5 < x", "ambiguous"),
        (r"1{,}000 < x", "comma"),
        (r"\epsilon < \varepsilon", "use one"),
        (r"\sum_{k=1}^n a_k < 1", "would not vary"),
        (r"\sum_{k=1}^n 1 + k < 1", "outside its sum"),
        (r"\sum_k k < 1", "expected {"),
        (r"\max_{1 \le k \le n} k < 1", "reals or whole"),
        (r"\int x\,dx < 1", "both limits"),
        (r"\int_0^1 x < 1", "as in dx"),
        (r"\int_0^1 \frac{1}{dx} < 1", "dx"),
        (r"\frac{d}{dx} x < 1", "derivative"),
        (r"x_{n+1} < 1", "subscript"),
        (r"x \pm 1 < 1", "cannot be read"),
        (r"1/x < \infty", "end of a range"),
        (r"\input{/etc/passwd} < 1", "cannot be read"),
        (r"x < 1 \quad y < 2", "wide space"),
        (r"x < 1 \quad -1 < y", "wide space"),
        (r"x \le y \qquad (2)", "wide space"),
        (r"$x < 1$ $y < 2$", "wide space"),
        (r"a &< b & c &< d", "wide space"),
        (r"x < 1 \ \ y < 2", "wide space"),
        (r"0 < x, y < 1", "give each its bounds"),
        (r"1 \ge |x|, |y| \ge 0", "give each its bounds"),
        (r"y \le 2,500x \le z", "comma"),
        (r"|2|x|-1| < 1", "lvert"),
        (r"|a|x+1|-b| < 1", "lvert"),
        (r"|a|-x|+b| < 1", "lvert"),
        (r"|x|{a+b} < 1", "braces"),
        (r"{\log x}^2 < 1", "braces"),
        (r"exp(x+1) \ge p", "exp would be a product"),
        (r"ln(1+n) < l", "ln would be a product"),
        (r"x_max < 1", "one letter"),
        (r"x != y", "!= is ambiguous"),
        (r"\log(2n)! < 1", "ambiguous"),
        (r"\log^{(2)} x < 1", "index or a derivative"),
        (r"x^{(i)} < i", "index or a derivative"),
        (r"\{x\} < 1", "fractional"),
        (r"[x] < 1", "fractional"),
        (r"x < 1\mathrm{e}-5", "1e-5"),
        (r"x < 1e^{-5}", "1e-5"),
        ("x < 3e−5", "1e-5"),
        (r"2{3} < x", "side by side"),
        (r"2\frac{1}2 < x", "side by side"),
        (r"7\%2 < x", "side by side"),
        (r"x + 50\% < 1", "ambiguous"),
        (r"\zeta(1-\zeta) < 1", "function or a product"),
        (r"\mathsf{n} < n", "two fonts"),
        (r"a \left< x \right> b", "cannot be read"),
        (r"x \in [0, 1] \le y", "expected an operator"),
        (r"\int_0^1 x + d y \,dx < 1", "end of an integral"),
        (r"\int_0^1 e \,de < 1", "Euler"),
        (r"\int_0^1_2 x \,dx < 1", "expected"),
        (r"\prod_{k=1}^n k \prod_{j=1}^n j < 1", "outside the product"),
        (r"\prod_{k=1}^n k / \sum_{j=1}^n j < 1", "outside the product"),
        (r"\sup_{0 < t < 1} \lfloor t \rfloor \ge 1", "jumps"),
        (r"\inf_{t > 0} \lceil t \rceil \le 0", "jumps"),
        (r"\sup_{t \in [0, 1)} \lfloor t \rfloor \ge 1", "jumps"),
        (r"\operatorname{sum}(a_k, k, 1, 3) < 1", "would not vary"),
        (r"\begin{cases} p & \text{if } t < 1 \\[2pt] t & \text{otherwise} \end{cases} > 0", "2pt"),
        ("xᵦ < 1", "expected"),
        ("x^² < 1", "expected"),
        ("{" * 5000 + "x", "limit"),
    ],
    ids=lambda text: text[:30],
)
def test_what_has_two_readings_or_none_is_refused(latex, cause):
    with pytest.raises(InputError) as refusal:
        from_latex(latex)
    assert cause in str(refusal.value)


def test_a_claims_own_names_are_not_taken_for_built_in_ones():
    assert from_latex(r"\mathrm{erf}^2(x) < \gamma(x)", ["erf", "gamma"]) == "erf(x)^2 < gamma(x)"
    for latex, functions, variables, cause in [
        (r"\Gamma(x) < 1", ["gamma"], [], "its own gamma"),
        (r"|x| < 1", ["abs"], [], "its own abs"),
        (r"e > 0", [], ["e"], "the claim's variable"),
        (r"\zeta(1 - x) > 0", [], ["zeta"], "function or a product"),
    ]:
        with pytest.raises(InputError, match=cause):
            from_latex(latex, functions, variables)


@pytest.mark.parametrize(
    "formula",
    [
        "(1 + x)*log(1 + x) - x >= x^2/(2 + 2*x/3)",
        "sum(binomial(4, k)*x^k, k, 0, 4) > sqrt(x)*abs(x - 3)",
        "integral(exp(-t^2*x), t, 0, inf) < sup(u*(x - u), u, 0, 2) + gamma(x)",
    ],
)
def test_the_latex_that_we_write_reads_back_with_the_same_sides(formula):
    mine = check(formula, {"x": 1.5}, digits=8)
    again = check(describe(formula).statement.latex, {"x": 1.5}, digits=8, latex=True)
    assert (again.lhs.text(7), again.rhs.text(7)) == (mine.lhs.text(7), mine.rhs.text(7))


def test_the_command_shows_what_it_read(cli):
    words = (
        "check",
        "--latex",
        r"e^{\lambda} \le 1 + 2\lambda",
        "lambda=1/2",
        "--given",
        r"\lambda \le 1",
    )
    assert "exp(lambda) <= 1 + 2*lambda" in cli(*words).out
    answer = json.loads(cli(*words, "--json").out)
    assert (answer["verdict"], answer["conditions"][0]["condition"]) == ("holds", "lambda <= 1")
