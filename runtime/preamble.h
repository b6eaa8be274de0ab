/* preamble.h: what generated code asks of the C compiler, so that it needs no flags to be right or quiet. */
#ifndef WEIR_PREAMBLE_H
#define WEIR_PREAMBLE_H

/* The code follows a StreamIt program, which may well have unused variables and needless comparisons. */
#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wself-assign"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#endif

/* Whether a product and a sum may be rounded once, from here on. Where the bits must not depend on the sizes of calls,
 * the source alone must decide that, and not how the C compiler has unrolled a loop. */
#if defined(__clang__) && defined(WEIR_SAME_BITS)
#define WEIR_FUSE_PRODUCTS _Pragma("clang fp contract(on)")
#define WEIR_ROUND_PRODUCTS _Pragma("clang fp contract(off)")
#define WEIR_ROUND_PRODUCTS_HERE WEIR_ROUND_PRODUCTS /* opens a function */
#elif defined(__GNUC__) && defined(WEIR_SAME_BITS)
#define WEIR_ROUND_PRODUCTS_HERE
#define WEIR_FUSE_PRODUCTS _Pragma("GCC optimize(\"fp-contract=off\")")
#define WEIR_ROUND_PRODUCTS WEIR_FUSE_PRODUCTS
#elif defined(__clang__)
#define WEIR_FUSE_PRODUCTS _Pragma("clang fp contract(fast)")
#define WEIR_ROUND_PRODUCTS _Pragma("clang fp contract(off)")
#elif defined(__GNUC__)
#define WEIR_FUSE_PRODUCTS _Pragma("GCC optimize(\"fp-contract=fast\")")
#define WEIR_ROUND_PRODUCTS _Pragma("GCC optimize(\"fp-contract=off\")")
#else
#define WEIR_FUSE_PRODUCTS
#define WEIR_ROUND_PRODUCTS _Pragma("STDC FP_CONTRACT OFF")
#endif

#endif
