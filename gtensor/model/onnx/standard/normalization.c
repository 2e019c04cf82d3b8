#include "gtensor/model/onnx/apply.h"
#include "gtensor/ops/convolution/window.h"
#include "gtensor/ops/resampling/pooling.h"

/* The inputs of the norms. */
enum
{
  INPUT,
  SCALE,
  BIAS,
  MEAN,
  VARIANCE,
  N_INPUTS
};

static double
get_epsilon (const GtStep *step)
{
  return gt_node_get_float (step->node, "epsilon", 1e-5F);
}

/* The dimensions from @first on, except @skipped. They are stored in @buffer. */
static GtInts
list_dims (gint64 *buffer, gint64 first, int rank, int skipped)
{
  gsize length = 0;

  for (gint64 dim = first; dim < rank; dim++)
    if (dim != skipped)
      buffer[length++] = dim;
  return (GtInts){ buffer, length };
}

/* Computes a mean and a biased variance, in at least float32. */
static gboolean
measure (GtTensor *input, GtInts dims, gboolean keepdim, GtTensor **mean, GtTensor **variance,
         GError **error)
{
  g_autoptr (GtTensor) wide = gt_cast (input, gt_dtype_for_compute (input->dtype), error);

  return wide != NULL && gt_replace (mean, gt_mean (wide, dims, keepdim, error))
         && gt_replace (variance, gt_var (wide, dims, keepdim, 0, error));
}

/* Outputs the updated running mean or variance, as @which says, and that of the batch itself. */
static gboolean
give_statistic (GtStep *step, int which, GtTensor *current, GError **error)
{
  double momentum = gt_node_get_float (step->node, "momentum", 0.9F);
  GtTensor *previous = gt_step_tensor (step, which);
  g_autoptr (GtTensor) own = gt_reshape (current, gt_tensor_sizes (previous), error);
  g_autoptr (GtTensor) running = own != NULL ? gt_sub (previous, own, error) : NULL;

  return running != NULL && gt_rewrite_real (&running, &gt_op_mul, momentum, error)
         && gt_rewrite (&running, &gt_op_add, own, error)
         && gt_step_give (step, which - MEAN + 1, gt_cast (running, previous->dtype, error))
         && gt_step_give (step, which - MEAN + 3, gt_cast (own, previous->dtype, error));
}

static gboolean
is_training (const GtStep *step)
{
  if (step->node->opset >= 14)
    return gt_node_get_int (step->node, "training_mode", 0) != 0;
  for (int i = 1; i < step->node->n_outputs; i++)
    if (gt_step_wants (step, i))
      return TRUE;
  return FALSE;
}

/* @in holds the inputs, with one value of each parameter per channel. */
static GtTensor *
batch_norm (GtStep *step, GtTensor *const *in, GError **error)
{
  g_autoptr (GtTensor) mean = NULL;
  g_autoptr (GtTensor) variance = NULL;
  gint64 buffer[GT_MAX_RANK];

  if (!is_training (step))
    return gt_batch_norm (in[INPUT], in[MEAN], in[VARIANCE], in[SCALE], in[BIAS],
                          get_epsilon (step), error);
  if (!measure (in[INPUT], list_dims (buffer, 0, in[INPUT]->rank, 1), FALSE, &mean, &variance,
                error)
      || !give_statistic (step, MEAN, mean, error)
      || !give_statistic (step, VARIANCE, variance, error))
    return NULL;
  return gt_batch_norm (in[INPUT], mean, variance, in[SCALE], in[BIAS], get_epsilon (step), error);
}

static gboolean
run_batch_norm (GtStep *step, GError **error)
{
  GtTensor *input = gt_step_tensor (step, INPUT);
  GtTensor *in[N_INPUTS];

  if (!gt_step_expect (step,
                       GT_INPUTS ({ GT_ANY_FLOAT, .min_rank = 1 }, { GT_ANY_FLOAT },
                                  { GT_ANY_FLOAT }, { GT_ANY_FLOAT }, { GT_ANY_FLOAT }),
                       error))
    return FALSE;
  for (int i = 0; i < N_INPUTS; i++)
    in[i] = gt_step_tensor (step, i);
  if (input->rank > 1 && gt_node_get_int (step->node, "spatial", 1))
    return gt_step_give (step, 0, batch_norm (step, in, error));

  /* Every element of a sample is then a channel. */
  gint64 n_channels = gt_ints_product ((GtInts){ input->sizes + 1, input->rank - 1 });
  g_autoptr (GPtrArray) flat = g_ptr_array_new_with_free_func (gt_unref);
  for (int i = 0; i < N_INPUTS; i++)
    {
      in[i] = gt_reshape (
          in[i], i == INPUT ? GT_INTS (input->sizes[0], n_channels) : GT_INTS (n_channels), error);
      if (in[i] == NULL)
        return FALSE;
      g_ptr_array_add (flat, in[i]);
    }
  g_autoptr (GtTensor) result = batch_norm (step, in, error);
  return result != NULL
         && gt_step_give (step, 0, gt_reshape (result, gt_tensor_sizes (input), error));
}

static gboolean
prepare_batch_norm (GtNode *node, GError **error)
{
  for (int i = 1; i < node->n_outputs && node->opset >= 14; i++)
    if (node->outputs[i] != NULL && !gt_node_get_int (node, "training_mode", 0))
      return gt_fail (error, GT_ERROR_ARGUMENT,
                      _ ("there are running statistics only with “training_mode”"));
  return TRUE;
}

static gboolean
run_instance_norm (GtStep *step, GError **error)
{
  return gt_step_expect (step,
                         GT_INPUTS ({ GT_ANY_FLOAT, .min_rank = 3 }, { GT_ANY_FLOAT, .rank = 1 },
                                    { GT_ANY_FLOAT, .rank = 1 }),
                         error)
         && gt_step_give (
             step, 0,
             gt_instance_norm (gt_step_tensor (step, INPUT), gt_step_tensor (step, SCALE),
                               gt_step_tensor (step, BIAS), get_epsilon (step), error));
}

/* Before opset 21 a parameter has one value for each group. */
static GtTensor *
spread_over_group (const GtStep *step, int index, gint64 n_groups, GError **error)
{
  GtTensor *parameter = gt_step_tensor (step, index);
  gint64 n_channels = gt_step_tensor (step, INPUT)->sizes[1];

  if (step->node->opset >= 21 || parameter->numel != n_groups || n_groups < 1
      || n_channels % n_groups != 0)
    return gt_ref (parameter);

  g_autoptr (GtTensor) repeats = gt_int_scalar (n_channels / n_groups, error);
  return repeats != NULL ? gt_repeat_interleave (parameter, repeats, 0, error) : NULL;
}

static gboolean
run_group_norm (GtStep *step, GError **error)
{
  gint64 n_groups = gt_node_get_int (step->node, "num_groups", 0);

  if (!gt_step_expect (step,
                       GT_INPUTS ({ GT_ANY_FLOAT, .min_rank = 2 }, { GT_ANY_FLOAT, .rank = 1 },
                                  { GT_ANY_FLOAT, .rank = 1 }),
                       error))
    return FALSE;
  if (gt_step_tensor (step, INPUT)->numel == 0)
    return gt_step_give (step, 0, gt_ref (gt_step_tensor (step, INPUT)));

  g_autoptr (GtTensor) scale = spread_over_group (step, SCALE, n_groups, error);
  g_autoptr (GtTensor) bias =
      scale != NULL ? spread_over_group (step, BIAS, n_groups, error) : NULL;
  return bias != NULL
         && gt_step_give (step, 0,
                          gt_group_norm (gt_step_tensor (step, INPUT), n_groups, scale, bias,
                                         get_epsilon (step), error));
}

static gboolean
give_layer_statistics (GtStep *step, gint64 axis, GError **error)
{
  GtTensor *input = gt_step_tensor (step, INPUT);
  GtDType dtype = gt_onnx_dtype (gt_node_get_int (step->node, "stash_type", 1), error);
  g_autoptr (GtTensor) mean = NULL;
  g_autoptr (GtTensor) factor = NULL;
  gint64 buffer[GT_MAX_RANK];

  return dtype != GT_DTYPE_NONE
         && measure (input, list_dims (buffer, axis, input->rank, -1), TRUE, &mean, &factor, error)
         && gt_rewrite_real (&factor, &gt_op_add, get_epsilon (step), error)
         && gt_replace (&factor, gt_rsqrt (factor, error))
         && gt_step_give (step, 1, gt_cast (mean, dtype, error))
         && gt_step_give (step, 2, gt_cast (factor, dtype, error));
}

typedef GtTensor *(*RowNorm) (GtTensor *self, GtInts sizes, GtTensor *weight, GtTensor *bias,
                              double epsilon, GError **error);

/* The kernel applies parameters of a row's own sizes. Any others are broadcast afterwards. */
static GtTensor *
normalize_rows (GtStep *step, RowNorm norm, GError **error)
{
  GtTensor *input = gt_step_tensor (step, INPUT);
  GtTensor *scale = gt_step_tensor (step, SCALE);
  GtTensor *bias = gt_step_tensor (step, BIAS);
  gint64 axis = gt_node_get_int (step->node, "axis", -1);

  if (!gt_step_expect (
          step, GT_INPUTS ({ GT_ANY_FLOAT, .min_rank = 1 }, { GT_ANY_FLOAT }, { GT_ANY_FLOAT }),
          error)
      || !gt_dim_resolve (&axis, input->rank, error)
      || ((gt_step_wants (step, 1) || gt_step_wants (step, 2))
          && !give_layer_statistics (step, axis, error)))
    return NULL;

  GtInts row = { input->sizes + axis, input->rank - axis };
  if (gt_ints_equal (gt_tensor_sizes (scale), row)
      && (bias == NULL || gt_ints_equal (gt_tensor_sizes (bias), row)))
    return norm (input, row, scale, bias, get_epsilon (step), error);

  for (int i = SCALE; i <= BIAS; i++)
    if (gt_step_tensor (step, i) != NULL
        && !gt_sizes_broadcast_to (gt_tensor_sizes (gt_step_tensor (step, i)),
                                   gt_tensor_sizes (input))
        && !gt_step_expect_sizes (step, i, row, error))
      return NULL;
  g_autoptr (GtTensor) y = norm (input, row, NULL, NULL, get_epsilon (step), error);
  if (y == NULL || !gt_rewrite (&y, &gt_op_mul, scale, error)
      || (bias != NULL && !gt_rewrite (&y, &gt_op_add, bias, error)))
    return NULL;
  return gt_cast (y, input->dtype, error);
}

static gboolean
run_layer_norm (GtStep *step, GError **error)
{
  return gt_step_give (step, 0, normalize_rows (step, gt_layer_norm, error));
}

static gboolean
run_rms_norm (GtStep *step, GError **error)
{
  g_autoptr (GtTensor) y = normalize_rows (step, gt_rms_norm, error);

  return y != NULL
         && gt_step_give (step, 0, gt_cast (y, gt_step_tensor (step, SCALE)->dtype, error));
}

/* The mean of the squares around each channel is a pooling, once the channels come third. */
static gboolean
run_lrn (GtStep *step, GError **error)
{
  const GtNode *node = step->node;
  GtTensor *input = gt_step_tensor (step, INPUT);
  gint64 size = gt_node_get_int (node, "size", 0);

  if (!gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT, .min_rank = 2 }), error))
    return FALSE;
  if (size < 1 || size > GT_MAX_WINDOW_VALUE)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“size” must be from 1 to %d, not %" PRId64),
                    GT_MAX_WINDOW_VALUE, size);

  GtWindow window = { .rank = 2,
                      .kernel = { size, 1 },
                      .stride = { 1, 1 },
                      .dilation = { 1, 1 },
                      .padding_before = { (size - 1) / 2 },
                      .padding_after = { size / 2 } };
  GtShape shape = { 4,
                    { input->sizes[0], 1, input->sizes[1],
                      gt_ints_product ((GtInts){ input->sizes + 2, input->rank - 2 }) } };
  g_autoptr (GtTensor) y = gt_cast (input, gt_dtype_for_compute (input->dtype), error);
  return y != NULL && gt_replace (&y, gt_square (y, error))
         && gt_replace (&y, gt_reshape (y, gt_shape_sizes (&shape), error))
         && gt_replace (&y, gt_pool (y, GT_POOL_PADDED_MEAN, &window, &shape, error))
         && gt_replace (&y, gt_reshape (y, gt_tensor_sizes (input), error))
         && gt_rewrite_real (&y, &gt_op_mul, gt_node_get_float (node, "alpha", 1e-4F), error)
         && gt_rewrite_real (&y, &gt_op_add, gt_node_get_float (node, "bias", 1), error)
         && gt_rewrite_real (&y, &gt_op_pow, -gt_node_get_float (node, "beta", 0.75F), error)
         && gt_rewrite (&y, &gt_op_mul, input, error)
         && gt_step_give (step, 0, gt_cast (y, input->dtype, error));
}

static gboolean
run_lp_norm (GtStep *step, GError **error)
{
  GtTensor *input = gt_step_tensor (step, INPUT);
  gint64 p = gt_node_get_int (step->node, "p", 2);

  if (!gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT, .min_rank = 1 }), error))
    return FALSE;
  if (p != 1 && p != 2)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“p” must be 1 or 2, not %" PRId64), p);

  g_autoptr (GtTensor) norm = gt_vector_norm (
      input, GT_INTS (gt_node_get_int (step->node, "axis", -1)), TRUE, (double) p, error);
  g_autoptr (GtTensor) is_zero = norm != NULL ? gt_logical_not (norm, error) : NULL;
  /* Dividing by 1 keeps a vector of zeros as it is. */
  return is_zero != NULL && gt_rewrite (&norm, &gt_op_add, is_zero, error)
         && gt_step_give (step, 0, gt_div (input, norm, error));
}

/* "across_channels" and "normalize_variance" are from before opset 9. */
static gboolean
run_mean_variance_norm (GtStep *step, GError **error)
{
  const GtNode *node = step->node;
  GtTensor *input = gt_step_tensor (step, INPUT);
  GtInts axes = gt_node_find_attribute (node, "axes", GT_ATTRIBUTE_INTS) != NULL
                        || gt_node_get_int (node, "across_channels", 0) != 0
                    ? gt_node_get_ints (node, "axes")
                    : GT_INTS (0, 2, 3);
  g_autoptr (GtTensor) mean = NULL;
  g_autoptr (GtTensor) spread = NULL;

  if (!gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT }), error)
      || !measure (input, axes, TRUE, &mean, &spread, error)
      || !gt_replace (&spread, gt_sqrt (spread, error))
      || !gt_rewrite_real (&spread, &gt_op_add, gt_node_get_float (node, "epsilon", 1e-9F), error))
    return FALSE;

  g_autoptr (GtTensor) y = gt_sub (input, mean, error);
  return y != NULL
         && (gt_node_get_int (node, "normalize_variance", 1) == 0
             || gt_rewrite (&y, &gt_op_div, spread, error))
         && gt_step_give (step, 0, gt_cast (y, input->dtype, error));
}

/* ONNX Runtime's tools write LayerNormalization at any opset, and their own name for RMS norm. */
const GtNodeOp gt_onnx_normalization[] = {
  { "BatchNormalization", .n_inputs = 5, .n_extra_outputs = 4, .run = run_batch_norm,
    .prepare = prepare_batch_norm,
    GT_ATTRIBUTES (GT_OPTIONAL ("consumed_inputs", INTS), GT_OPTIONAL ("epsilon", FLOAT),
                   GT_OPTIONAL ("is_test", INT), GT_OPTIONAL ("momentum", FLOAT),
                   GT_OPTIONAL ("spatial", INT), GT_OPTIONAL ("training_mode", INT)) },
  { "InstanceNormalization", .n_inputs = 3, .run = run_instance_norm,
    GT_ATTRIBUTES (GT_OPTIONAL ("consumed_inputs", INTS), GT_OPTIONAL ("epsilon", FLOAT)) },
  { "GroupNormalization", .since = 18, .n_inputs = 3, .run = run_group_norm,
    GT_ATTRIBUTES (GT_OPTIONAL ("epsilon", FLOAT), GT_REQUIRED ("num_groups", INT),
                   GT_OPTIONAL ("stash_type", INT)) },
  { "LayerNormalization", .n_inputs = 2, .n_optional_inputs = 1, .n_extra_outputs = 2,
    .run = run_layer_norm,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("epsilon", FLOAT),
                   GT_OPTIONAL ("stash_type", INT)) },
  { "RMSNormalization", .since = 23, .n_inputs = 2, .run = run_rms_norm,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("epsilon", FLOAT),
                   GT_OPTIONAL ("stash_type", INT)) },
  { "SimplifiedLayerNormalization", .n_inputs = 2, .run = run_rms_norm,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("epsilon", FLOAT),
                   GT_OPTIONAL ("stash_type", INT)) },
  { "LRN", .n_inputs = 1, .run = run_lrn, .flags = GT_NODE_IS_QUADRATIC,
    GT_ATTRIBUTES (GT_OPTIONAL ("alpha", FLOAT), GT_OPTIONAL ("beta", FLOAT),
                   GT_OPTIONAL ("bias", FLOAT), GT_REQUIRED ("size", INT)) },
  { "LpNormalization", .n_inputs = 1, .run = run_lp_norm,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("p", INT)) },
  { "MeanVarianceNormalization", .n_inputs = 1, .run = run_mean_variance_norm,
    GT_ATTRIBUTES (GT_OPTIONAL ("across_channels", INT), GT_OPTIONAL ("axes", INTS),
                   GT_OPTIONAL ("epsilon", FLOAT), GT_OPTIONAL ("normalize_variance", INT)) },
  { NULL },
};
