/* Convolution and its transpose, and their gradients. */
#include "gtensor/base/allocator.h"
#include "gtensor/dnnl/buffer.h"
#include "gtensor/dnnl/primitive.h"
#include "gtensor/dnnl/weights.h"

/* The fewest and the most channels that a layout holds in one block. */
#define MIN_BLOCK 8
#define MAX_BLOCK 16

typedef struct
{
  GtDnnlDescribe describe;
  GtInts source_sizes;
  GtInts weights_sizes;
  GtInts destination_sizes;
  const GtWindow *window;
  const GtDnnlRoles *roles;
  /* Whether the images are to be channels-last, and not as the primitive likes. */
  gboolean keeps_pixels;
} Problem;

static const GtDnnlRoles backward_roles = { DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS,
                                            DNNL_ARG_DIFF_SRC };
static const GtDnnlRoles backward_weights_roles = { DNNL_ARG_SRC, DNNL_ARG_DIFF_DST,
                                                    DNNL_ARG_DIFF_WEIGHTS };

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

static dnnl_status_t
describe_backward (const GtDnnlRequest *request, const GtDnnlKey *key)
{
  return gt_dnnl_describe_convolution_backward (request, key->destination->desc, key->weights->desc,
                                                key->source->desc, &key->values.window);
}

static dnnl_status_t
describe_backward_weights (const GtDnnlRequest *request, const GtDnnlKey *key)
{
  return gt_dnnl_describe_convolution_backward_weights (
      request, key->source->desc, key->weights->desc, key->bias != NULL ? key->bias->desc : NULL,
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
  dnnl_format_tag_t images = problem->keeps_pixels ? dnnl_nhwc : dnnl_format_tag_any;

  if (!is_within_limits (problem))
    return gt_dnnl_check (dnnl_unimplemented, error), NULL;

  g_autoptr (GtDnnlLayout) source =
      gt_dnnl_layout_new (GT_FLOAT32, problem->source_sizes, images, error);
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
      gt_dnnl_layout_new (GT_FLOAT32, problem->destination_sizes, images, error);
  if (destination == NULL)
    return NULL;

  GtDnnlKey key = { problem->describe, source,
                    weights,           has_bias ? bias : NULL,
                    destination,       { .window = *problem->window, .numel = numel },
                    problem->roles };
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

  GtDnnlOperand inputs[] = { { problem->roles != NULL ? problem->roles->source : DNNL_ARG_SRC,
                               source },
                             { DNNL_ARG_WEIGHTS, packed },
                             { DNNL_ARG_BIAS, plain_bias },
                             { 0 } };
  return gt_dnnl_primitive_run (primitive, inputs, GT_FLOAT32, error);
}

/* oneDNN wants the groups as a dimension of their own, if there are several. @grouped always has
 * it: groups, then outputs and inputs per group, then the window. */
static GtInts
drop_single_group (GtInts grouped)
{
  return grouped.values[0] > 1 ? grouped : (GtInts){ grouped.values + 1, grouped.length - 1 };
}

static GtTensor *
convolve (GtDnnlDescribe describe, GtTensor *input, GtTensor *weight, GtInts grouped,
          GtTensor *bias, const GtWindow *window, GtInts sizes, GError **error)
{
  Problem problem = { describe,
                      gt_tensor_sizes (input),
                      drop_single_group (grouped),
                      sizes,
                      window,
                      describe == describe_backward ? &backward_roles : NULL };
  g_autoptr (GtDnnlPrimitive) primitive = get_primitive (&problem, bias != NULL, error);
  g_autoptr (GtTensor) source =
      primitive != NULL ? gt_dnnl_lay_out (input, primitive->source, error) : NULL;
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

GtTensor *
gt_dnnl_convolve_backward (GtTensor *grad, GtTensor *weight, const GtWindow *window, gint64 groups,
                           GtInts sizes, GError **error)
{
  GtGeometry grouped = split_groups (weight, groups);

  return convolve (describe_backward, grad, weight, (GtInts){ grouped.sizes, grouped.rank }, NULL,
                   window, sizes, error);
}

/* A single channel is already channels-last, and a blocked layout would pad it to a whole block. */
static gboolean
suits_pixels (const GtTensor *input)
{
  return (input->rank == 4 && input->sizes[1] == 1)
         || (gt_dnnl_lies_in_pixels (input) && input->sizes[1] % MIN_BLOCK == 0);
}

GtTensor *
gt_dnnl_convolve_backward_weights (GtTensor *input, GtTensor *grad, const GtWindow *window,
                                   gint64 groups, GtInts sizes, GtTensor **bias_grad,
                                   GError **error)
{
  GtShape grouped = { (int) sizes.length + 1, { groups, sizes.values[0] / groups } };

  memcpy (grouped.sizes + 2, sizes.values + 1, (sizes.length - 1) * sizeof *sizes.values);
  Problem problem = { describe_backward_weights,
                      gt_tensor_sizes (input),
                      drop_single_group (gt_shape_sizes (&grouped)),
                      gt_tensor_sizes (grad),
                      window,
                      &backward_weights_roles,
                      .keeps_pixels = groups == 1 && suits_pixels (input) };
  g_autoptr (GtDnnlPrimitive) primitive = get_primitive (&problem, bias_grad != NULL, error);
  g_autoptr (GtDnnlLayout) plain =
      primitive != NULL ? gt_dnnl_layout_new_plain (GT_FLOAT32, problem.weights_sizes, error)
                        : NULL;
  g_autoptr (GtTensor) source =
      plain != NULL ? gt_dnnl_lay_out (input, primitive->source, error) : NULL;
  g_autoptr (GtTensor) grads =
      source != NULL ? gt_dnnl_lay_out (grad, primitive->weights, error) : NULL;
  if (grads == NULL
      || (bias_grad != NULL
          && (*bias_grad = gt_tensor_new (GT_FLOAT32, GT_INTS (sizes.values[0]), error)) == NULL))
    return NULL;

  GtDnnlOperand operands[] = { { DNNL_ARG_SRC, source },
                               { DNNL_ARG_DIFF_DST, grads },
                               { DNNL_ARG_DIFF_BIAS, bias_grad != NULL ? *bias_grad : NULL },
                               { 0 } };
  g_autoptr (GtTensor) output = gt_dnnl_primitive_run (primitive, operands, GT_FLOAT32, error);
  if (output == NULL
      || !gt_replace (&output, gt_dnnl_reorder (output, primitive->destination, plain, error)))
    return NULL;
  return gt_tensor_new_on_storage (output->storage, GT_FLOAT32, sizes, error);
}
