/* exp and log to within 2 units in the last place. The polynomials interpolate at Chebyshev
 * nodes. Arguments are finite. */

#define LN2 0.6931471805599453
#define LOG2_E 1.4426950408889634
/* ln 2 in two parts, of which the first has 32 bits. */
#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33
/* Adding this rounds a number below 2^51 to an integer, and leaves that in the low bits. */
#define ROUNDER 0x1.8p52
/* Anything smaller counts as 2^LEAST_OCTAVE, which keeps clear of subnormal numbers. */
#define LEAST_OCTAVE (-1000)

#define LENGTH(array) (sizeof array / sizeof *array)
#define POLYNOMIAL(coefficients, x) polynomial(coefficients, LENGTH(coefficients), x)

/* Horner's rule in x^2 over pairs of terms, which halves the chain of dependent operations. */
FUNCTION Reals polynomial(const double *highest_first, size_t count, Reals x) {
    const double *c = highest_first;
    size_t i = 2 - count % 2;
    Reals square = x * x, sum = i == 1 ? all(c[0]) : multiply_add(all(c[0]), x, all(c[1]));
    for (; i < count; i += 2)
        sum = multiply_add(sum, square, multiply_add(all(c[i]), x, all(c[i + 1])));
    return sum;
}

/* x 2^k for x near 1, given k + ROUNDER. */
FUNCTION Reals scaled(Reals x, Reals rounded_octave) {
    Words exponent = bits_of(larger(rounded_octave, all(ROUNDER + LEAST_OCTAVE))) << 52;
    return from_bits(bits_of(x) + exponent);
}

/* e^x = (1 + excess) 2^k, a form that cannot overflow. */
typedef struct { Reals excess, rounded_octave; } Exponential;

FUNCTION Exponential split_exp(Reals x) {
    /* (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2 */
    static const double curvature[] = {
        2.51004110820149e-08,  2.7620121717381933e-07, 2.7557268406190795e-06,
        2.4801521225986432e-05, 0.00019841269863088255, 0.0013888888917258759,
        0.008333333333330055,  0.04166666666662404,    0.16666666666666669,
        0.5000000000000001};
    Reals rounded = multiply_add(x, all(LOG2_E), all(ROUNDER));
    Reals k = rounded - all(ROUNDER);
    Reals r = multiply_add(k, all(-LN2_LOW), multiply_add(k, all(-LN2_HIGH), x));
    Exponential result = {multiply_add(r * r, POLYNOMIAL(curvature, r), r), rounded};
    return result;
}

/* For x up to 709. */
FUNCTION Reals exponential(Reals x) {
    Exponential e = split_exp(x);
    return scaled(all(1) + e.excess, e.rounded_octave);
}

/* log y for a normal y > 0. `excess` is y - 1, which near 1 the caller may know better than y. */
FUNCTION Reals logarithm_near_one(Reals y, Reals excess) {
    /* (2 atanh(s) - 2 s) / s^3 as a function of s^2, for |s| <= 0.1716 */
    static const double series[] = {0.1461703754879165, 0.1533167403016786, 0.18182890556695602,
                                    0.2222221111514416, 0.2857142862609589, 0.3999999999989924,
                                    0.666666666666667};
    /* y = (1 + f) 2^k, with 1 + f between sqrt(1/2) and sqrt(2). */
    Words biased = (bits_of(y) + (bits_of(all(1)) - bits_of(all(0.7071067811865476)))) >> 52;
    Reals k = from_bits(biased | bits_of(all(ROUNDER))) - all(ROUNDER + 1023);
    Reals mantissa = from_bits(bits_of(y) - (biased << 52) + bits_of(all(1)));
    Reals f = choose(unequal(k, all(0)), mantissa - all(1), excess);
    Reals s = f / (all(2) + f), square = s * s;
    /* 2 s = f - s f, and f is exact. */
    Reals correction = multiply_add(square, POLYNOMIAL(series, square), -f);
    return multiply_add(k, all(LN2), multiply_add(s, correction, f));
}

FUNCTION Reals logarithm(Reals y) { return logarithm_near_one(y, y - all(1)); }

FUNCTION void exp_in_place(double *values, size_t count) {
    for (size_t i = 0; i < count; i += LANES) store(values + i, exponential(load(values + i)));
}

FUNCTION void log_in_place(double *values, size_t count) {
    for (size_t i = 0; i < count; i += LANES) store(values + i, logarithm(load(values + i)));
}
