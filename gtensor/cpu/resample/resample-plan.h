/* How one resampling is cut into boxes. */
#pragma once

#include "gtensor/cpu/resample/resample-pass.h"

typedef struct
{
  /* Dimensions are numbered in the output's memory order, here and in the passes. */
  GtBox input;
  GtBox output;
  GtDimSet resampled_dims;
  int n_passes;
  GtPass passes[GT_MAX_RANK];

  /* Of the output. The last box along a dimension may be shorter. */
  gint64 box_sizes[GT_MAX_RANK];
  gint64 n_boxes;
  /* A thread's memory is two buffers for results between passes, then two for packing. */
  gint64 between_items;
  gint64 pack_items;
  gint64 thread_bytes;
  char *memory;
} GtResamplePlan;

/* Works out the boxes and how much memory they need, from the tensors and the passes. */
gboolean gt_resample_plan_boxes (GtResamplePlan *plan, GError **error);
