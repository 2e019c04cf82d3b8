/* Pooling with any padding on each side, which the public operators cannot ask for. */
#pragma once

#include "gtensor/cpu/resample/resample.h"
#include "gtensor/ops/convolution/window.h"

/* The result is strided, in the input's memory order, and has @shape, to which the caller has
 * fitted the window. A last window may reach past the padding, and that part never counts. With no
 * @window the pooling is adaptive. Means take floats only. */
GtTensor *gt_pool (GtTensor *input, GtPoolKind kind, const GtWindow *window, const GtShape *shape,
                   GError **error);

/* What follows reads only the sizes of @input, and serves the gradients too. */

/* Fills the zeroed @resampling with what gt_pool() runs on an input that is not empty. */
gboolean gt_pool_plan (GtResampling *resampling, const GtTensor *input, GtPoolKind kind,
                       const GtWindow *window, const GtShape *shape, GError **error);

/* The checked arguments of a public operator. */
typedef struct
{
  GtPoolKind kind;
  gboolean is_adaptive;
  GtWindow window;
  GtShape shape;
  /* Whether oneDNN can run it, and the window to give oneDNN: its padding is grown to hold
   * ceil_mode's last, partial window. */
  gboolean suits_dnnl;
  GtWindow grown;
} GtPooling;

gboolean gt_pooling_init (GtPooling *pooling, const GtTensor *input, GtPoolKind kind, int rank,
                          GtWindowArgs args, gboolean ceil_mode, GError **error);

gboolean gt_pooling_init_adaptive (GtPooling *pooling, const GtTensor *input, GtPoolKind kind,
                                   GtInts sizes, GError **error);
