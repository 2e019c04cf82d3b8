/* The output is cut into boxes, which are N-dimensional tiles. A thread takes a box through every
 * pass, from the inputs that it needs, so intermediate results are small and stay in the cache.
 * Neighbouring boxes repeat a little work where their taps overlap. */
#include "gtensor/cpu/resample/resample.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/resample/resample-plan.h"
#include "gtensor/cpu/tile.h"

#include <math.h>

gboolean
gt_taps_init (GtTaps *taps, gint64 n_outputs, gint64 n_weights, GError **error)
{
  *taps = (GtTaps){ .n_outputs = n_outputs, .n_weights = n_weights, .step = 1 };
  if (!gt_sizes_check (GT_INTS (n_outputs, n_weights), error))
    return FALSE;

  gsize weights_bytes = n_outputs * n_weights * sizeof *taps->weights;
  taps->ranges = gt_alloc (n_outputs * sizeof *taps->ranges, error);
  taps->weights = taps->ranges != NULL ? gt_alloc (weights_bytes, error) : NULL;
  if (taps->weights == NULL)
    return FALSE;
  memset (taps->weights, 0, weights_bytes);
  return TRUE;
}

void
gt_resampling_clear (GtResampling *resampling)
{
  for (int dim = 0; dim < GT_MAX_RANK; dim++)
    {
      gt_free (resampling->taps[dim].ranges);
      gt_free (resampling->taps[dim].weights);
    }
}

static void
run_box (const GtResamplePlan *plan, gint64 index, char *memory)
{
  GtDType dtype = plan->passes[0].dtype;
  gint64 between_bytes = plan->between_items * gt_dtype_size (dtype);
  gint64 starts[GT_MAX_RANK];
  GtPass passes[GT_MAX_RANK];
  GtBox from = plan->input;
  GtBox output = plan->output;

  for (int dim = 0; dim < output.rank; dim++)
    {
      gint64 n_boxes = gt_ceil_div (output.sizes[dim], plan->box_sizes[dim]);

      starts[dim] = index % n_boxes * plan->box_sizes[dim];
      index /= n_boxes;
      from.sizes[dim] = output.sizes[dim] =
          MIN (plan->box_sizes[dim], output.sizes[dim] - starts[dim]);
      output.data += starts[dim] * output.strides[dim];
      if (!(plan->resampled_dims & 1U << dim))
        from.data += starts[dim] * from.strides[dim];
    }
  for (int i = 0; i < plan->n_passes; i++)
    {
      GtPass *pass = &passes[i];
      int dim = plan->passes[i].dim;
      GtTapRange inputs = gt_pass_find_inputs (&plan->passes[i], starts[dim], output.sizes[dim]);

      *pass = plan->passes[i];
      pass->ranges += starts[dim];
      pass->weights += starts[dim] * pass->n_weights * gt_dtype_size (dtype);
      pass->first_input = inputs.first;
      pass->n_outputs = output.sizes[dim];
      from.data += inputs.first * from.strides[dim];
      from.sizes[dim] = inputs.count;
    }

  for (int i = 0; i < plan->n_passes; i++)
    {
      GtBox between = from;

      between.data = memory + i % 2 * between_bytes;
      between.dtype = dtype;
      between.sizes[passes[i].dim] = passes[i].n_outputs;
      between.strides[0] = gt_dtype_size (dtype);
      for (int dim = 1; dim < between.rank; dim++)
        between.strides[dim] = between.strides[dim - 1] * between.sizes[dim - 1];
      gt_pass_run (&passes[i], i == plan->n_passes - 1 ? &output : &between, &from,
                   memory + 2 * between_bytes, plan->pack_items);
      from = between;
    }
}

static void
run_boxes (gint64 begin, gint64 end, int thread, gpointer data)
{
  const GtResamplePlan *plan = data;

  for (gint64 index = begin; index < end; index++)
    run_box (plan, index, plan->memory + thread * plan->thread_bytes);
}

/* Passes with a lower number run first. The innermost dimension costs the most to resample, so it
 * comes where the box is smallest, unless it has so many taps that it costs the least. */
static int
get_order_key (const GtResamplePlan *plan, const GtPass *pass, int tensor_dim)
{
  if (pass->rounds)
    return -tensor_dim;
  if (pass->dim == 0 && pass->most_taps >= GT_PASS_MANY_TAPS)
    return -GT_MAX_RANK;
  return pass->n_outputs <= plan->input.sizes[pass->dim] ? -pass->dim : pass->dim;
}

/* float32 holds every integer of 16 bits, and float64 those of 32. */
static GtDType
get_pass_dtype (const GtResampling *resampling, GtDType dtype)
{
  if (!resampling->is_precise && (dtype == GT_FLOAT32 || gt_dtype_size (dtype) <= 2))
    return GT_FLOAT32;
  return resampling->kind == GT_RESAMPLE_MAX && gt_dtype_size (dtype) == 8 ? dtype : GT_FLOAT64;
}

static GtPass
make_pass (const GtResampling *resampling, GtDType dtype, const GtTaps *taps, char *weights)
{
  GtResampleKind kind = resampling->kind;
  gboolean is_signed = gt_dtype_info[dtype].is_signed;
  double limit = ldexp (1, 8 * (int) gt_dtype_size (dtype) - is_signed);
  GtPass pass = {
    .dtype = get_pass_dtype (resampling, dtype),
    .ranges = taps->ranges,
    .weights = weights,
    .n_weights = taps->n_weights,
    .step = taps->step,
    .n_outputs = taps->n_outputs,
    .rounds = kind == GT_RESAMPLE_WEIGHTED && gt_dtype_category (dtype) < GT_CATEGORY_FLOAT,
    .lowest = is_signed ? -limit : 0,
    .highest = limit - 1,
  };

  pass.func = GT_ISA_SELECT (gt_kernel_resample)->funcs[kind][pass.dtype];
  for (gint64 i = 0; i < taps->n_outputs; i++)
    pass.most_taps = MAX (pass.most_taps, taps->ranges[i].count);
  gt_convert (weights, pass.dtype, taps->weights, GT_FLOAT64, taps->n_outputs * taps->n_weights);
  return pass;
}

static GtBox
get_box (const GtTensor *tensor, const int *order)
{
  GtBox box = { gt_tensor_data (tensor), tensor->dtype, tensor->rank };

  for (int dim = 0; dim < box.rank; dim++)
    {
      box.sizes[dim] = tensor->sizes[order[dim]];
      box.strides[dim] =
          box.sizes[dim] > 1 ? tensor->strides[order[dim]] * gt_dtype_size (box.dtype) : 0;
    }
  return box;
}

/* @weights has space for the weights of every pass, as doubles. */
static void
plan_passes (GtResamplePlan *plan, const GtResampling *resampling, const int *order, char *weights)
{
  int keys[GT_MAX_RANK];

  for (int dim = 0; dim < plan->output.rank; dim++)
    {
      const GtTaps *taps = &resampling->taps[order[dim]];
      if (taps->ranges == NULL)
        continue;

      GtPass pass = make_pass (resampling, plan->output.dtype, taps, weights);
      pass.dim = dim;
      weights += taps->n_outputs * taps->n_weights * sizeof (double);
      plan->resampled_dims |= 1U << dim;

      int key = get_order_key (plan, &pass, order[dim]);
      int place = plan->n_passes++;
      for (; place > 0 && keys[place - 1] > key; place--)
        {
          plan->passes[place] = plan->passes[place - 1];
          keys[place] = keys[place - 1];
        }
      plan->passes[place] = pass;
      keys[place] = key;
    }
}

/* Lists the dimensions from the innermost: in the input's memory order if it has a clear one. */
static void
choose_order (const GtTensor *input, int *order)
{
  gboolean is_plain = input->is_contiguous;

  for (int dim = 0; dim < input->rank; dim++)
    {
      is_plain |= input->strides[dim] == 0 && input->sizes[dim] > 1;
      order[dim] = input->rank - 1 - dim;
    }
  if (!is_plain)
    gt_tensor_get_memory_order (input, order);
}

static GtTensor *
new_output (const GtTensor *input, const GtResampling *resampling, const int *order, GError **error)
{
  GtGeometry geometry = { .rank = input->rank };
  gint64 stride = 1;

  for (int dim = 0; dim < input->rank; dim++)
    geometry.sizes[dim] =
        resampling->taps[dim].ranges != NULL ? resampling->taps[dim].n_outputs : input->sizes[dim];
  g_autoptr (GtTensor) plain =
      gt_tensor_new (input->dtype, (GtInts){ geometry.sizes, geometry.rank }, error);
  if (plain == NULL)
    return NULL;

  for (int i = 0; i < input->rank; i++)
    {
      geometry.strides[order[i]] = stride;
      stride *= MAX (geometry.sizes[order[i]], 1);
    }
  return gt_tensor_new_view (plain, &geometry, error);
}

GtTensor *
gt_resample (GtTensor *input, const GtResampling *resampling, GError **error)
{
  int order[GT_MAX_RANK] = { 0 };
  gsize n_weights = 0;

  choose_order (input, order);
  g_autoptr (GtTensor) output = new_output (input, resampling, order, error);
  if (output == NULL || output->numel == 0)
    return g_steal_pointer (&output);

  for (int dim = 0; dim < input->rank; dim++)
    n_weights += resampling->taps[dim].n_outputs * resampling->taps[dim].n_weights;
  gt_autofree char *weights = gt_alloc (n_weights * sizeof (double), error);
  if (weights == NULL)
    return NULL;

  GtResamplePlan plan = { .input = get_box (input, order), .output = get_box (output, order) };
  plan_passes (&plan, resampling, order, weights);
  if (plan.n_passes == 0)
    {
      gt_cpu_copy (output, input);
      return g_steal_pointer (&output);
    }

  if (!gt_resample_plan_boxes (&plan, error))
    return NULL;
  int n_threads = gt_threads_for (plan.n_boxes, 1);
  gt_autofree char *memory = plan.memory = gt_alloc (n_threads * plan.thread_bytes, error);
  if (memory == NULL)
    return NULL;
  return gt_monitored_for (plan.n_boxes, n_threads, run_boxes, &plan, error)
             ? g_steal_pointer (&output)
             : NULL;
}
