/* The Poisson-subsampled Gaussian in one dimension, in units of the noise's deviation. */

/* Past this, the privacy loss is linear in the exponent to the last bit, or constant. */
#define LINEAR_BEYOND 600

/* Replaces each x by log(1 - rate + rate e^x), with a small relative error at every size. */
FUNCTION void subsample(Rate rate, double *values, size_t count) {
    double ratios[BLOCK], excesses[BLOCK];
    if (rate.left_out == 0) return;
    for (size_t i = 0; i < count; i += LANES) {
        Exponential e = split_exp(smaller(load(values + i), all(LINEAR_BEYOND)));
        Reals step = all(rate.taken) * scaled(all(1), e.rounded_octave);
        store(ratios + i, multiply_add(step, e.excess, step + all(rate.left_out)));
        store(excesses + i, multiply_add(step, e.excess, step - all(rate.taken)));
    }
    for (size_t i = 0; i < count; i += LANES) {
        Reals beyond = larger(load(values + i) - all(LINEAR_BEYOND), all(0));
        store(values + i, logarithm_near_one(load(ratios + i), load(excesses + i)) + beyond);
    }
}

FUNCTION const Cell *cell_of(Proposal proposal, uint64_t word) {
    return proposal.cells + proposal.slots[word >> (64 - proposal.slot_bits)];
}

/* The block that starts at sample `first`, weighted to stand for a standard normal. */
FUNCTION void draw_points(uint64_t seed, uint64_t first, Proposal proposal, uint64_t *words,
                          double *points, double *log_weights) {
    draw_words(seed, 0, first / 2, BLOCK / 2, words, words + BLOCK / 2);
    for (size_t i = 0; i < BLOCK; i += LANES) {
        const double *rows[LANES];
        Reals cell[3];
        for (size_t lane = 0; lane < LANES; lane++)
            rows[lane] = &cell_of(proposal, words[i + lane])->left;
        load_columns(rows, cell);
        Reals z = multiply_add(uniform(load_words(words + i), POSITION_BITS), cell[1], cell[0]);
        store(points + i, z);
        store(log_weights + i, multiply_add(all(-0.5) * z, z, cell[2]));
    }
}

FUNCTION void sample_gaussian(Draws draws, Proposal proposal, Rate rate, double shift,
                              const Term *terms, size_t term_count, Sums *sums) {
    uint64_t words[BLOCK];
    Samples samples;
    double *losses = samples.losses;
    for (size_t done = 0; done < draws.count; done += BLOCK) {
        draw_points(draws.seed, draws.first + done, proposal, words, losses, samples.log_weights);
        for (size_t i = 0; i < BLOCK; i += LANES)
            store(losses + i, all(shift) * (load(losses + i) - all(shift / 2)));
        subsample(rate, losses, BLOCK);
        add_samples(&samples, block_size(draws.count - done), terms, term_count, sums);
    }
}
