/* From a block of weights and privacy losses to the sums of every order's term. */

/* The log of a weight that counts for nothing, beside exponents of up to 10^13. */
#define NO_WEIGHT (-1e14)
/* Octaves are whole, so with this as its centred octave a power always keeps its tangent. */
#define NO_OCTAVE 0.5

typedef struct { double log_weights[BLOCK], losses[BLOCK]; } Samples;

/* What all orders share. The weight is mantissa 2^octave, which may be far below any double. */
typedef struct {
    double losses[BLOCK], mantissas[BLOCK], octaves[BLOCK];
    double weights[BLOCK], weighted_losses[BLOCK];
    double bends[BLOCK]; /* w (e^L - 1 - L) */
} Shared;

/* A term's constants, spread over the lanes. */
typedef struct { Reals power, binary_power, octave, minus_scale, centred_octave; } Constants;

/* 2^x = value 2^k, except that where k equals `centred_octave`, `value` lacks the tangent
 * 1 + x ln 2. That is where subtracting the tangent afterwards would cancel. */
typedef struct { Reals value, rounded_octave; Mask has_tangent; } Power;

FUNCTION Power split_power(Reals loss, Reals binary_power, Reals centred_octave) {
    /* (2^r - 1 - r ln 2) / r^2 for |r| <= 1/2, to a relative 6e-11 */
    static const double curvature[] = {
        1.3246387161221642e-06, 1.5297323760701075e-05, 0.00015403491754738784,
        0.001333350238616277,   0.009618129119704426,   0.055504108839096185,
        0.24022650695910072};
    Reals rounded = multiply_add(loss, binary_power, all(ROUNDER));
    Reals k = rounded - all(ROUNDER), r = multiply_add(loss, binary_power, -k);
    Mask tangent = unequal(k, centred_octave);
    /* This runs once an order, so Horner's few operations beat a shorter chain of them. */
    Reals slope = all(curvature[0]);
    for (size_t i = 1; i < LENGTH(curvature); i++)
        slope = multiply_add(slope, r, all(curvature[i]));
    slope = multiply_add(slope, r, only(tangent, all(LN2)));
    Power power = {multiply_add(slope, r, only(tangent, all(1))), rounded, tangent};
    return power;
}

FUNCTION void share(const Samples *samples, size_t count, int mirrored, Shared *shared) {
    Reals sign = all(mirrored ? -1 : 1), tilt = all(mirrored ? 1 : 0);
    for (size_t i = 0; i < count; i += LANES) {
        Reals loss = load(samples->losses + i);
        Reals log_weight = multiply_add(tilt, loss, load(samples->log_weights + i));
        Power weight = split_power(log_weight, all(LOG2_E), all(NO_OCTAVE));
        store(shared->losses + i, sign * loss);
        store(shared->mantissas + i, weight.value);
        store(shared->octaves + i, weight.rounded_octave - all(ROUNDER));
        store(shared->weights + i, scaled(weight.value, weight.rounded_octave));
    }
    for (size_t i = 0; i < count; i += LANES) {
        Reals loss = load(shared->losses + i), weight = load(shared->weights + i);
        Power power = split_power(loss, all(LOG2_E), all(0));
        Reals factor =
            scaled(load(shared->mantissas + i), power.rounded_octave + load(shared->octaves + i));
        Reals tangent = only(power.has_tangent, multiply_add(weight, loss, weight));
        store(shared->weighted_losses + i, weight * loss);
        store(shared->bends + i, multiply_add(factor, power.value, -tangent));
    }
}

/* Prepares shared[0] for the plain terms and shared[1] for the mirrored, if there are any. */
FUNCTION void share_for(const Term *terms, size_t term_count, const Samples *samples, size_t count,
                        Shared shared[2]) {
    int wanted[2] = {0, 0};
    for (size_t t = 0; t < term_count; t++) wanted[terms[t].mirrored != 0] = 1;
    for (int side = 0; side < 2; side++)
        if (wanted[side]) share(samples, count, side, shared + side);
}

FUNCTION Constants constants_of(Term term) {
    Reals scale = term.centred ? scaled(all(1), all(ROUNDER - term.octave)) : all(0);
    Constants constants = {all(term.power), all(term.power * LOG2_E), all(term.octave), -scale,
                           all(term.centred ? 0 : NO_OCTAVE)};
    return constants;
}

FUNCTION Reals term_value(const Shared *shared, size_t i, Constants term) {
    Power power = split_power(load(shared->losses + i), term.binary_power, term.centred_octave);
    Reals octave = power.rounded_octave + (load(shared->octaves + i) - term.octave);
    Reals tangent =
        multiply_add(term.power, load(shared->weighted_losses + i), load(shared->weights + i));
    Reals rest =
        multiply_add(term.power, load(shared->bends + i), only(power.has_tangent, tangent));
    Reals factor = scaled(load(shared->mantissas + i), octave);
    return multiply_add(factor, power.value, term.minus_scale * rest);
}

FUNCTION void add_term(const Shared *shared, size_t count, Term term, Sums *sums) {
    Constants constants = constants_of(term);
    for (size_t lane = 0; lane < STRIPES; lane += LANES) {
        Reals values = load(sums->values + lane), squares = load(sums->squares + lane);
        for (size_t i = lane; i < count; i += STRIPES) {
            Reals value = term_value(shared, i, constants);
            values = values + value;
            squares = multiply_add(value, value, squares);
        }
        store(sums->values + lane, values);
        store(sums->squares + lane, squares);
    }
}

FUNCTION size_t whole_stripes(size_t count) { return (count + STRIPES - 1) / STRIPES * STRIPES; }

FUNCTION size_t block_size(size_t left) { return left < BLOCK ? left : BLOCK; }

/* Adds the first `count` samples to every term's sums. */
FUNCTION void add_samples(Samples *samples, size_t count, const Term *terms, size_t term_count,
                          Sums *sums) {
    Shared shared[2];
    size_t padded = whole_stripes(count);
    for (size_t i = count; i < padded; i++) {
        samples->log_weights[i] = NO_WEIGHT;
        samples->losses[i] = 0;
    }
    share_for(terms, term_count, samples, padded, shared);
    for (size_t t = 0; t < term_count; t++)
        add_term(shared + (terms[t].mirrored != 0), padded, terms[t], sums + t);
}
