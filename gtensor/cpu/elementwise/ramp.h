/* Sets element i of a vector, of any dtype and stride, to start + i * step. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/kernel.h"

/* Exact, provided that every element is within int64. */
void gt_cpu_integer_ramp (GtTensor *vector, gint64 start, gint64 step);

/* Computed in float64. */
void gt_cpu_real_ramp (GtTensor *vector, double start, double step);

typedef union
{
  gint64 integer;
  double real;
} GtRampNumber;

/* Writes @count elements from number @first on, in the dtype of the loop. */
typedef void (*GtRampLoop) (gpointer to, GtRampNumber start, GtRampNumber step, gint64 first,
                            int count);

typedef struct
{
  GtRampLoop loops[GT_N_DTYPES];
} GtRampKernel;

GT_ISA_DECLARE (GtRampKernel, gt_kernel_ramp);
