/* Discrete Fourier transforms of any length, in O(n log n). */
#pragma once

#include "gtensor/core/tensor.h"

typedef struct
{
  gint64 length;
  /* Float32 or float64: what it computes in. */
  GtDType precision;
  gboolean is_inverse;
  /* The signal is real, so the spectrum has only its first length / 2 + 1 bins. */
  gboolean is_real;
  double scale;
} GtFft;

/* Transforms each line of @input along @dim, padded with zeros if it is short. @window is NULL, or
 * the factors of a signal's line, broadcast to its sizes. */
gboolean gt_cpu_fft (const GtFft *fft, GtTensor *output, GtTensor *input, GtTensor *window, int dim,
                     GError **error);
