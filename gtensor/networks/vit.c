/* The Vision Transformer (Dosovitskiy et al., 2020), as transformers and timm store it. */
#include "gtensor/networks/architectures.h"

typedef struct
{
  const char *patches, *class_token, *positions, *blocks, *final_norm, *head;
  /* In a block. Without @key, the layer @query gives the keys and values too. */
  const char *attention_norm, *query, *key, *value, *mix, *mlp_norm, *up, *down;
} Names;

typedef struct
{
  gint64 width, inner_width, n_layers, n_heads;
  gint64 n_channels, image[2], patch;
  double epsilon;
  gboolean has_qkv_bias;
  const Names *names;
} Vit;

static GtEdge *
read_tokens (GtNet *net, const char *name, gint64 n_tokens, gint64 width)
{
  return gt_net_constant (net, gt_net_read (net, name, "", GT_INTS (1, n_tokens, width), FALSE));
}

static GtFeatures
embed (GtNet *net, const Vit *vit)
{
  gint64 n_patches = (vit->image[0] / vit->patch) * (vit->image[1] / vit->patch);
  GtFeatures x = { gt_net_input (net, "pixel_values", GT_FLOAT32,
                                 GT_INTS (1, vit->n_channels, vit->image[0], vit->image[1])),
                   vit->n_channels };

  x = gt_net_conv (net, vit->names->patches, x,
                   (GtConvOptions){ vit->width, vit->patch, vit->patch, .has_bias = TRUE });
  x.edge = gt_with_ints (gt_net_op (net, "Transpose", x.edge), "perm", GT_INTS (0, 2, 3, 1));
  x.edge = gt_net_op (net, "Reshape", x.edge, gt_net_ints (net, GT_INTS (1, -1, vit->width)));

  GtEdge *class_token = read_tokens (net, vit->names->class_token, 1, vit->width);
  GtEdge *positions = read_tokens (net, vit->names->positions, n_patches + 1, vit->width);
  x.edge = gt_with_int (gt_net_op (net, "Concat", class_token, x.edge), "axis", 1);
  return gt_net_add (net, x, (GtFeatures){ positions });
}

static GtFeatures
block (GtNet *net, const Vit *vit, GtFeatures x, gboolean is_last)
{
  const Names *names = vit->names;
  const char *projections[] = { names->query, names->key, names->value };
  GtFeatures y = gt_net_layer_norm (net, names->attention_norm, x, vit->epsilon), qkv[3];

  if (names->key == NULL)
    y = gt_net_linear (net, names->query, y, 3 * x.width, vit->has_qkv_bias);
  for (int i = 0; i < 3; i++)
    qkv[i] = names->key != NULL
                 ? gt_net_linear (net, projections[i], y, x.width, vit->has_qkv_bias)
                 : (GtFeatures){ gt_net_slice (net, y.edge, 2, i * x.width, (i + 1) * x.width),
                                 x.width };
  /* The head reads only the class token. */
  if (is_last)
    {
      x = gt_net_first_token (net, x);
      qkv[0] = gt_net_first_token (net, qkv[0]);
    }
  y = gt_net_attention (net, qkv[0], qkv[1], qkv[2], NULL, vit->n_heads);
  x = gt_net_add (net, gt_net_linear (net, names->mix, y, x.width, TRUE), x);

  y = gt_net_layer_norm (net, names->mlp_norm, x, vit->epsilon);
  y = gt_net_linear (net, names->up, y, vit->inner_width, TRUE);
  y = gt_net_activation (net, "hidden_act", "gelu", y);
  return gt_net_add (net, gt_net_linear (net, names->down, y, x.width, TRUE), x);
}

static void
build (GtNet *net, const Vit *vit)
{
  gt_net_expect_head (net, vit->names->head);

  GtFeatures x = embed (net, vit);
  for (int i = 0; i < vit->n_layers && gt_net_is_ok (net); i++)
    {
      g_auto (GtScope) layer = gt_net_enter (net, "%s%d.", vit->names->blocks, i);

      x = block (net, vit, x, i == vit->n_layers - 1);
    }
  x = gt_net_layer_norm (net, vit->names->final_norm, x, vit->epsilon);
  gt_net_output_logits (net, vit->names->head, x);
  gt_net_expect_used (net, vit->names->blocks);
}

static void
build_for_transformers (GtNet *net, gconstpointer variant)
{
  static const Names names = {
    .patches = "vit.embeddings.patch_embeddings.projection",
    .class_token = "vit.embeddings.cls_token",
    .positions = "vit.embeddings.position_embeddings",
    .blocks = "vit.encoder.layer.",
    .final_norm = "vit.layernorm",
    .head = "classifier",
    .attention_norm = "layernorm_before",
    .query = "attention.attention.query",
    .key = "attention.attention.key",
    .value = "attention.attention.value",
    .mix = "attention.output.dense",
    .mlp_norm = "layernorm_after",
    .up = "intermediate.dense",
    .down = "output.dense",
  };
  Vit vit = {
    .width = gt_net_size (net, "hidden_size", 768),
    .inner_width = gt_net_size (net, "intermediate_size", 3072),
    .n_layers = gt_net_size (net, "num_hidden_layers", 12),
    .n_heads = gt_net_size (net, "num_attention_heads", 12),
    .n_channels = gt_net_size (net, "num_channels", 3),
    .image = { 224, 224 },
    .patch = gt_net_size (net, "patch_size", 16),
    .epsilon = gt_config_get_real (net->config, "layer_norm_eps", 1e-12),
    .has_qkv_bias = gt_config_get_bool (net->config, "qkv_bias", TRUE),
    .names = &names,
  };

  if (gt_config_get_sizes (net->config, "image_size", vit.image, 2) == 1)
    vit.image[1] = vit.image[0];
  if (vit.width % vit.n_heads != 0)
    gt_config_refuse (net->config, "num_attention_heads");
  build (net, &vit);
}

/* timm's names end as in "patch16_224". */
static void
build_for_timm (GtNet *net, gconstpointer variant)
{
  static const Names names = {
    .patches = "patch_embed.proj",
    .class_token = "cls_token",
    .positions = "pos_embed",
    .blocks = "blocks.",
    .final_norm = "norm",
    .head = "head",
    .attention_norm = "norm1",
    .query = "attn.qkv",
    .mix = "attn.proj",
    .mlp_norm = "norm2",
    .up = "mlp.fc1",
    .down = "mlp.fc2",
  };
  char *end = strstr (gt_network_get_name (net->config->object), "patch") + strlen ("patch");
  Vit vit = *(const Vit *) variant;

  vit.patch = g_ascii_strtoll (end, &end, 10);
  vit.image[0] = vit.image[1] = g_ascii_strtoll (end + 1, NULL, 10);
  vit.inner_width = 4 * vit.width;
  vit.n_channels = 3;
  vit.epsilon = 1e-6;
  vit.has_qkv_bias = TRUE;
  vit.names = &names;
  gt_config_get_choice (net->config, "global_pool", (const char *[]){ "token", NULL });
  build (net, &vit);
  gt_net_expect_used (net, "");
}

static const Vit tiny = { .width = 192, .n_layers = 12, .n_heads = 3 };
static const Vit small = { .width = 384, .n_layers = 12, .n_heads = 6 };
static const Vit base = { .width = 768, .n_layers = 12, .n_heads = 12 };
static const Vit large = { .width = 1024, .n_layers = 24, .n_heads = 16 };

const GtArchitecture gt_vit_family[] = {
  { "vit", build_for_transformers },
  { "(vit|deit)_tiny_patch16_(224|384)", build_for_timm, &tiny },
  { "(vit|deit)_small_patch(8|16|32)_(224|384)", build_for_timm, &small },
  { "(vit|deit)_base_patch(8|16|32)_(224|384)", build_for_timm, &base },
  { "vit_large_patch(16|32)_(224|384)", build_for_timm, &large },
  { NULL },
};
