#include "gtensor/cpu/integer/bytes.h"

#include "gtensor/base/monitor.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/product/quantize-rows.h"

#include <string.h>

typedef struct
{
  GtBytesLoop loop;
  const GtByteScale *scales;
  const GtTensor *to, *a, *b;
} Job;

static char *
locate (const GtTensor *tensor, gint64 index)
{
  return tensor != NULL ? (char *) gt_tensor_data (tensor) + index * gt_dtype_size (tensor->dtype)
                        : NULL;
}

static void
run_range (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Job *job = data;

  job->loop (locate (job->to, begin), locate (job->a, begin), locate (job->b, begin), end - begin,
             job->scales);
}

static gboolean
run (Job job, GError **error)
{
  return gt_monitored_for (job.to->numel, gt_threads_for (job.to->numel, GT_GRAIN / 2), run_range,
                           &job, error);
}

/* @tensor in @dtype, with the sizes and strides of the dense @like. */
static GtTensor *
lay_out_like (GtTensor *tensor, GtDType dtype, const GtTensor *like, GError **error)
{
  gboolean is_ready =
      tensor->dtype == dtype && gt_ints_equal (gt_tensor_sizes (tensor), gt_tensor_sizes (like));

  for (int d = 0; d < like->rank && is_ready; d++)
    is_ready = like->sizes[d] == 1 || tensor->strides[d] == like->strides[d];
  if (is_ready)
    return gt_ref (tensor);

  GtTensor *copy = gt_tensor_new_ordered_like (dtype, gt_tensor_sizes (like), like, error);
  if (copy != NULL)
    gt_cpu_copy (copy, tensor);
  return copy;
}

/* Returns a result of @dtype for @input, and sets @dense to the input as that is laid out. */
static GtTensor *
begin (GtTensor *input, GtDType input_dtype, GtTensor **dense, GtDType dtype, GError **error)
{
  g_autoptr (GtTensor) result =
      gt_tensor_new_ordered_like (dtype, gt_tensor_sizes (input), input, error);

  return result != NULL && gt_replace (dense, lay_out_like (input, input_dtype, result, error))
             ? g_steal_pointer (&result)
             : NULL;
}

static GtTensor *
convert (GtBytesLoop loop, GtTensor *input, GtDType from, GtDType to, GtByteScale scale,
         GError **error)
{
  g_autoptr (GtTensor) dense = NULL;
  g_autoptr (GtTensor) result = begin (input, from, &dense, to, error);

  return result != NULL && run ((Job){ loop, &scale, result, dense }, error)
             ? g_steal_pointer (&result)
             : NULL;
}

GtTensor *
gt_bytes_quantize (GtTensor *reals, GtByteScale scale, GError **error)
{
  return convert (GT_ISA_SELECT (gt_kernel_bytes)->quantize, reals, GT_FLOAT32,
                  gt_byte_scale_dtype (scale), scale, error);
}

GtTensor *
gt_bytes_dequantize (GtTensor *bytes, GtByteScale scale, GError **error)
{
  return convert (GT_ISA_SELECT (gt_kernel_bytes)->dequantize, bytes, bytes->dtype, GT_FLOAT32,
                  scale, error);
}

GtTensor *
gt_bytes_quantize_dynamic (GtTensor *reals, GtByteScale *scale, GError **error)
{
  g_autoptr (GtTensor) dense = NULL;
  g_autoptr (GtTensor) result = begin (reals, GT_FLOAT32, &dense, GT_UINT8, error);
  float range[2];

  if (result == NULL)
    return NULL;
  gt_quantize_find_range (gt_tensor_data (dense), dense->numel, range);
  *scale = (GtByteScale){ 0 };
  gt_quantize_fit_range (range, &scale->scale, &scale->zero_point);
  return run ((Job){ GT_ISA_SELECT (gt_kernel_bytes)->quantize, scale, result, dense }, error)
             ? g_steal_pointer (&result)
             : NULL;
}

GtTensor *
gt_bytes_combine (GtTensor *a, GtTensor *b, gboolean multiplies, const GtByteScale *scales,
                  GError **error)
{
  const GtBytesKernel *kernel = GT_ISA_SELECT (gt_kernel_bytes);
  const GtTensor *larger = a->numel >= b->numel ? a : b;
  GtDType dtype = gt_byte_scale_dtype (scales[2]);
  GtShape shape;

  gt_shape_init (&shape, gt_tensor_sizes (a));
  if (!gt_shape_broadcast (&shape, gt_tensor_sizes (b), error))
    return NULL;

  g_autoptr (GtTensor) result =
      larger->rank == shape.rank
          ? gt_tensor_new_ordered_like (dtype, gt_shape_sizes (&shape), larger, error)
          : gt_tensor_new (dtype, gt_shape_sizes (&shape), error);
  g_autoptr (GtTensor) left = result != NULL ? lay_out_like (a, a->dtype, result, error) : NULL;
  g_autoptr (GtTensor) right = left != NULL ? lay_out_like (b, b->dtype, result, error) : NULL;
  Job job = { multiplies ? kernel->multiply : kernel->add, scales, result, left, right };
  return right != NULL && run (job, error) ? g_steal_pointer (&result) : NULL;
}

static void
look_up_range (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Job *job = data;
  const guint8 *from = gt_tensor_data (job->a), *table = gt_tensor_data (job->b);
  guint8 *to = gt_tensor_data (job->to);

  for (gint64 i = begin; i < end; i++)
    to[i] = table[from[i]];
}

GtTensor *
gt_bytes_look_up (GtTensor *bytes, const GtTensor *table, GError **error)
{
  g_autoptr (GtTensor) dense = NULL;
  g_autoptr (GtTensor) result = begin (bytes, bytes->dtype, &dense, table->dtype, error);

  return result != NULL
                 && gt_monitored_for (result->numel, gt_threads_for (result->numel, GT_GRAIN / 2),
                                      look_up_range, &(Job){ .to = result, dense, table }, error)
             ? g_steal_pointer (&result)
             : NULL;
}
