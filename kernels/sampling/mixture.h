/* One SGLD step: a Gaussian mixture over batches, with and without one record.
 *
 * A sample is an output y drawn near one batch's mean. Its value is that batch's own term, times
 * the whole mixture's term over the sum of all batches' terms. Convexity keeps that ratio at
 * most 1, so the weights are bounded as in one dimension. */

/* A block of batches is passed over where its densities are below e^-NEGLIGIBLE of the largest. */
#define NEGLIGIBLE 100
#define TWO_PI 6.283185307179586

typedef struct {
    Mixture mixture;
    Rate rate;
    const Term *terms;
    size_t term_count;
    double *output;
    double *log_densities; /* of each batch at the output, mass included */
    double *exponents;     /* what the record's joining adds to that */
    Sums *revealed;        /* each term, summed over batches */
} Step;

FUNCTION double open_uniform(uint64_t word) { return ((double)(word >> 12) + 0.5) * 0x1p-52; }

/* Standard normals by Box and Muller's method. Writes `count` rounded up to even. */
FUNCTION void draw_normals(uint64_t seed, uint64_t stream, size_t count, double *normals) {
    uint64_t low[BLOCK], high[BLOCK];
    size_t pairs = (count + 1) / 2;
    for (size_t done = 0; done < pairs; done += BLOCK) {
        size_t size = block_size(pairs - done);
        draw_words(seed, stream, done, size, low, high);
        for (size_t i = 0; i < size; i++) {
            double radius = sqrt(-2 * log(open_uniform(low[i])));
            double angle = TWO_PI * open_uniform(high[i]);
            normals[2 * (done + i)] = radius * cos(angle);
            normals[2 * (done + i) + 1] = radius * sin(angle);
        }
    }
}

/* The batch's mean plus noise, whose part along the batch's shift is `point`. */
FUNCTION void draw_output(Step step, uint64_t seed, uint64_t sample, size_t batch, double point) {
    Mixture m = step.mixture;
    double along = 0, length = m.lengths[batch];
    draw_normals(seed, sample + 1, m.dimensions, step.output);
    for (size_t d = 0; d < m.dimensions; d++)
        along += step.output[d] * (m.shifts[d * m.components + batch] / length);
    for (size_t d = 0; d < m.dimensions; d++) {
        size_t at = d * m.components + batch;
        step.output[d] = m.means[at] + (step.output[d] - along * (m.shifts[at] / length) +
                                        point * (m.shifts[at] / length));
    }
}

FUNCTION void measure_batches(Step step) {
    Mixture m = step.mixture;
    for (size_t first = 0; first < m.components; first += BLOCK) {
        size_t end = first + block_size(m.components - first);
        for (size_t c = first; c < end; c += LANES) {
            Reals length = load(m.lengths + c);
            store(step.log_densities + c, load(m.log_masses + c));
            store(step.exponents + c, all(-0.5) * length * length);
        }
        for (size_t d = 0; d < m.dimensions; d++) {
            const double *means = m.means + d * m.components, *shifts = m.shifts + d * m.components;
            Reals y = all(step.output[d]);
            for (size_t c = first; c < end; c += LANES) {
                Reals noise = y - load(means + c);
                store(step.log_densities + c,
                      multiply_add(all(-0.5) * noise, noise, load(step.log_densities + c)));
                store(step.exponents + c,
                      multiply_add(load(shifts + c), noise, load(step.exponents + c)));
            }
        }
    }
}

/* Something of the mixture without the record, and of the one in which it always joins. */
typedef struct { double without, with; } Pair;

FUNCTION double largest_lane(Reals x) {
    double lanes[LANES], largest = NO_WEIGHT;
    store(lanes, x);
    for (int i = 0; i < LANES; i++) largest = lanes[i] > largest ? lanes[i] : largest;
    return largest;
}

FUNCTION double total(const double stripes[STRIPES]) {
    double sum = 0;
    for (int i = 0; i < STRIPES; i++) sum += stripes[i];
    return sum;
}

FUNCTION Pair peaks(Step step, size_t first, size_t count) {
    Reals without = all(NO_WEIGHT), with = all(NO_WEIGHT);
    for (size_t c = first; c < first + count; c += LANES) {
        without = larger(without, load(step.log_densities + c));
        with = larger(with, load(step.log_densities + c) + load(step.exponents + c));
    }
    Pair largest = {largest_lane(without), largest_lane(with)};
    return largest;
}

FUNCTION int is_negligible(Step step, size_t first, Pair peak) {
    Pair here = peaks(step, first, block_size(step.mixture.components - first));
    return here.without < peak.without - NEGLIGIBLE && here.with < peak.with - NEGLIGIBLE;
}

/* The logs of the two mixtures' densities. Also fills step.revealed, with `offset` added to each
 * log density to make it a log weight. */
FUNCTION Pair sum_batches(Step step, Pair peak, double offset) {
    double without[STRIPES] = {0}, with[STRIPES] = {0};
    Samples batches;
    memset(step.revealed, 0, step.term_count * sizeof(Sums));
    for (size_t first = 0; first < step.mixture.components; first += BLOCK) {
        size_t count = block_size(step.mixture.components - first);
        if (is_negligible(step, first, peak)) continue;
        for (size_t i = 0; i < count; i += LANES) {
            Reals density = load(step.log_densities + first + i);
            Reals exponent = load(step.exponents + first + i);
            size_t lane = i % STRIPES;
            store(without + lane, load(without + lane) + exponential(density - all(peak.without)));
            store(with + lane,
                  load(with + lane) + exponential(density + exponent - all(peak.with)));
            store(batches.log_weights + i, density + all(offset));
            store(batches.losses + i, exponent);
        }
        subsample(step.rate, batches.losses, count);
        add_samples(&batches, count, step.terms, step.term_count, step.revealed);
    }
    Pair logs = {peak.without + log(total(without)), peak.with + log(total(with))};
    return logs;
}

FUNCTION void add_output(Step step, size_t batch, double log_weight, Sums *sums) {
    enum { OWN, WHOLE };
    Samples both;
    Shared shared[2];
    Pair peak = peaks(step, 0, step.mixture.components);
    if (is_negligible(step, batch / BLOCK * BLOCK, peak)) return;
    double offset = log_weight - step.log_densities[batch];
    Pair logs = sum_batches(step, peak, offset);
    for (int i = 0; i < STRIPES; i++) {
        both.log_weights[i] = i == WHOLE ? logs.without + offset : log_weight;
        both.losses[i] = i == WHOLE ? logs.with - logs.without : step.exponents[batch];
    }
    subsample(step.rate, both.losses, STRIPES);
    share_for(step.terms, step.term_count, &both, STRIPES, shared);
    for (size_t t = 0; t < step.term_count; t++) {
        Term term = step.terms[t];
        double values[STRIPES];
        for (size_t i = 0; i <= WHOLE; i += LANES)
            store(values + i, term_value(shared + (term.mirrored != 0), i, constants_of(term)));
        double ratio = values[WHOLE] / total(step.revealed[t].values);
        /* Not a number only where the sample is worth nothing. */
        double value = ratio > 0 ? values[OWN] * (ratio < 1 ? ratio : 1) : 0;
        sums[t].values[0] += value;
        sums[t].squares[0] += value * value;
    }
}

FUNCTION void sample_mixture(Draws draws, Proposal proposal, Rate rate, Mixture mixture,
                             const Term *terms, size_t term_count, Sums *sums, double *scratch) {
    uint64_t words[BLOCK];
    double points[BLOCK], log_weights[BLOCK];
    double *log_densities = scratch + mixture.dimensions + BLOCK;
    double *exponents = log_densities + mixture.components;
    Step step = {mixture, rate,          terms,     term_count,
                 scratch, log_densities, exponents, (Sums *)(exponents + mixture.components)};
    for (size_t done = 0; done < draws.count; done += BLOCK) {
        draw_points(draws.seed, draws.first + done, proposal, words, points, log_weights);
        for (size_t i = 0; i < block_size(draws.count - done); i++) {
            size_t batch = (size_t)cell_of(proposal, words[i])->component;
            draw_output(step, draws.seed, draws.first + done + i, batch, points[i]);
            measure_batches(step);
            add_output(step, batch, log_weights[i], sums);
        }
    }
}
