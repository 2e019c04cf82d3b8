/* ResNet (He et al., 2015), with its wide and grouped kinds, as transformers and timm store it. */
#include "gtensor/networks/architectures.h"

#define MAX_STAGES 8
#define EXPANSION 4

/* A convolution and its batch norm. */
typedef struct
{
  const char *conv, *norm;
} Unit;

typedef struct
{
  Unit stem, shortcut, units[3];
  /* What stands before a stage's number and before a block's, and the first stage's number. */
  const char *stage, *block;
  int first_stage;
  const char *head;
} Names;

typedef struct
{
  gint64 depths[MAX_STAGES];
  gboolean has_bottlenecks;
  /* Of a bottleneck's middle layer: its groups, and how many times wider than usual it is. */
  gint64 groups, widening;
  gint64 n_channels, stem_width, widths[MAX_STAGES];
  guint n_stages;
  gboolean shrinks_in_first_stage, shrinks_in_first_unit;
  const Names *names;
} ResNet;

static GtFeatures
unit (GtNet *net, Unit names, GtFeatures x, GtConvOptions options)
{
  options.padding = options.kernel / 2;
  return gt_net_batch_norm (net, names.norm, gt_net_conv (net, names.conv, x, options));
}

static GtFeatures
activate (GtNet *net, GtFeatures x)
{
  return gt_net_activation (net, "hidden_act", "relu", x);
}

static GtFeatures
basic_branch (GtNet *net, const ResNet *resnet, GtFeatures x, gint64 width, gint64 stride)
{
  const Unit *units = resnet->names->units;

  x = activate (net, unit (net, units[0], x, (GtConvOptions){ width, 3, stride }));
  return unit (net, units[1], x, (GtConvOptions){ width, 3, 1 });
}

static GtFeatures
bottleneck_branch (GtNet *net, const ResNet *resnet, GtFeatures x, gint64 width, gint64 stride)
{
  const Unit *units = resnet->names->units;
  gint64 inner = width / EXPANSION * MAX (resnet->widening, 1);
  gint64 first_stride = resnet->shrinks_in_first_unit ? stride : 1;
  GtConvOptions middle = { inner, 3, stride / first_stride, .groups = resnet->groups };

  x = activate (net, unit (net, units[0], x, (GtConvOptions){ inner, 1, first_stride }));
  x = activate (net, unit (net, units[1], x, middle));
  return unit (net, units[2], x, (GtConvOptions){ width, 1, 1 });
}

static GtFeatures
block (GtNet *net, const ResNet *resnet, GtFeatures x, gint64 width, gint64 stride)
{
  GtFeatures shortcut =
      stride == 1 && width == x.width
          ? x
          : unit (net, resnet->names->shortcut, x, (GtConvOptions){ width, 1, stride });

  x = (resnet->has_bottlenecks ? bottleneck_branch : basic_branch) (net, resnet, x, width, stride);
  return activate (net, gt_net_add (net, x, shortcut));
}

static void
build (GtNet *net, const ResNet *resnet)
{
  const Names *names = resnet->names;
  GtFeatures x = { gt_net_input (net, "pixel_values", GT_FLOAT32,
                                 GT_INTS (-1, resnet->n_channels, -1, -1)),
                   resnet->n_channels };

  gt_net_expect_head (net, names->head);
  x = activate (net, unit (net, names->stem, x, (GtConvOptions){ resnet->stem_width, 7, 2 }));
  x = gt_net_apply (net, "MaxPool", x);
  gt_with_ints (x.edge, "kernel_shape", GT_INTS (3, 3));
  gt_with_ints (x.edge, "strides", GT_INTS (2, 2));
  gt_with_ints (x.edge, "pads", GT_INTS (1, 1, 1, 1));

  for (int stage = 0; stage < (int) resnet->n_stages; stage++)
    for (int i = 0; i < resnet->depths[stage] && gt_net_is_ok (net); i++)
      {
        g_auto (GtScope) scope = gt_net_enter (net, "%s%d%s%d.", names->stage,
                                               names->first_stage + stage, names->block, i);
        gboolean shrinks = i == 0 && (stage > 0 || resnet->shrinks_in_first_stage);

        x = block (net, resnet, x, resnet->widths[stage], shrinks ? 2 : 1);
      }
  gt_net_output_logits (net, names->head, gt_net_apply (net, "GlobalAveragePool", x));
  gt_net_expect_used (net, names->stage);
}

static void
build_for_transformers (GtNet *net, gconstpointer variant)
{
  static const Names names = {
    .stem = { "resnet.embedder.embedder.convolution", "resnet.embedder.embedder.normalization" },
    .shortcut = { "shortcut.convolution", "shortcut.normalization" },
    .units = { { "layer.0.convolution", "layer.0.normalization" },
               { "layer.1.convolution", "layer.1.normalization" },
               { "layer.2.convolution", "layer.2.normalization" } },
    .stage = "resnet.encoder.stages.",
    .block = ".layers.",
    .head = "classifier.1",
  };
  static const char *const layer_types[] = { "bottleneck", "basic", NULL };
  GtConfig *config = net->config;
  ResNet resnet = {
    .has_bottlenecks = gt_config_get_choice (config, "layer_type", layer_types) == 0,
    .n_channels = gt_net_size (net, "num_channels", 3),
    .stem_width = gt_net_size (net, "embedding_size", 64),
    .shrinks_in_first_stage = gt_config_get_bool (config, "downsample_in_first_stage", FALSE),
    .shrinks_in_first_unit = gt_config_get_bool (config, "downsample_in_bottleneck", FALSE),
    .names = &names,
  };

  resnet.n_stages = gt_config_get_sizes (config, "depths", resnet.depths, MAX_STAGES);
  if (resnet.n_stages == 0)
    gt_config_refuse (config, "depths");
  if (gt_config_get_sizes (config, "hidden_sizes", resnet.widths, MAX_STAGES) != resnet.n_stages)
    gt_config_refuse (config, "hidden_sizes");
  build (net, &resnet);
}

static void
build_for_timm (GtNet *net, gconstpointer variant)
{
  static const Names names = {
    .stem = { "conv1", "bn1" },
    .shortcut = { "downsample.0", "downsample.1" },
    .units = { { "conv1", "bn1" }, { "conv2", "bn2" }, { "conv3", "bn3" } },
    .stage = "layer",
    .block = ".",
    .first_stage = 1,
    .head = "fc",
  };
  GtConfig pretrained = gt_config_get_section (net->config, "pretrained_cfg");
  ResNet resnet = *(const ResNet *) variant;
  gint64 input_size[3] = { 3 };

  gt_config_get_sizes (&pretrained, "input_size", input_size, 3);
  gt_config_get_choice (net->config, "global_pool", (const char *[]){ "avg", NULL });
  resnet.n_channels = input_size[0];
  resnet.stem_width = 64;
  resnet.n_stages = 4;
  for (guint stage = 0; stage < resnet.n_stages; stage++)
    resnet.widths[stage] = (resnet.stem_width << stage) * (resnet.has_bottlenecks ? EXPANSION : 1);
  resnet.names = &names;
  build (net, &resnet);
}

#define BASIC(...)                                                                                 \
  build_for_timm, &(const ResNet) { __VA_ARGS__ }
#define BOTTLENECK(...)                                                                            \
  build_for_timm, &(const ResNet) { __VA_ARGS__, .has_bottlenecks = TRUE }

const GtArchitecture gt_resnet_family[] = {
  { "resnet", build_for_transformers },
  { "resnet18", BASIC ({ 2, 2, 2, 2 }) },
  { "resnet34", BASIC ({ 3, 4, 6, 3 }) },
  { "resnet26", BOTTLENECK ({ 2, 2, 2, 2 }) },
  { "resnet50", BOTTLENECK ({ 3, 4, 6, 3 }) },
  { "resnet101", BOTTLENECK ({ 3, 4, 23, 3 }) },
  { "resnet152", BOTTLENECK ({ 3, 8, 36, 3 }) },
  { "wide_resnet50_2", BOTTLENECK ({ 3, 4, 6, 3 }, .widening = 2) },
  { "wide_resnet101_2", BOTTLENECK ({ 3, 4, 23, 3 }, .widening = 2) },
  { "resnext50_32x4d", BOTTLENECK ({ 3, 4, 6, 3 }, .groups = 32, .widening = 2) },
  { "resnext101_32x4d", BOTTLENECK ({ 3, 4, 23, 3 }, .groups = 32, .widening = 2) },
  { "resnext101_32x8d", BOTTLENECK ({ 3, 4, 23, 3 }, .groups = 32, .widening = 4) },
  { NULL },
};
