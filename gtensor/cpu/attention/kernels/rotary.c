#include "gtensor/cpu/attention/rotary.h"

#include "gtensor/cpu/simd/loops.h"

/* clang-format off */
#define EACH_PAIR(first, second) \
  GT_SIMD for (gint64 i = 0; i < n_pairs; i++) \
    { \
      T a = in[first], b = in[second]; \
      out[first] = a * cosines[i] - b * sines[i]; \
      out[second] = a * sines[i] + b * cosines[i]; \
    }

#define ROTATE(dtype, Type, name) \
  static void name##_##dtype (char *const *lanes, const gint64 *lengths, gpointer scratch, \
                              gconstpointer is_interleaved) \
  { \
    typedef Type T; \
    T *out = (T *) lanes[0]; \
    const T *in = (T *) lanes[1], *cosines = (T *) lanes[2], *sines = (T *) lanes[3]; \
    gint64 n_pairs = lengths[2]; \
    if (*(const gboolean *) is_interleaved) \
      { EACH_PAIR (2 * i, 2 * i + 1) } \
    else \
      { EACH_PAIR (i, i + n_pairs) } \
    for (gint64 i = 2 * n_pairs; i < lengths[0]; i++) \
      out[i] = in[i]; \
  }
/* clang-format on */

GT_FLOATS (ROTATE, rotate)
GT_KERNEL_TABLE (GtLaneKernel, rotate, GT_FLOATS);
