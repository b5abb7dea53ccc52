/* The Laplace mechanism, in units of the noise's scale. A coordinate whose two means are `shift`
 * apart has a privacy loss between -shift and shift. */

#define LN3 1.0986122886681098

/* The loss of the mechanism's own output. Noise of either sign is -log(2 u) where it is positive,
 * and only then does it move the loss. */
FUNCTION Reals real_loss(Reals shift, Words word) {
    Reals noise = -logarithm(all(2) * uniform(word, 52));
    return multiply_add(all(-2), smaller(larger(noise, all(0)), shift), shift);
}

/* The loss of an output drawn in equal parts from either batch, and evenly between the means. */
FUNCTION Reals proposed_loss(Reals shift, Reals real, Words word) {
    Reals part = all(3) * uniform(word, 52);
    Reals even = shift * multiply_add(all(2), part, all(-5));
    return choose(less(part, all(1)), real, choose(less(part, all(2)), -real, even));
}

/* The second batch's density over the proposal's. `log_even` is log(2 / shift) + shift / 2. */
FUNCTION Reals proposed_log_weight(Reals shift, Reals log_even, Reals loss) {
    Mask between = less(larger(loss, -loss), shift);
    Reals even = choose(between, multiply_add(all(0.5), loss, log_even), all(NO_WEIGHT));
    Reals top = larger(larger(loss, all(0)), even);
    Reals sum = exponential(-top) + exponential(loss - top) + exponential(even - top);
    return all(LN3) - top - logarithm(sum);
}

FUNCTION void draw_coordinate(const uint64_t *noise, const uint64_t *choices, double shift,
                              double *total_losses, Samples *samples) {
    Reals log_even = all(log(2 / shift) + shift / 2);
    for (size_t i = 0; i < BLOCK; i += LANES) {
        Reals real = real_loss(all(shift), load_words(noise + i));
        store(total_losses + i, load(total_losses + i) + real);
        store(samples->losses + i, proposed_loss(all(shift), real, load_words(choices + i)));
    }
    for (size_t i = 0; i < BLOCK; i += LANES)
        store(samples->log_weights + i,
              proposed_log_weight(all(shift), log_even, load(samples->losses + i)));
}

FUNCTION double sample_laplace(Draws draws, const double *shifts, size_t coordinates,
                               const Term *terms, size_t term_count, Sums *sums) {
    uint64_t noise[BLOCK], choices[BLOCK];
    Samples samples;
    double largest = 0;
    for (size_t done = 0; done < draws.count; done += BLOCK) {
        double total_losses[BLOCK] = {0};
        size_t count = block_size(draws.count - done);
        for (size_t d = 0; d < coordinates; d++) {
            draw_words(draws.seed, d, draws.first + done, BLOCK, noise, choices);
            draw_coordinate(noise, choices, shifts[d], total_losses, &samples);
            add_samples(&samples, count, terms + d * term_count, term_count, sums + d * term_count);
        }
        for (size_t i = 0; i < count; i++) largest = fmax(largest, fabs(total_losses[i]));
    }
    return largest;
}
