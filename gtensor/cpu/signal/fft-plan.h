/* The tables of a Fourier transform, which are cached, and the kernel that reads them.
 *
 * A complex transform of size = depth × width points lies in vectors: lane l of vector j has point
 * j × width + l. Stockham passes transform all lanes at once, and a last pass combines the lanes.
 * Other lengths become a convolution of such a size with a chirp (Bluestein's method). A real
 * signal of even length is transformed as half as many complex points. A short line would not fill
 * the vectors, so it has a width of 1, and other lines take the other lanes. */
#pragma once

#include "gtensor/cpu/kernel.h"
#include "gtensor/cpu/signal/fft.h"

/* A larger prime factor costs more than the convolution. */
#define GT_FFT_MAX_RADIX 31

typedef struct GtFftKernel GtFftKernel;

/* Each table holds complex numbers in the precision of the kernel, and may be read for two vectors
 * past its end. W(n) is exp (−2πi / n). */
typedef struct
{
  GtObject object;
  const GtFftKernel *kernel;
  gint64 length;
  gboolean is_real, is_short;
  /* The length of the complex transform, and that of the passes. */
  gint64 points, size;
  gint64 depth;
  int width;
  /* Of the passes, then 0. */
  guint8 radices[64];
  /* The powers of W(depth), and of W(width). */
  gpointer roots, width_roots;
  /* For each k below the depth, a vector of the real parts of W(size)^(k × lane), then one of the
   * imaginary parts. */
  gpointer lane_roots;
  /* If size > points: the chirp, and the transform of what is convolved with. */
  gpointer chirp, filter;
  /* If points < length: −i × the powers of W(length), up to points / 2. */
  gpointer real_roots;
  /* The elements of the buffers that a transform needs. */
  gint64 pass_items, line_items;
  gsize n_bytes;
} GtFftPlan;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtFftPlan, gt_unref)

/* What the kernel's lane function takes as data. */
typedef struct
{
  const GtFftPlan *plan;
  const GtFft *fft;
  gboolean has_window;
} GtFftJob;

struct GtFftKernel
{
  GtDType dtype;
  int n_lanes;
  /* Its lanes are the output, the input and perhaps the window. */
  GtLaneFunc transform_line;
  GtLaneBatchFunc transform_short_lines;
  /* Transforms size points in place, with two buffers of pass_items in @scratch. */
  void (*run_passes) (const GtFftPlan *plan, gpointer points, double scale, gpointer scratch);
};

GtFftPlan *gt_fft_plan_get (const GtFft *fft, GError **error);

/* For transform_line: two buffers for the passes, two for a line, and one for a convolution. */
static inline gsize
gt_fft_plan_scratch_bytes (const GtFftPlan *plan)
{
  gint64 n_items =
      2 * plan->pass_items + (plan->chirp != NULL ? plan->pass_items : 0) + 2 * plan->line_items;

  return n_items * 2 * gt_dtype_size (plan->kernel->dtype);
}

/* Empties the cache. */
void gt_fft_plans_trim (void);
