#include "gtensor/cpu/product/quantize-rows.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"

#include <math.h>
#include <string.h>

typedef struct
{
  const float *input;
  gint64 length, row_bytes;
  int size;
  /* That of uint8. */
  gint32 zero_point;
  GtQuantizedRows *rows;
  float ranges[GT_MAX_THREADS][2];
} Job;

void
gt_quantize_fit_range (const float *range, float *scale, gint32 *zero_point)
{
  /* ONNX's scale for a tensor of zeros would be 0, by which it then divides. */
  *scale = range[1] > range[0] ? (range[1] - range[0]) / G_MAXUINT8 : 1;
  *zero_point = (gint32) rintf (fminf (fmaxf (-range[0] / *scale, 0), G_MAXUINT8));
}

static void
find_range (gint64 begin, gint64 end, int thread, gpointer data)
{
  Job *job = data;

  GT_ISA_SELECT (gt_kernel_quantize_rows)
      ->widen_range (job->ranges[thread], job->input + begin * job->length,
                     (end - begin) * job->length);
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
      char *to = rows->data + row * job->row_bytes;

      memset (to + n_used, 0, job->row_bytes - n_used);
      rows->sums[row] =
          kernel->quantize (to, job->size, job->input + row * job->length, job->length, rows->scale,
                            job->zero_point, rows->zero_point);
    }
}

gboolean
gt_quantize_rows (GtQuantizedRows *rows, const GtTensor *input, GtDType dtype, gint64 padded_length,
                  GError **error)
{
  int n_threads = gt_threads_for (input->numel, GT_GRAIN / 2);
  /* Not zeroed, since its ranges are many. */
  Job job;

  job.input = gt_tensor_data (input);
  job.length = input->sizes[input->rank - 1];
  job.size = (int) gt_dtype_size (dtype);
  job.row_bytes = padded_length * job.size;
  job.rows = rows;

  gint64 n_rows = input->numel / job.length;
  rows->data = gt_alloc_n (n_rows, job.row_bytes + sizeof (gint32), error);
  if (rows->data == NULL)
    return FALSE;
  rows->sums = (gint32 *) (rows->data + n_rows * job.row_bytes);

  float *range = memset (job.ranges, 0, n_threads * sizeof job.ranges[0]);
  gt_parallel_for (n_rows, n_threads, find_range, &job);
  GT_ISA_SELECT (gt_kernel_quantize_rows)
      ->widen_range (range, job.ranges[1], 2 * ((gint64) n_threads - 1));
  gt_quantize_fit_range (range, &rows->scale, &job.zero_point);
  rows->zero_point = job.zero_point + (dtype == GT_INT8 ? G_MININT8 : 0);
  gt_parallel_for (n_rows, n_threads, quantize_range, &job);
  return TRUE;
}
