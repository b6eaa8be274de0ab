/* family.h: picks liquid-dsp's real or complex family of filters by WIDTH. The taps are real in both. */
#ifndef BENCH_LIQUID_FAMILY_H
#define BENCH_LIQUID_FAMILY_H

#include "../shape.h"
#include "../window.h"

#include <liquid/liquid.h>

#if WIDTH == 1
#define LIQUID(object, method) object##_rrrf_##method
#else
#define LIQUID(object, method) object##_crcf_##method
#endif

#endif
