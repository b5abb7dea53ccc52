/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). The seed is its key; its 128-bit counter
 * is our counter, then our stream. So any sample can be drawn without those before it. */

#define PHILOX_ROUNDS 10
/* Rounds wait on each other, so this many vectors go through them side by side. */
#define ABREAST 2
#define LOW_HALF 0xffffffffu

/* Each 32-bit word rides in the low half of a lane; the high half is never read. */
typedef struct { Words a, b, c, d; } PhiloxState;

FUNCTION PhiloxState philox_round(PhiloxState x, const Words key[2]) {
    Words first = multiply_low_halves(x.a, all_words(0xd2511f53u));
    Words second = multiply_low_halves(x.c, all_words(0xcd9e8d57u));
    PhiloxState next = {(second >> 32) ^ (x.b ^ key[0]), second, (first >> 32) ^ (x.d ^ key[1]),
                        first};
    return next;
}

/* The low and the high 64 bits of the outputs for `count` consecutive counters. The arrays have
 * room for whole blocks. */
FUNCTION void draw_words(uint64_t seed, uint64_t stream, uint64_t counter, size_t count,
                         uint64_t *low, uint64_t *high) {
    Words keys[PHILOX_ROUNDS][2];
    for (uint64_t round = 0; round < PHILOX_ROUNDS; round++) {
        keys[round][0] = all_words(seed + round * 0x9e3779b9u);
        keys[round][1] = all_words((seed >> 32) + round * 0xbb67ae85u);
    }
    for (size_t first = 0; first < count; first += ABREAST * LANES) {
        PhiloxState x[ABREAST];
        for (size_t v = 0; v < ABREAST; v++) {
            Words counters = all_words(counter + first + v * LANES) + lane_numbers();
            x[v] = (PhiloxState){counters, counters >> 32, all_words(stream),
                                 all_words(stream >> 32)};
        }
        for (int round = 0; round < PHILOX_ROUNDS; round++)
            for (size_t v = 0; v < ABREAST; v++) x[v] = philox_round(x[v], keys[round]);
        for (size_t v = 0; v < ABREAST; v++) {
            store_words(low + first + v * LANES, (x[v].a & LOW_HALF) | (x[v].b << 32));
            store_words(high + first + v * LANES, (x[v].c & LOW_HALF) | (x[v].d << 32));
        }
    }
}

/* The middle of one of 2^bits equal parts of (0, 1), chosen by the word's low bits (at most 52). */
FUNCTION Reals uniform(Words word, int bits) {
    Reals from_one = from_bits(((word << (64 - bits)) >> 12) | bits_of(all(1)));
    return from_one - all(1 - 0.5 / (double)((uint64_t)1 << bits));
}
