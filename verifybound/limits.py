"""Every limit on input, as listed in docs/limits.md."""

from fractions import Fraction

from verifybound.errors import LimitError

FORMULA_LENGTH = 20_000
FORMULA_DEPTH = 120
FORMULA_NODES = 50_000
CLAIM_LENGTH = 50_000
CLAIM_NODES = 200_000
CLAIM_NAMES = 1_000
DECIMAL_EXPONENT = 10_000
NUMBER_BITS = 100_000
SUM_TERMS = 100_000
SUM_OPERATIONS = 5_000_000
ORDER = 10**7
ORDER_GAP = Fraction(1, 10**100)
DIGITS = 1_000
STEPS = 10**9
DISTINCT_STEPS = 10**6
ROWS = 10**6
COLUMNS = 1_000
LINE_LENGTH = 2**20
TOML_VALUES = 100_000
TOML_KEY_PARTS = 16
SAMPLES = 10**13
CLAIM_FILE_BYTES = 2**20
TEXT_FILE_BYTES = 2**28
CERTIFICATE_BYTES = 2**26
CERTIFICATE_VALUES = 8_000_000


def require_at_most(amount: float | Fraction, limit: int, what: str) -> None:
    if amount > limit:
        raise LimitError(f"{what} is above the limit of {limit:,}")
