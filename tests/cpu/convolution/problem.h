/* Random convolutions, and their definition. */
#pragma once

#include "gtensor/cpu/convolution/layer.h"
#include "tests/support/support.h"

#define between(low, high) g_test_rand_int_range (low, (high) + 1)

typedef struct
{
  GtConvolution convolution;
  GtShape input, weight, output;
} Problem;

static inline double
at (const GtTensor *tensor, gint64 position)
{
  return tensor_at (tensor, gt_tensor_sizes (tensor), position);
}

static inline double
convolve_at (const Problem *problem, const GtTensor *input, const GtTensor *weight, gint64 position)
{
  const GtWindow *window = &problem->convolution.window;
  gint64 places[GT_MAX_WINDOW_RANK] = { 0 };
  gint64 n_outputs = weight->sizes[0], n_terms = weight->numel / n_outputs;
  double sum = 0;

  for (gint64 d = window->rank - 1; d >= 0; position /= problem->output.sizes[2 + d--])
    places[d] = position % problem->output.sizes[2 + d];

  gint64 filter = position % n_outputs;
  gint64 first_channel = position / n_outputs * input->sizes[1]
                         + filter / (n_outputs / problem->convolution.groups) * weight->sizes[1];
  for (gint64 term = 0; term < n_terms; term++)
    {
      gint64 rest = term, pixel = 0, area = 1;
      gboolean is_inside = TRUE;

      for (gint64 d = window->rank - 1; d >= 0; d--)
        {
          gint64 place = places[d] * window->stride[d]
                         + rest % window->kernel[d] * window->dilation[d]
                         - window->padding_before[d];

          is_inside &= place >= 0 && place < input->sizes[2 + d];
          pixel += place * area;
          area *= input->sizes[2 + d];
          rest /= window->kernel[d];
        }
      if (is_inside)
        sum += at (weight, filter * n_terms + term)
               * at (input, (first_channel + rest) * area + pixel);
    }
  return sum;
}

static inline Problem
random_window (int rank, gint64 groups, gint64 channels, gint64 outputs)
{
  Problem problem = { { { rank }, groups },
                      { 0, { between (1, 2), groups * channels } },
                      { 0, { groups * outputs, channels } } };
  GtWindow *window = &problem.convolution.window;

  for (int d = 0; d < rank; d++)
    {
      window->kernel[d] = between (0, 1) ? 3 : between (1, 4);
      window->stride[d] = between (1, 2);
      window->dilation[d] = between (0, 2) ? 1 : 2;
      window->padding_before[d] = between (0, 3);
      window->padding_after[d] = between (0, 3);
      problem.input.sizes[2 + d] = between (1, rank < 3 ? 24 : 5);
    }
  return problem;
}

/* Sets the sizes that follow from the window. With none it is a linear layer, whose sizes are those
 * of an image of one pixel. */
static inline void
complete_problem (Problem *problem)
{
  const GtWindow *window = &problem->convolution.window;

  problem->input.rank = problem->weight.rank = (int) window->rank + 2;
  problem->output =
      (GtShape){ problem->input.rank, { problem->input.sizes[0], problem->weight.sizes[0] } };
  for (int d = 0; d < window->rank; d++)
    {
      gint64 padding = window->padding_before[d] + window->padding_after[d];

      problem->input.sizes[2 + d] =
          MAX (problem->input.sizes[2 + d], gt_window_extent (window, d) - padding);
      problem->weight.sizes[2 + d] = window->kernel[d];
      problem->output.sizes[2 + d] =
          (problem->input.sizes[2 + d] + padding - gt_window_extent (window, d)) / window->stride[d]
          + 1;
    }
}
