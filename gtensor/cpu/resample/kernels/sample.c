/* Merges weighted pixels a vector of channels at a time, with the running result in a register. */
#include "gtensor/cpu/resample/sample.h"

#include "gtensor/cpu/simd/row-vectors.h"

/* clang-format off */
#define TERM(Type, T, tap) (GT_ROW_AT (Type, in, taps[tap].offset + c) * (T) taps[tap].weight)

#define MERGE_CHANNELS(Type, T, MERGE) \
  { \
    Type total = is_new ? (Type) TERM (Type, T, 0) : GT_ROW_AT (Type, out, c); \
    for (int tap = is_new; tap < n_taps; tap++) \
      total = MERGE (total, TERM (Type, T, tap)); \
    *(Type *) (out + c) = total; \
  }

#define MERGE_TAPS(dtype, T, name, MERGE) \
  static void name##_##dtype (gpointer to, gconstpointer images, gint64 n_channels, \
                              const GtSampleTap *taps, int n_taps, gboolean is_new) \
  { \
    GT_ROW_VECTOR (T); \
    const T *in = images; \
    T *out = to; \
    gint64 c = 0; \
    for (; c + N <= n_channels; c += N) \
      MERGE_CHANNELS (V, T, MERGE##_VECTORS) \
    for (; c < n_channels; c++) \
      MERGE_CHANNELS (T, T, MERGE) \
  }

GT_FLOATS (MERGE_TAPS, sum, GT_MERGE_SUM)
GT_FLOATS (MERGE_TAPS, max, GT_MERGE_MAX)

const GtSampleKernel GT_ISA_NAME (gt_kernel_sample) = { {
  [GT_SAMPLE_SUM] = { GT_FLOATS (GT_TABLE_ENTRY, sum) },
  [GT_SAMPLE_MAX] = { GT_FLOATS (GT_TABLE_ENTRY, max) },
} };
/* clang-format on */
