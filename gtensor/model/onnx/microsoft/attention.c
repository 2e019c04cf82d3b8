/* MultiHeadAttention, the operators that put a projection before it, and RotaryEmbedding. */
#include "gtensor/model/cache.h"
#include "gtensor/model/onnx/microsoft/heads.h"
#include "gtensor/model/onnx/microsoft/microsoft.h"
#include "gtensor/ops/dispatch/formula.h"

enum
{
  QUERY,
  KEY,
  VALUE,
  BIAS,
  PADDING,
  SCORE_BIAS,
  PAST_KEY,
  PAST_VALUE,
  /* These two are for a cache that beams share. */
  PAST_LENGTH,
  INDIRECTION,
};

#define SCORES_OUTPUT 3

/* Input @index as heads, with its part of the bias, which starts at @start. Keys and values that
 * come as heads have had theirs. */
static GtTensor *
read_heads (const GtStep *step, int index, gint64 *start, GError **error)
{
  GtTensor *bias = gt_step_tensor (step, BIAS);
  g_autoptr (GtTensor) x = gt_ref (gt_step_tensor (step, index));

  if (x->rank == 4 && index != QUERY)
    return g_steal_pointer (&x);
  if (bias != NULL && x->rank == 3)
    {
      g_autoptr (GtTensor) part = gt_narrow (bias, 0, *start, x->sizes[2], error);

      if (part == NULL || !gt_replace (&x, gt_add (x, part, error)))
        return NULL;
      *start += x->sizes[2];
    }
  return gt_step_split_heads (step, index, x, gt_node_get_int (step->node, "num_heads", 0), error);
}

/* The keys or the values after their past. They are also output @index. */
static GtTensor *
read_cached_heads (GtStep *step, int index, gint64 *start, GError **error)
{
  GtTensor *past = gt_step_tensor (step, index - KEY + PAST_KEY);
  g_autoptr (GtTensor) heads = read_heads (step, index, start, error);

  if (heads == NULL
      || (past != NULL && !gt_replace (&heads, gt_cache_append (past, heads, 2, error))))
    return NULL;
  gt_step_give (step, index, gt_ref (heads));
  return g_steal_pointer (&heads);
}

/* True for the keys that count. A vector has each sample's end, and then perhaps each one's start.
 */
static GtTensor *
find_unpadded (GtTensor *padding, gint64 batch, gint64 n_keys, GError **error)
{
  GtSteps *steps = &(GtSteps){ NULL };

  if (padding->rank > 1)
    {
      GtTensor *is_set = DO (gt, padding, NUMBER (0));

      return gt_steps_return (
          steps, DO (unsqueeze, padding->rank == 2 ? DO (unsqueeze, is_set, 1) : is_set, 1), error);
    }

  GtTensor *keys = DO (arange, NUMBER ((double) n_keys), NULL, NULL, GT_INT64);
  GtTensor *bounds =
      DO (reshape, padding, GT_INTS (padding->numel > batch ? 2 : 1, batch, 1, 1, 1));
  GtTensor *counts = DO (lt, keys, DO (select, bounds, 0, 0));
  if (padding->numel > batch)
    counts = DO (logical_and, counts, DO (ge, keys, DO (select, bounds, 0, 1)));
  return gt_steps_return (steps, counts, error);
}

/* Takes @term, which is NULL after a failure. */
static gboolean
add_to_mask (GtTensor **mask, GtTensor *term, GError **error)
{
  g_autoptr (GtTensor) taken = term;

  return term != NULL
         && gt_replace (mask, *mask != NULL ? gt_add (*mask, term, error) : gt_ref (term));
}

/* Padding only lowers the scores, by "mask_filter_value". @mask stays NULL if nothing does. */
static gboolean
make_mask (const GtStep *step, const GtTensor *query, const GtTensor *key, GtTensor **mask,
           GError **error)
{
  GtTensor *padding = gt_step_tensor (step, PADDING), *bias = gt_step_tensor (step, SCORE_BIAS);
  const GtTensor *past = gt_step_tensor (step, PAST_KEY);

  if (padding != NULL)
    {
      g_autoptr (GtTensor) counts = find_unpadded (padding, query->sizes[0], key->sizes[2], error);
      g_autoptr (GtTensor) zero = counts != NULL ? gt_number_new (GT_FLOAT32, 0, error) : NULL;
      g_autoptr (GtTensor) low =
          zero != NULL ? gt_number_new (
              GT_FLOAT32, gt_node_get_float (step->node, "mask_filter_value", -10000), error)
                       : NULL;

      if (low == NULL || !add_to_mask (mask, gt_where (counts, zero, low, error), error))
        return FALSE;
    }
  if (gt_node_get_int (step->node, "unidirectional", 0) != 0 && query->sizes[2] > 1
      && !add_to_mask (mask,
                       gt_causal_mask_new (query->sizes[2], key->sizes[2],
                                           past != NULL ? past->sizes[2] : 0, G_MAXINT64, error),
                       error))
    return FALSE;
  return bias == NULL || add_to_mask (mask, gt_cast (bias, GT_FLOAT32, error), error);
}

static gboolean
run_attention (GtStep *step, GError **error)
{
  GtInputSpecs specs = GT_INPUTS (
      [QUERY] = { GT_ANY_FLOAT }, [KEY] = { GT_ANY_FLOAT }, [VALUE] = { GT_ANY_FLOAT },
      [BIAS] = { GT_ANY_FLOAT, .rank = 1 }, [PADDING] = { GT_ANY_INTEGER, .min_rank = 1 },
      [SCORE_BIAS] = { GT_ANY_FLOAT, .rank = 4 }, [PAST_KEY] = { GT_ANY_FLOAT, .rank = 4 },
      [PAST_VALUE] = { GT_ANY_FLOAT, .rank = 4 });
  gint64 start = 0;
  g_autoptr (GtTensor) query =
      gt_step_expect (step, specs, error) ? read_heads (step, QUERY, &start, error) : NULL;
  g_autoptr (GtTensor) key = query != NULL ? read_cached_heads (step, KEY, &start, error) : NULL;
  g_autoptr (GtTensor) value = key != NULL ? read_cached_heads (step, VALUE, &start, error) : NULL;
  g_autoptr (GtTensor) mask = NULL;

  if (value == NULL || !gt_heads_check (query, key, value, error)
      || !make_mask (step, query, key, &mask, error))
    return FALSE;

  double scale = gt_node_get_scale (step->node, query);
  g_autoptr (GtTensor) y = gt_heads_attend (query, key, value, mask, scale, error);
  if (y == NULL || !gt_step_give_as (step, 0, gt_heads_join (y, error), query->dtype, error))
    return FALSE;
  return !gt_step_wants (step, SCORES_OUTPUT)
         || (gt_replace (&y, gt_heads_score (query, key, scale, error))
             && (mask == NULL || gt_rewrite (&y, &gt_op_add, mask, error))
             && gt_step_give (step, SCORES_OUTPUT, gt_cast (y, query->dtype, error)));
}

static gboolean
prepare_attention (GtNode *node, GError **error)
{
  if ((gt_node_input (node, PAST_KEY) == NULL) != (gt_node_input (node, PAST_VALUE) == NULL))
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("the past needs both keys and values"));
  return gt_node_refuse_inputs (node, 1 << PAST_LENGTH | 1 << INDIRECTION, error);
}

/* @projected has the queries, the keys and the values side by side. The past and the present have
 * the keys and then the values along their first dimension. */
static void
emit_attention (GtEmitter *emitter, GtEdge *projected, GtEdge *padding, GtEdge *past,
                GtEdge *score_bias)
{
  GtNode *split = gt_emit_node (emitter, gt_onnx_find_op ("", "Split"), GT_EDGES (projected), 3);
  GtInts sizes = gt_node_get_ints (emitter->node, "qkv_hidden_sizes");
  GtEdge **parts = split->outputs, *pasts[2] = { NULL };

  gt_node_add_int (split, "axis", -1);
  if (sizes.length > 0)
    gt_with_ints (parts[0], "split", sizes);
  for (int i = 0; i < 2 && past != NULL; i++)
    pasts[i] = OP ("Gather", past, gt_emit_number (emitter, GT_INT64, i));

  gboolean wants_present = gt_emitter_wants (emitter, 1);
  GtNode *node = gt_emit_node (
      emitter, gt_onnx_find_op (emitter->node->op->domain, "MultiHeadAttention"),
      GT_EDGES (parts[0], parts[1], parts[2], NULL, padding, score_bias, pasts[0], pasts[1]),
      wants_present ? 3 : 1);
  GtEdge *presents[2];

  gt_node_copy_settings (node, emitter->node);
  for (int i = 0; i < 2 && wants_present; i++)
    presents[i] = gt_with_ints (OP ("Unsqueeze", node->outputs[1 + i]), "axes", GT_INTS (0));
  GIVE (node->outputs[0],
        wants_present ? gt_with_int (OP ("Concat", presents[0], presents[1]), "axis", 0) : NULL);
}

static void
expand_projected (GtEmitter *emitter)
{
  emit_attention (emitter, gt_emit_sum (emitter, OP ("MatMul", IN (0), IN (1)), IN (2)), IN (3),
                  IN (4), IN (5));
}

static void
expand_quantized (GtEmitter *emitter)
{
  GtEdge *projected =
      gt_emit_integer_product (emitter, (GtEdge *[]){ IN (0), IN (1) },
                               (GtEdge *[]){ IN (3), IN (4) }, (GtEdge *[]){ IN (6), IN (7) });

  emit_attention (emitter, OP ("Add", projected, IN (2)), IN (5), IN (8), NULL);
}

/* ONNX Runtime has these two only on graphics cards. */
static gboolean
prepare_projected (GtNode *node, GError **error)
{
  return gt_node_refuse_int (node, "do_rotary", 0, error)
         && gt_node_refuse_int (node, "past_present_share_buffer", 0, error);
}

enum
{
  POSITIONS = 1,
  COSINES,
  SINES
};

/* One position is that of the first token. Without "num_heads", the tables span a head. */
static gboolean
run_rotary_embedding (GtStep *step, GError **error)
{
  GtTensor *x = gt_step_tensor (step, 0), *given = gt_step_tensor (step, POSITIONS);
  const GtTensor *cosines = gt_step_tensor (step, COSINES);
  gint64 n_heads = gt_node_get_int (step->node, "num_heads", 0), first = 0;
  gint64 n_rotated = gt_node_get_int (step->node, "rotary_embedding_dim", 0);

  if (!gt_step_expect (step,
                       GT_INPUTS ({ GT_ANY_FLOAT, .min_rank = 3 }, { GT_ANY_INTEGER },
                                  { GT_ANY_FLOAT, .rank = 2 }, { GT_ANY_FLOAT, .rank = 2 }),
                       error)
      || (n_rotated > 0
          && !gt_step_expect_sizes (step, COSINES, GT_INTS (cosines->sizes[0], n_rotated / 2),
                                    error)))
    return FALSE;
  if (n_heads == 0 || n_rotated == 0)
    n_heads = x->sizes[2] / MAX (2 * cosines->sizes[1], 1);

  g_autoptr (GtTensor) heads =
      x->rank == 4 ? gt_ref (x) : gt_step_split_heads (step, 0, x, n_heads, error);
  if (heads == NULL
      || !(given->rank < 2 ? gt_step_read_int (step, POSITIONS, &first, error)
                           : gt_step_expect_sizes (
                               step, POSITIONS, GT_INTS (heads->sizes[0], heads->sizes[2]), error)))
    return FALSE;

  g_autoptr (GtTensor) positions =
      given->rank < 2 ? gt_positions_new (&first, 1, heads->sizes[2], error) : gt_ref (given);
  return positions != NULL
         && gt_replace (&heads,
                        gt_step_rotate (step, heads, positions, COSINES,
                                        gt_node_get_int (step->node, "interleaved", 0) != 0, error))
         && gt_step_give (step, 0,
                          x->rank == 4 ? g_steal_pointer (&heads) : gt_heads_join (heads, error));
}

static gboolean
prepare_rotary_embedding (GtNode *node, GError **error)
{
  return gt_node_refuse_int (node, "is_packed_batching", 0, error);
}

#define ATTENTION_ATTRIBUTES                                                                       \
  GT_REQUIRED ("num_heads", INT), GT_OPTIONAL ("mask_filter_value", FLOAT),                        \
      GT_OPTIONAL ("scale", FLOAT), GT_OPTIONAL ("unidirectional", INT)
#define PROJECTED_ATTRIBUTES                                                                       \
  ATTENTION_ATTRIBUTES, GT_OPTIONAL ("do_rotary", INT),                                            \
      GT_OPTIONAL ("past_present_share_buffer", INT)

const GtNodeOp gt_microsoft_attention[] = {
  { "MultiHeadAttention", MICROSOFT, .n_inputs = 3, .n_optional_inputs = 7, .n_extra_outputs = 3,
    .flags = GT_NODE_IS_QUADRATIC, .run = run_attention, .prepare = prepare_attention,
    GT_ATTRIBUTES (ATTENTION_ATTRIBUTES) },
  { "Attention", MICROSOFT, .n_inputs = 2, .n_optional_inputs = 5, .n_extra_outputs = 1,
    .expand = expand_projected, .prepare = prepare_projected,
    GT_ATTRIBUTES (PROJECTED_ATTRIBUTES, GT_OPTIONAL ("qkv_hidden_sizes", INTS),
                   GT_OPTIONAL ("rotary_embedding_dim", INT)) },
  { "QAttention", MICROSOFT, .n_inputs = 5, .n_optional_inputs = 4, .n_extra_outputs = 1,
    .expand = expand_quantized, .prepare = prepare_projected,
    GT_ATTRIBUTES (PROJECTED_ATTRIBUTES) },
  { "RotaryEmbedding", MICROSOFT, .n_inputs = 4, .run = run_rotary_embedding,
    .prepare = prepare_rotary_embedding,
    GT_ATTRIBUTES (GT_OPTIONAL ("interleaved", INT), GT_OPTIONAL ("is_packed_batching", INT),
                   GT_OPTIONAL ("num_heads", INT), GT_OPTIONAL ("rotary_embedding_dim", INT),
                   GT_OPTIONAL ("scale", FLOAT)) },
  { NULL },
};
