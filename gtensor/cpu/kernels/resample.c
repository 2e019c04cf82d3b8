#include "gtensor/cpu/resample.h"

#include "gtensor/cpu/kernels/loops.h"

#include <tgmath.h>

#define WEIGHTED_SUM(dtype, T, name)                                                               \
  static void name##_##dtype (char *const *lanes, const gint64 *lengths, gpointer scratch,         \
                              gconstpointer data)                                                  \
  {                                                                                                \
    const GtResampling *resampling = data;                                                         \
    const GtTaps *taps = resampling->taps;                                                         \
    T *out = (T *) lanes[0];                                                                       \
                                                                                                   \
    for (gint64 i = 0; i < taps->n_outputs; i++)                                                   \
      {                                                                                            \
        const T *in = (T *) lanes[1] + taps->ranges[i].first;                                      \
        const T *weights = (const T *) resampling->weights + i * taps->max_count;                  \
        gint64 count = taps->ranges[i].count;                                                      \
        T sum = 0;                                                                                 \
                                                                                                   \
        _Pragma ("omp simd reduction(+ : sum)") for (gint64 tap = 0; tap < count; tap++) sum +=    \
            weights[tap] * in[tap];                                                                \
        out[i] = resampling->rounds ? floor (sum + (T) 0.5) : sum;                                 \
      }                                                                                            \
  }

#define LARGEST(dtype, T, name)                                                                    \
  static void name##_##dtype (char *const *lanes, const gint64 *lengths, gpointer scratch,         \
                              gconstpointer data)                                                  \
  {                                                                                                \
    const GtTaps *taps = ((const GtResampling *) data)->taps;                                      \
    T *out = (T *) lanes[0];                                                                       \
                                                                                                   \
    for (gint64 i = 0; i < taps->n_outputs; i++)                                                   \
      {                                                                                            \
        const T *in = (T *) lanes[1] + taps->ranges[i].first;                                      \
        T largest = in[0];                                                                         \
                                                                                                   \
        for (gint64 tap = 1; tap < taps->ranges[i].count; tap++)                                   \
          largest = GT_MAXIMUM (largest, in[tap * taps->step]);                                    \
        out[i] = largest;                                                                          \
      }                                                                                            \
  }

GT_FLOATS (WEIGHTED_SUM, resample_sum)
GT_KERNEL_TABLE (GtLaneKernel, resample_sum, GT_FLOATS);

GT_ORDERED (LARGEST, resample_max)
GT_KERNEL_TABLE (GtLaneKernel, resample_max, GT_ORDERED);
