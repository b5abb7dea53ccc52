/* The kernels, written once over a path's primitives. Each header uses those above it. */
#include <math.h>
#include <string.h>

#include "philox.h"
#include "elementary.h"
#include "terms.h"
#include "gaussian.h"
#include "mixture.h"
#include "laplace.h"

const Kernels KERNELS = {
    sample_gaussian, sample_mixture, sample_laplace, draw_words, exp_in_place, log_in_place,
};
