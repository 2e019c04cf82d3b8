#include "gtensor/cpu/product/quantize-rows.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/base/threads.h"
#include "gtensor/cpu/copy.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct
{
  const float *input;
  gint64 length, row_bytes;
  int size;
  gboolean each_row;
  /* From the zero point of uint8 to that of the rows. */
  gint32 shift;
  GtQuantizedRows *rows;
  float range[2];
} Job;

void
gt_quantize_fit_range (const float *range, float *scale, gint32 *zero_point)
{
  /* ONNX's scale for a tensor of zeros would be 0, by which it then divides. */
  *scale = range[1] > range[0] ? (range[1] - range[0]) / G_MAXUINT8 : 1;
  *zero_point = (gint32) rintf (fminf (fmaxf (-range[0] / *scale, 0), G_MAXUINT8));
}

typedef struct
{
  const float *values;
  float (*ranges)[2];
} Survey;

static void
survey_range (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Survey *survey = data;

  GT_ISA_SELECT (gt_kernel_quantize_rows)
      ->widen_range (survey->ranges[thread], survey->values + begin, end - begin);
}

void
gt_quantize_find_range (const float *values, gint64 count, float *range)
{
  gint64 n_threads = gt_threads_for (count, GT_GRAIN / 2);
  float ranges[GT_MAX_THREADS][2];

  memset (ranges, 0, n_threads * sizeof ranges[0]);
  gt_parallel_for (count, (int) n_threads, survey_range, &(Survey){ values, ranges });
  range[0] = range[1] = 0;
  GT_ISA_SELECT (gt_kernel_quantize_rows)->widen_range (range, ranges[0], 2 * n_threads);
}

static void
quantize_range (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Job *job = data;
  const GtQuantizeKernel *kernel = GT_ISA_SELECT (gt_kernel_quantize_rows);
  GtQuantizedRows *rows = job->rows;
  gint64 n_used = job->length * job->size;

  for (gint64 row = begin; row < end; row++)
    {
      const float *values = job->input + row * job->length;
      char *to = rows->data + row * job->row_bytes;
      GtRowScale *own = &rows->scales[row];
      float range[2] = { job->range[0], job->range[1] };
      gint32 zero_point;

      if (job->each_row)
        kernel->widen_range (range, values, job->length);
      gt_quantize_fit_range (range, &own->scale, &zero_point);
      own->zero_point = zero_point + job->shift;
      memset (to + n_used, 0, job->row_bytes - n_used);
      own->sum = kernel->quantize (to, job->size, values, job->length, own->scale, zero_point,
                                   own->zero_point);
    }
}

gboolean
gt_quantize_rows (GtQuantizedRows *rows, const GtTensor *input, gboolean each_row, GtDType dtype,
                  gint64 padded_length, GError **error)
{
  Job job = {
    .input = gt_tensor_data (input),
    .length = input->sizes[input->rank - 1],
    .row_bytes = padded_length * gt_dtype_size (dtype),
    .size = (int) gt_dtype_size (dtype),
    .each_row = each_row,
    .shift = dtype == GT_INT8 ? G_MININT8 : 0,
    .rows = rows,
  };

  gint64 n_rows = input->numel / job.length;
  rows->data = gt_alloc_n (n_rows, job.row_bytes + sizeof (GtRowScale), error);
  if (rows->data == NULL)
    return FALSE;
  rows->scales = (GtRowScale *) (rows->data + n_rows * job.row_bytes);

  if (!each_row)
    gt_quantize_find_range (job.input, input->numel, job.range);
  gt_parallel_for (n_rows, gt_threads_for (input->numel, GT_GRAIN / 2), quantize_range, &job);
  return TRUE;
}

typedef struct
{
  const GtTensor *floats, *levels, *scales;
  _Atomic gboolean has_failed;
} Rounding;

static void
round_weights (gint64 begin, gint64 end, int thread, gpointer data)
{
  Rounding *job = data;
  gint64 length = job->floats->sizes[1];

  for (gint64 row = begin; row < end; row++)
    {
      const float *values = (const float *) gt_tensor_data (job->floats) + row * length;
      float *scale = (float *) gt_tensor_data (job->scales) + row;

      *scale = gt_largest_magnitude (values, length);
      if (!isfinite (*scale))
        job->has_failed = TRUE;
      *scale = fmaxf (*scale / G_MAXINT8, FLT_MIN);
      GT_ISA_SELECT (gt_kernel_quantize_rows)
          ->quantize ((char *) gt_tensor_data (job->levels) + row * length, 1, values, length,
                      *scale, -G_MININT8, 0);
    }
}

GtTensor *
gt_quantize_weights (GtTensor *weight, GtTensor **scales, GError **error)
{
  g_autoptr (GtTensor) floats = gt_cpu_contiguous (weight, GT_FLOAT32, error);
  g_autoptr (GtTensor) levels =
      floats != NULL ? gt_tensor_new (GT_INT8, gt_tensor_sizes (weight), error) : NULL;
  if (levels == NULL
      || !gt_replace (scales, gt_tensor_new (GT_FLOAT32, GT_INTS (weight->sizes[0]), error)))
    return NULL;

  Rounding job = { floats, levels, *scales };
  gt_parallel_for (weight->sizes[0], gt_threads_for (weight->numel, GT_GRAIN), round_weights, &job);
  if (job.has_failed)
    return gt_fail_null (error, GT_ERROR_ARGUMENT,
                         _ ("an element is not finite, or is too large for %s"), "int8");
  return g_steal_pointer (&levels);
}
