/* Reads images at arbitrary points. Each point merges weighted pixels, all channels at once. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/core/window.h"
#include "gtensor/cpu/isa.h"

typedef enum
{
  GT_SAMPLE_SUM,
  GT_SAMPLE_MAX,
  GT_N_SAMPLE_KINDS
} GtSampleKind;

/* The taps of one point along one dimension. Every index lies within the image. */
typedef struct
{
  int count;
  gint64 indices[4];
  double weights[4];
} GtAxisTaps;

typedef struct GtSampler GtSampler;

/* Adds every combination of the taps in @axes, one for each dimension after the channels, of image
 * @batch. Their weights are multiplied with each other and with @weight. */
void gt_sampler_add (GtSampler *sampler, gint64 batch, const GtAxisTaps *axes, double weight);

/* Adds the taps of a point. With none, the point is 0. It runs on any thread. */
typedef void (*GtPointFunc) (GtSampler *sampler, gint64 point, gconstpointer data);

/* @images has sizes (batch, channels, …), with 1 to GT_MAX_WINDOW_RANK more. The result is
 * contiguous, with the sizes of @points and then the channels. It is float32 if that is the compute
 * dtype of @images, and else float64. */
GtTensor *gt_sample (GtTensor *images, GtInts points, GtSampleKind kind, GtPointFunc func,
                     gconstpointer data, GError **error);

typedef struct
{
  gint64 offset;
  double weight;
} GtSampleTap;

/* Merges at least one tap into @out, which holds nothing yet if it @is_new. */
typedef void (*GtMergeTaps) (gpointer out, gconstpointer images, gint64 n_channels,
                             const GtSampleTap *taps, int n_taps, gboolean is_new);

typedef struct
{
  GtMergeTaps funcs[GT_N_SAMPLE_KINDS][GT_N_DTYPES];
} GtSampleKernel;

GT_ISA_DECLARE (GtSampleKernel, gt_kernel_sample);
