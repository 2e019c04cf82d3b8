#include "gtensor/ops/dispatch/formula.h"
#include "gtensor/ops/signal/fourier.h"

/* Their results or operands are complex, so a backward pass refuses them before it starts. */
GT_GRADIENT_FROM (fft, gt_pass_backward);
GT_GRADIENT_FROM (ifft, gt_pass_backward);
GT_GRADIENT_FROM (rfft, gt_pass_backward);
GT_GRADIENT_FROM (stft, gt_pass_backward);
GT_GRADIENT_FROM (istft, gt_pass_backward);

/* Only a real spectrum gets here. Each of its bins adds a cosine to the signal, and those that also
 * stand for their conjugates add it twice. */
GT_FORMULA (irfft, .linear_in = GT_ARG (0))
{
  gint64 dim = back->args[2].integer + (back->args[2].integer < 0 ? back->grad->rank : 0);
  gint64 n = back->grad->sizes[dim], n_bins = OPERAND (0)->sizes[dim];
  gint64 n_doubled = MIN ((n - 1) / 2, n_bins - 1);
  GtTensor *bins = DO (real, DO (rfft, DO (transpose, back->grad, dim, -1), n, -1,
                                 gt_fft_norm_swap (back->args[3].choice)));
  GtTensor *once = DO (pad, bins, GT_INTS (0, n_bins - (n / 2 + 1)), GT_PAD_MODE_CONSTANT, NULL);
  GtTensor *again = DO (pad, DO (narrow, bins, -1, 1, n_doubled),
                        GT_INTS (1, n_bins - 1 - n_doubled), GT_PAD_MODE_CONSTANT, NULL);

  return DO (transpose, DO (add, once, again), dim, -1);
}
