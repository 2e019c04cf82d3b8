#include "gtensor/cpu/elementwise/ramp.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"
#include "gtensor/cpu/tile.h"

#include <math.h>

/* A block is converted to the vector's dtype while it is in the first-level cache. */
#define BLOCK 1024

typedef struct
{
  GtTensor *vector;
  GtDType dtype; /* the loop's */
  GtRampNumber start;
  GtRampNumber step;
} Ramp;

static void
run_blocks (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Ramp *ramp = data;
  const GtTensor *vector = ramp->vector;
  GtRampLoop loop = GT_ISA_SELECT (gt_kernel_ramp)->loops[ramp->dtype];
  GtTile whole = { gt_tensor_data (vector), vector->dtype,
                   vector->strides[0] * gt_dtype_size (vector->dtype), 0 };
  gboolean is_direct = gt_tile_has_plain_rows (&whole, ramp->dtype);
  _Alignas(GT_ALIGNMENT) char buffer[BLOCK * sizeof (GtRampNumber)];
  GtTile block = gt_tile_packed (buffer, ramp->dtype, BLOCK);

  for (gint64 first = begin; first < end; first += BLOCK)
    {
      GtTile to = gt_tile_at (&whole, first, 0);
      int count = (int) MIN (BLOCK, end - first);

      loop (is_direct ? to.data : block.data, ramp->start, ramp->step, first, count);
      if (!is_direct)
        gt_tile_copy (&to, &block, count, 1);
    }
}

static void
run (Ramp *ramp)
{
  gt_parallel_for (ramp->vector->numel, gt_threads_for (ramp->vector->numel, GT_GRAIN), run_blocks,
                   ramp);
}

void
gt_cpu_integer_ramp (GtTensor *vector, gint64 start, gint64 step)
{
  double reach = fabs ((double) start) + fabs ((double) step * (double) vector->numel);
  /* A vector holds twice as many 32-bit integers, and AVX2 cannot convert 64-bit ones to floats. */
  gboolean is_narrow = reach < G_MAXINT32 && vector->dtype != GT_INT64;

  run (&(Ramp){
      vector, is_narrow ? GT_INT32 : GT_INT64, { .integer = start }, { .integer = step } });
}

void
gt_cpu_real_ramp (GtTensor *vector, double start, double step)
{
  double reach = fabs (start) + fabs (step) * (double) (vector->numel + 1);

  if (reach < G_MAXINT32 && start == trunc (start) && step == trunc (step))
    gt_cpu_integer_ramp (vector, (gint64) start, (gint64) step);
  else
    run (&(Ramp){ vector, GT_FLOAT64, { .real = start }, { .real = step } });
}
