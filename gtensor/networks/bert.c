/* BERT (Devlin et al., 2018), and the encoders that differ from it in little but their names. */
#include "gtensor/networks/architectures.h"

#define ONNX_BOOL 9

/* What a variant calls its settings and the layers of a block. */
typedef struct
{
  const char *width, *inner_width, *n_layers, *n_heads, *activation;
  const char *blocks, *query, *key, *value, *mix, *attention_norm, *up, *down, *output_norm;
} Names;

typedef struct
{
  /* Where the encoder's weights are in a file that also has a head. */
  const char *prefix;
  const Names *names;
  gint64 n_layers;
  gboolean has_token_types;
  /* The classifier's two layers, and the operator between them. */
  const char *pooler, *pooler_op, *classifier;
} Variant;

typedef struct
{
  const Names *names;
  gint64 width, inner_width, n_heads;
  double epsilon;
  GtEdge *mask;
} Encoder;

gint64
gt_bert_get_first_position (GtConfig *config)
{
  static const char *const roberta_types[] = { "roberta", "xlm-roberta", "camembert", "mpnet",
                                               NULL };

  return g_strv_contains (roberta_types, gt_config_get_string (config, "model_type", ""))
             ? gt_config_get_size (config, "pad_token_id", 1) + 1
             : 0;
}

static GtFeatures
embed (GtNet *net, const Variant *variant, const Encoder *encoder, GtEdge *ids)
{
  g_auto (GtScope) scope = gt_net_enter (net, "embeddings.");
  gint64 width = encoder->width, first = gt_bert_get_first_position (net->config);
  GtEdge *start = gt_net_ints (net, GT_INTS (first));
  GtEdge *n_tokens = gt_with_int (gt_net_op (net, "Shape", ids), "start", 1);
  GtEdge *positions = gt_net_op (net, "Range", start, gt_net_op (net, "Add", start, n_tokens),
                                 gt_net_ints (net, GT_INTS (1)));
  GtFeatures x =
      gt_net_embedding (net, "word_embeddings", ids, gt_net_size (net, "vocab_size", 30522), width);

  if (variant->has_token_types)
    {
      GtEdge *types = gt_net_input (net, "token_type_ids", GT_INT64, GT_INTS (-1, -1));

      x = gt_net_add (net, x,
                      gt_net_embedding (net, "token_type_embeddings", types,
                                        gt_net_size (net, "type_vocab_size", 2), width));
    }
  x = gt_net_add (net, x,
                  gt_net_embedding (net, "position_embeddings", positions,
                                    gt_net_size (net, "max_position_embeddings", 512), width));
  return gt_net_layer_norm (net, "LayerNorm", x, encoder->epsilon);
}

/* Gives the tokens of @x, which are those of @context or only the first. */
static GtFeatures
block (GtNet *net, const Encoder *encoder, GtFeatures x, GtFeatures context)
{
  const Names *names = encoder->names;
  GtFeatures queries = gt_net_linear (net, names->query, x, x.width, TRUE);
  GtFeatures keys = gt_net_linear (net, names->key, context, x.width, TRUE);
  GtFeatures values = gt_net_linear (net, names->value, context, x.width, TRUE);
  GtFeatures y = gt_net_attention (net, queries, keys, values, encoder->mask, encoder->n_heads);

  y = gt_net_linear (net, names->mix, y, x.width, TRUE);
  x = gt_net_layer_norm (net, names->attention_norm, gt_net_add (net, y, x), encoder->epsilon);

  y = gt_net_linear (net, names->up, x, encoder->inner_width, TRUE);
  y = gt_net_activation (net, names->activation, "gelu", y);
  y = gt_net_linear (net, names->down, y, x.width, TRUE);
  return gt_net_layer_norm (net, names->output_norm, gt_net_add (net, y, x), encoder->epsilon);
}

static GtFeatures
encode (GtNet *net, const Variant *variant)
{
  g_auto (GtScope) scope =
      gt_net_enter (net, "%s", gt_net_has (net, variant->prefix) ? variant->prefix : "");
  const Names *names = variant->names;
  gint64 n_layers = gt_net_size (net, names->n_layers, variant->n_layers);
  GtEdge *ids = gt_net_input (net, "input_ids", GT_INT64, GT_INTS (-1, -1));
  GtEdge *mask = gt_net_input (net, "attention_mask", GT_INT64, GT_INTS (-1, -1));
  Encoder encoder = {
    .names = names,
    .width = gt_net_size (net, names->width, 768),
    .inner_width = gt_net_size (net, names->inner_width, 3072),
    .n_heads = gt_net_size (net, names->n_heads, 12),
    .epsilon = gt_config_get_real (net->config, "layer_norm_eps", 1e-12),
    .mask =
        gt_net_op (net, "Unsqueeze", gt_with_int (gt_net_op (net, "Cast", mask), "to", ONNX_BOOL),
                   gt_net_ints (net, GT_INTS (1, 2))),
  };

  if (encoder.width % encoder.n_heads != 0)
    gt_config_refuse (net->config, names->n_heads);
  if (gt_config_get_bool (net->config, "is_decoder", FALSE))
    gt_config_refuse (net->config, "is_decoder");
  gt_config_get_choice (net->config, "position_embedding_type",
                        (const char *[]){ "absolute", NULL });

  GtFeatures x = embed (net, variant, &encoder, ids);
  for (int i = 0; i < n_layers && gt_net_is_ok (net); i++)
    {
      g_auto (GtScope) layer = gt_net_enter (net, "%s%d.", names->blocks, i);
      /* A classifier reads only the first token, so the last block need not make the others. */
      gboolean needs_all = net->role != GT_TEXT_CLASSIFIER || i < n_layers - 1;

      x = block (net, &encoder, needs_all ? x : gt_net_first_token (net, x), x);
    }
  gt_net_expect_used (net, names->blocks);
  return x;
}

static void
build (GtNet *net, gconstpointer data)
{
  const Variant *variant = data;

  if (net->role == GT_TEXT_CLASSIFIER)
    gt_net_expect_head (net, variant->classifier);

  GtFeatures x = encode (net, variant);
  if (net->role == GT_TEXT_ENCODER)
    gt_net_output (net, "last_hidden_state", x, 3);
  else
    {
      x = gt_net_linear (net, variant->pooler, x, x.width, TRUE);
      gt_net_output_logits (net, variant->classifier, gt_net_apply (net, variant->pooler_op, x));
    }
}

static const Names bert_names = {
  .width = "hidden_size",
  .inner_width = "intermediate_size",
  .n_layers = "num_hidden_layers",
  .n_heads = "num_attention_heads",
  .activation = "hidden_act",
  .blocks = "encoder.layer.",
  .query = "attention.self.query",
  .key = "attention.self.key",
  .value = "attention.self.value",
  .mix = "attention.output.dense",
  .attention_norm = "attention.output.LayerNorm",
  .up = "intermediate.dense",
  .down = "output.dense",
  .output_norm = "output.LayerNorm",
};

static const Names distilbert_names = {
  .width = "dim",
  .inner_width = "hidden_dim",
  .n_layers = "n_layers",
  .n_heads = "n_heads",
  .activation = "activation",
  .blocks = "transformer.layer.",
  .query = "attention.q_lin",
  .key = "attention.k_lin",
  .value = "attention.v_lin",
  .mix = "attention.out_lin",
  .attention_norm = "sa_layer_norm",
  .up = "ffn.lin1",
  .down = "ffn.lin2",
  .output_norm = "output_layer_norm",
};

static const Variant bert = {
  .prefix = "bert.",
  .names = &bert_names,
  .n_layers = 12,
  .has_token_types = TRUE,
  .pooler = "bert.pooler.dense",
  .pooler_op = "Tanh",
  .classifier = "classifier",
};

static const Variant distilbert = {
  .prefix = "distilbert.",
  .names = &distilbert_names,
  .n_layers = 6,
  .pooler = "pre_classifier",
  .pooler_op = "Relu",
  .classifier = "classifier",
};

static const Variant roberta = {
  .prefix = "roberta.",
  .names = &bert_names,
  .n_layers = 12,
  .has_token_types = TRUE,
  .pooler = "classifier.dense",
  .pooler_op = "Tanh",
  .classifier = "classifier.out_proj",
};

const GtArchitecture gt_bert_family[] = {
  { "bert", build, &bert },         { "distilbert", build, &distilbert },
  { "roberta", build, &roberta },   { "xlm-roberta", build, &roberta },
  { "camembert", build, &roberta }, { NULL },
};
