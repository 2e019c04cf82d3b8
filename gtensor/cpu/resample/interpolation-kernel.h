/* The weight functions of linear and cubic interpolation. */
#pragma once

#include "gtensor/cpu/resample/resample.h"

/* Keys' cubic has one free parameter. The sharp value is OpenCV's, and the smooth one Pillow's. */
#define GT_SHARP_CUBIC (-0.75)
#define GT_SMOOTH_CUBIC (-0.5)

/* Up to here float32 holds every multiple of 0.5 exactly. */
#define GT_MAX_FLOAT_POSITION (1 << 23)

typedef struct
{
  /* 1 is linear, and 2 cubic. */
  int radius;
  double cubic;
  /* At least 1. To antialias, it is the number of inputs that one output replaces. */
  double stretch;
  /* Whether taps past an edge are left out, or else repeat the edge. */
  gboolean drops_outside;
} GtInterpolationKernel;

/* The weight of an input at @distance, before any stretch. */
double gt_interpolation_kernel_weigh (const GtInterpolationKernel *kernel, double distance);

gboolean gt_interpolation_kernel_init_taps (const GtInterpolationKernel *kernel, GtTaps *taps,
                                            gint64 n_inputs, gint64 n_outputs, GError **error);

/* Sets the taps of @output, with weights that add up to 1. Input i lies at @position i. */
void gt_interpolation_kernel_set_taps (const GtInterpolationKernel *kernel, GtTaps *taps,
                                       gint64 n_inputs, gint64 output, double position);
