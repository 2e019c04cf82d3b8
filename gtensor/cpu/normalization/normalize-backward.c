/* Samples are cut into parts that each add up their own gradients of weight and bias. The parts do
 * not depend on the number of threads, so neither does the result. */
#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"
#include "gtensor/core/contiguous.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/normalization/normalize.h"

#define MAX_PARTS 64
#define MIN_PART_SAMPLES 16

typedef struct
{
  GtTensor *input_grad, *grad, *input, *weight, *sums;
  GtNormRow row;
  gint64 n_samples;
} Job;

/* A task is one group of one part. */
static void
run_task (gint64 task, int thread, gpointer data)
{
  const Job *job = data;
  gint64 n_groups = job->weight->sizes[0];
  gint64 group = task % n_groups;
  GtNormRow row = job->row;

  row.weight = gt_contiguous_element (job->weight, group * row.n_weights);
  row.weight_grad = gt_contiguous_element (job->sums, task * row.n_weights);
  row.bias_grad = gt_contiguous_element (job->sums, job->sums->numel / 2 + task * row.n_weights);

  gint64 part_samples = gt_ceil_div (job->n_samples, job->sums->sizes[1]);
  gint64 first = task / n_groups * part_samples;
  for (gint64 sample = first; sample < MIN (first + part_samples, job->n_samples); sample++)
    {
      gint64 start = (sample * n_groups + group) * row.length;

      row.grad = gt_contiguous_element (job->grad, start);
      row.input = gt_contiguous_element (job->input, start);
      row.input_grad = gt_contiguous_element (job->input_grad, start);
      GT_ISA_SELECT (gt_kernel_norm_backward)->loops[job->input->dtype](&row);
    }
}

GtTensor *
gt_normalize_rows_backward (GtTensor *input_grad, GtTensor *grad, GtTensor *input, GtTensor *weight,
                            gint64 length, GtNorm norm, GError **error)
{
  gint64 n_groups = weight->sizes[0];
  gint64 n_samples = input->numel / length / n_groups;
  gint64 n_parts = MIN (gt_ceil_div (n_samples, MIN_PART_SAMPLES), MAX_PARTS);
  GtTensor *sums = gt_tensor_new (input->dtype, GT_INTS (2, n_parts, weight->numel), error);
  if (sums == NULL)
    return NULL;

  Job job = { .input_grad = input_grad,
              .grad = grad,
              .input = input,
              .weight = weight,
              .sums = sums,
              .row = { norm, length, weight->sizes[1] },
              .n_samples = n_samples };
  gt_cpu_fill_int (sums, 0);
  gt_parallel_tasks (n_parts * n_groups,
                     (int) MIN (gt_threads_for (input->numel, GT_GRAIN / 4), n_parts * n_groups),
                     run_task, &job);
  return sums;
}
