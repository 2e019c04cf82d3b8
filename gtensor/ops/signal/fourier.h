#pragma once

#include "gtensor/cpu/signal/fft.h"
#include "gtensor/ops/operators.h"

/* The value of a length that is left to its default. */
#define GT_DEFAULT_LENGTH (-1)

/* The scaling under which the opposite transform has the same factor. */
static inline GtFftNorm
gt_fft_norm_swap (GtFftNorm norm)
{
  return norm == GT_FFT_NORM_BACKWARD  ? GT_FFT_NORM_FORWARD
         : norm == GT_FFT_NORM_FORWARD ? GT_FFT_NORM_BACKWARD
                                       : norm;
}

/* Completes @fft, whose length and direction are set, and runs it along @dim into a new tensor of
 * the call's dtype. @input is no longer than the transform takes. @window is as for gt_cpu_fft().
 */
GtTensor *gt_fourier_run (const GtCall *call, GtFft fft, GtFftNorm norm, GtTensor *input,
                          GtTensor *window, int dim, GError **error);
