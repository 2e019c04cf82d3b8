/* One pass of resampling: along one dimension of a box of elements. */
#pragma once

#include "gtensor/cpu/kernel.h"
#include "gtensor/cpu/resample/resample.h"

/* Lines that are resampled side by side, to fill the vectors. */
#define GT_PASS_LANES 16

/* The preferred number of elements in each of a pass's two packing buffers. */
#define GT_PASS_PACK_ITEMS 16384

/* An output with this many adjacent taps fills the vectors by itself. */
#define GT_PASS_MANY_TAPS 64

typedef struct GtPass GtPass;

/* Makes each output row from whole input rows, all of @width contiguous elements. The strides from
 * row to row count elements. */
typedef void (*GtPassFunc) (const GtPass *pass, gpointer to, gint64 to_stride, gconstpointer from,
                            gint64 from_stride, gint64 width);

struct GtPass
{
  GtPassFunc func;
  GtDType dtype; /* what func works in, and the weights' */
  int dim;
  const GtTapRange *ranges;
  const char *weights;
  gint64 n_weights;
  gint64 step;
  gint64 most_taps;
  /* The input that the box starts with. */
  gint64 first_input;
  gint64 n_outputs;
  /* Whether results become the nearest integer from lowest to highest. */
  gboolean rounds;
  double lowest;
  double highest;
};

/* Dimension 0 is the innermost, and strides count bytes. */
typedef struct
{
  char *data;
  GtDType dtype;
  int rank;
  gint64 sizes[GT_MAX_RANK];
  gint64 strides[GT_MAX_RANK];
} GtBox;

/* The span of inputs that @count outputs need. */
GtTapRange gt_pass_find_inputs (const GtPass *pass, gint64 first_output, gint64 count);

/* @packs has space for twice @pack_items, which are GT_PASS_LANES lines or the whole of a box. */
void gt_pass_run (const GtPass *pass, const GtBox *to, const GtBox *from, char *packs,
                  gint64 pack_items);

typedef struct
{
  GtPassFunc funcs[GT_N_RESAMPLE_KINDS][GT_N_DTYPES];
} GtResampleKernel;

GT_ISA_DECLARE (GtResampleKernel, gt_kernel_resample);
