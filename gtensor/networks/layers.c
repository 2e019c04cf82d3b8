#include "gtensor/networks/layers.h"

#include "gtensor/model/fused/layer.h"

#define ONNX_FLOAT 1
#define BATCH_NORM_EPSILON 1e-5

static GtFeatures
add_layer (GtNet *net, const GtNodeOp *op, const char *name, GtFeatures x, GtInts sizes,
           gboolean has_bias, gint64 groups)
{
  GtTensor *weight = gt_net_read (net, name, ".weight", sizes, TRUE);
  if (weight == NULL)
    return GT_NO_FEATURES;

  g_autoptr (GtLayerState) state = gt_layer_state_new (gt_tensor_sizes (weight), GT_FLOAT32);
  state->weight = weight;
  state->groups = groups;
  if (has_bias)
    state->bias = gt_net_read (net, name, ".bias", GT_INTS (weight->sizes[0]), FALSE);

  GtFeatures y = { gt_net_node (net, op, &x.edge, 1), weight->sizes[0] };
  if (y.edge != NULL)
    y.edge->producer->state = gt_ref (state);
  return y;
}

GtFeatures
gt_net_linear (GtNet *net, const char *name, GtFeatures x, gint64 width, gboolean has_bias)
{
  return add_layer (net, &gt_fused_linear, name, x, GT_INTS (width, x.width), has_bias, 1);
}

GtFeatures
gt_net_conv (GtNet *net, const char *name, GtFeatures x, GtConvOptions options)
{
  gint64 groups = MAX (options.groups, 1), pad = options.padding;
  GtFeatures y =
      add_layer (net, &gt_fused_convolution, name, x,
                 GT_INTS (options.width, x.width / groups, options.kernel, options.kernel),
                 options.has_bias, groups);

  gt_with_ints (y.edge, "strides", GT_INTS (options.stride, options.stride));
  gt_with_ints (y.edge, "pads", GT_INTS (pad, pad, pad, pad));
  return y;
}

GtFeatures
gt_net_embedding (GtNet *net, const char *name, GtEdge *ids, gint64 n_rows, gint64 width)
{
  GtEdge *table =
      gt_net_constant (net, gt_net_read (net, name, ".weight", GT_INTS (n_rows, width), TRUE));
  GtEdge *rows = gt_net_op (net, "Gather", table, ids);

  return (GtFeatures){ gt_with_int (gt_net_op (net, "Cast", rows), "to", ONNX_FLOAT), width };
}

static GtEdge *
read_vector (GtNet *net, const char *name, const char *suffix, GtFeatures x)
{
  return gt_net_constant (net, gt_net_read (net, name, suffix, GT_INTS (x.width), FALSE));
}

GtFeatures
gt_net_layer_norm (GtNet *net, const char *name, GtFeatures x, double epsilon)
{
  g_auto (GtScope) scope = gt_net_enter (net, "%s.", name);
  /* The first BERT checkpoints have TensorFlow's names. */
  gboolean has_old_names = gt_net_has (net, "gamma");
  GtEdge *scale = read_vector (net, has_old_names ? "gamma" : "weight", "", x);
  GtEdge *shift = read_vector (net, has_old_names ? "beta" : "bias", "", x);

  x.edge = gt_net_op (net, "LayerNormalization", x.edge, scale, shift);
  gt_with_float (x.edge, "epsilon", epsilon);
  return x;
}

GtFeatures
gt_net_batch_norm (GtNet *net, const char *name, GtFeatures x)
{
  GtEdge *scale = read_vector (net, name, ".weight", x);
  GtEdge *shift = read_vector (net, name, ".bias", x);
  GtEdge *mean = read_vector (net, name, ".running_mean", x);
  GtEdge *variance = read_vector (net, name, ".running_var", x);

  x.edge = gt_net_op (net, "BatchNormalization", x.edge, scale, shift, mean, variance);
  gt_with_float (x.edge, "epsilon", BATCH_NORM_EPSILON);
  return x;
}

GtFeatures
gt_net_apply (GtNet *net, const char *op, GtFeatures x)
{
  return (GtFeatures){ gt_net_op (net, op, x.edge), x.width };
}

GtFeatures
gt_net_activation (GtNet *net, const char *key, const char *fallback, GtFeatures x)
{
  static const struct
  {
    const char *name, *op;
    gboolean uses_tanh;
  } functions[] = {
    { "gelu", "Gelu" },
    { "gelu_python", "Gelu" },
    { "gelu_new", "Gelu", .uses_tanh = TRUE },
    { "gelu_fast", "Gelu", .uses_tanh = TRUE },
    { "gelu_pytorch_tanh", "Gelu", .uses_tanh = TRUE },
    { "relu", "Relu" },
    { "silu", "Swish" },
    { "swish", "Swish" },
  };
  const char *name = gt_config_get_string (net->config, key, fallback);

  for (gsize i = 0; i < G_N_ELEMENTS (functions); i++)
    if (g_str_equal (name, functions[i].name))
      {
        x = gt_net_apply (net, functions[i].op, x);
        if (functions[i].uses_tanh)
          gt_with_string (x.edge, "approximate", "tanh");
        return x;
      }
  gt_config_refuse (net->config, key);
  return GT_NO_FEATURES;
}

GtFeatures
gt_net_add (GtNet *net, GtFeatures a, GtFeatures b)
{
  return (GtFeatures){ gt_net_op (net, "Add", a.edge, b.edge), a.width };
}

GtFeatures
gt_net_attention (GtNet *net, GtFeatures queries, GtFeatures keys, GtFeatures values, GtEdge *mask,
                  gint64 n_heads)
{
  GtEdge *y = gt_net_op (net, "Attention", queries.edge, keys.edge, values.edge, mask);

  gt_with_int (y, "q_num_heads", n_heads);
  gt_with_int (y, "kv_num_heads", n_heads);
  return (GtFeatures){ y, values.width };
}

GtEdge *
gt_net_slice (GtNet *net, GtEdge *x, gint64 dim, gint64 start, gint64 end)
{
  return gt_net_op (net, "Slice", x, gt_net_ints (net, GT_INTS (start)),
                    gt_net_ints (net, GT_INTS (end)), gt_net_ints (net, GT_INTS (dim)));
}

GtFeatures
gt_net_first_token (GtNet *net, GtFeatures x)
{
  return (GtFeatures){ gt_net_slice (net, x.edge, 1, 0, 1), x.width };
}

void
gt_net_output_logits (GtNet *net, const char *name, GtFeatures x)
{
  x = gt_net_linear (net, name, gt_net_apply (net, "Flatten", x), -1, TRUE);
  gt_net_output (net, "logits", x, 2);
}
