/* Convolution and its transpose. */
#include "gtensor/base/allocator.h"
#include "gtensor/dnnl/buffer.h"
#include "gtensor/dnnl/primitive.h"
#include "gtensor/dnnl/weights.h"

/* The most channels that a layout holds in one block. */
#define MAX_BLOCK 16

typedef struct
{
  GtDnnlDescribe describe;
  GtInts source_sizes;
  GtInts weights_sizes;
  GtInts destination_sizes;
  const GtWindow *window;
} Problem;

static dnnl_status_t
describe_convolution (const GtDnnlRequest *request, const GtDnnlKey *key)
{
  return gt_dnnl_describe_convolution (request, key->source->desc, key->weights->desc,
                                       key->bias != NULL ? key->bias->desc : NULL,
                                       key->destination->desc, &key->values.window);
}

static dnnl_status_t
describe_deconvolution (const GtDnnlRequest *request, const GtDnnlKey *key)
{
  return gt_dnnl_describe_deconvolution (request, key->source->desc, key->weights->desc,
                                         key->bias != NULL ? key->bias->desc : NULL,
                                         key->destination->desc, &key->values.window);
}

/* oneDNN's kernels hold byte offsets in ints, and do not always check that they fit. Dimensions
 * @first_blocked to 1 may be padded to whole blocks. */
static gboolean
fits_int (GtInts sizes, gsize first_blocked)
{
  double n_bytes = sizeof (float);

  for (gsize d = 0; d < sizes.length; d++)
    n_bytes *= (double) gt_round_up (sizes.values[d], d >= first_blocked && d <= 1 ? MAX_BLOCK : 1);
  return n_bytes <= G_MAXINT;
}

/* A window that can lie wholly in the padding, or a result that reaches past the last stride, is
 * beyond what its fast kernels handle. */
static gboolean
is_within_limits (const Problem *problem)
{
  const GtWindow *window = problem->window;

  for (int d = 0; d < window->rank; d++)
    if (window->padding_before[d] >= gt_window_extent (window, d)
        || window->padding_before[d] - window->padding_after[d] >= window->stride[d])
      return FALSE;
  return fits_int (problem->source_sizes, 1) && fits_int (problem->destination_sizes, 1)
         && fits_int (problem->weights_sizes, 0);
}

static GtDnnlPrimitive *
get_primitive (const Problem *problem, gboolean has_bias, GError **error)
{
  gint64 n_outputs = problem->destination_sizes.values[1];
  gint64 numel = gt_ints_product (problem->destination_sizes);

  if (!is_within_limits (problem))
    return gt_dnnl_check (dnnl_unimplemented, error), NULL;

  g_autoptr (GtDnnlLayout) source =
      gt_dnnl_layout_new (GT_FLOAT32, problem->source_sizes, dnnl_format_tag_any, error);
  if (source == NULL)
    return NULL;
  g_autoptr (GtDnnlLayout) weights =
      gt_dnnl_layout_new (GT_FLOAT32, problem->weights_sizes, dnnl_format_tag_any, error);
  if (weights == NULL)
    return NULL;
  g_autoptr (GtDnnlLayout) bias = gt_dnnl_layout_new_plain (GT_FLOAT32, GT_INTS (n_outputs), error);
  if (bias == NULL)
    return NULL;
  g_autoptr (GtDnnlLayout) destination =
      gt_dnnl_layout_new (GT_FLOAT32, problem->destination_sizes, dnnl_format_tag_any, error);
  if (destination == NULL)
    return NULL;

  GtDnnlKey key = { problem->describe, source,
                    weights,           has_bias ? bias : NULL,
                    destination,       { .window = *problem->window, .numel = numel } };
  return gt_dnnl_primitive_get (
      &key, (double) numel * (double) gt_ints_product (problem->weights_sizes) / (double) n_outputs,
      error);
}

static GtTensor *
run (const GtDnnlPrimitive *primitive, const Problem *problem, GtTensor *source, GtTensor *weight,
     GtTensor *bias, GError **error)
{
  g_autoptr (GtTensor) plain_bias = NULL;

  if (bias != NULL && (plain_bias = gt_dnnl_as_plain_input (bias, error)) == NULL)
    return NULL;

  g_autoptr (GtTensor) packed =
      gt_dnnl_pack_weights (weight, problem->weights_sizes, primitive->weights, error);
  if (packed == NULL)
    return NULL;

  GtDnnlOperand inputs[] = {
    { DNNL_ARG_SRC, source }, { DNNL_ARG_WEIGHTS, packed }, { DNNL_ARG_BIAS, plain_bias }, { 0 }
  };
  return gt_dnnl_primitive_run (primitive, inputs, GT_FLOAT32, error);
}

/* oneDNN wants the groups as a dimension of their own, if there are several. @grouped always has
 * it: groups, then outputs and inputs per group, then the window. */
static GtTensor *
convolve (GtDnnlDescribe describe, GtTensor *input, GtTensor *weight, GtInts grouped,
          GtTensor *bias, const GtWindow *window, GtInts sizes, GError **error)
{
  Problem problem = {
    .describe = describe,
    .source_sizes = gt_tensor_sizes (input),
    .weights_sizes =
        grouped.values[0] > 1 ? grouped : (GtInts){ grouped.values + 1, grouped.length - 1 },
    .destination_sizes = sizes,
    .window = window,
  };
  g_autoptr (GtDnnlPrimitive) primitive = get_primitive (&problem, bias != NULL, error);
  g_autoptr (GtTensor) given = primitive != NULL ? gt_dnnl_as_input (input, error) : NULL;
  if (given == NULL)
    return NULL;

  GtDnnlBuffer *buffer = gt_dnnl_buffer (given);
  g_autoptr (GtTensor) source =
      gt_dnnl_reorder (buffer->elements, buffer->layout, primitive->source, error);
  g_autoptr (GtTensor) output =
      source != NULL ? run (primitive, &problem, source, weight, bias, error) : NULL;
  return output != NULL ? gt_dnnl_tensor_new (output, primitive->destination, sizes, error) : NULL;
}

static GtGeometry
split_groups (const GtTensor *weight, gint64 groups)
{
  GtGeometry grouped = { .rank = weight->rank + 1, .offset = weight->offset, .sizes = { groups } };

  memcpy (grouped.sizes + 1, weight->sizes, weight->rank * sizeof *grouped.sizes);
  memcpy (grouped.strides + 1, weight->strides, weight->rank * sizeof *grouped.strides);
  grouped.sizes[1] /= groups;
  grouped.strides[0] = grouped.sizes[1] * grouped.strides[1];
  return grouped;
}

GtTensor *
gt_dnnl_convolve (GtTensor *input, GtTensor *weight, GtTensor *bias, const GtWindow *window,
                  gint64 groups, GtInts sizes, GError **error)
{
  GtGeometry grouped = split_groups (weight, groups);

  return convolve (describe_convolution, input, weight, (GtInts){ grouped.sizes, grouped.rank },
                   bias, window, sizes, error);
}

GtTensor *
gt_dnnl_convolve_transposed (GtTensor *input, GtTensor *weight, GtTensor *bias,
                             const GtWindow *window, gint64 groups, GtInts sizes, GError **error)
{
  g_autoptr (GtTensor) strided =
      gt_dnnl_is_tensor (weight) ? gt_dnnl_as_plain_input (weight, error) : gt_ref (weight);
  if (strided == NULL)
    return NULL;

  /* Our weights have the inputs first. A view shares the storage, and so its packed copies. */
  GtGeometry grouped = split_groups (strided, groups);
  grouped.sizes[2] = grouped.sizes[1];
  grouped.strides[2] = grouped.strides[1];
  grouped.sizes[1] = strided->sizes[1];
  grouped.strides[1] = strided->strides[1];

  g_autoptr (GtTensor) swapped = gt_tensor_new_view (strided, &grouped, error);
  return swapped != NULL ? convolve (describe_deconvolution, input, swapped,
                                     gt_tensor_sizes (swapped), bias, window, sizes, error)
                         : NULL;
}
