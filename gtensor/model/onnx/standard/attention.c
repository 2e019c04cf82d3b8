#include "gtensor/model/cache.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/model/onnx/heads.h"

#include <math.h>

enum
{
  QUERY,
  KEY,
  VALUE,
  MASK,
  PAST_KEY,
  PAST_VALUE,
  KEY_COUNTS
};

/* The output that shows the scores, and the stages after which it may. */
#define SCORES_OUTPUT 3
enum
{
  AFTER_PRODUCT,
  AFTER_CAP,
  AFTER_MASK,
  AFTER_SOFTMAX
};

/* Input @index as (batch, heads, positions, features). At rank 3 an attribute counts its heads. */
static GtTensor *
split_heads (const GtStep *step, int index, const char *attribute, GError **error)
{
  GtTensor *tensor = gt_step_tensor (step, index);
  gint64 n_heads = gt_node_get_int (step->node, attribute, 0);

  if (tensor->rank == 4)
    return gt_ref (tensor);
  if (tensor->rank != 3 || n_heads < 1 || tensor->sizes[2] % n_heads != 0)
    return gt_fail_null (
        error, GT_ERROR_SHAPE,
        _ ("“%s” has sizes %s, but needs rank 4, or rank 3 and a last size that “%s” (%" PRId64
           ") divides"),
        step->node->inputs[index]->name, GT_SIZES_TEXT (tensor), attribute, n_heads);
  return gt_heads_split (tensor, n_heads, error);
}

/* The reverse, if the first input had rank 3. The result has that input's dtype. */
static gboolean
give_heads (GtStep *step, GtTensor *heads, GError **error)
{
  const GtTensor *first = gt_step_tensor (step, 0);
  g_autoptr (GtTensor) y = gt_cast (heads, first->dtype, error);

  if (y == NULL || first->rank == 4)
    return gt_step_give (step, 0, g_steal_pointer (&y));
  return gt_step_give (step, 0, gt_heads_join (y, error));
}

typedef struct
{
  GtTensor *query, *key, *value;
  /* May be NULL. */
  GtTensor *mask;
  /* Of the scores: (batch, heads, queries, keys). */
  GtShape shape;
  gboolean is_causal;
} Attention;

static void
attention_clear (Attention *attention)
{
  gt_unref (attention->query);
  gt_unref (attention->key);
  gt_unref (attention->value);
  gt_unref (attention->mask);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Attention, attention_clear)

/* Appends the keys or values to their cache, the past. The result is also output @index. */
static GtTensor *
join_past (GtStep *step, int index, int past_index, GError **error)
{
  GtTensor *past = gt_step_tensor (step, past_index);
  g_autoptr (GtTensor) all = split_heads (step, index, "kv_num_heads", error);

  if (all == NULL || !gt_step_expect_dtype_of (step, past_index, index, error)
      || (past != NULL && !gt_replace (&all, gt_cache_append (past, all, 2, error))))
    return NULL;
  gt_step_give (step, index, gt_ref (all));
  return g_steal_pointer (&all);
}

static gboolean
read_operands (Attention *a, GtStep *step, GError **error)
{
  GtInputSpecs specs = GT_INPUTS (
      [QUERY] = { GT_ANY_FLOAT }, [KEY] = { GT_ANY_FLOAT }, [VALUE] = { GT_ANY_FLOAT },
      [MASK] = { GT_ANY_REAL }, [PAST_KEY] = { GT_ANY_FLOAT, .rank = 4 },
      [PAST_VALUE] = { GT_ANY_FLOAT, .rank = 4 }, [KEY_COUNTS] = { GT_ANY_INTEGER, .rank = 1 });

  if (!gt_step_expect (step, specs, error)
      || !gt_replace (&a->query, split_heads (step, QUERY, "q_num_heads", error))
      || !gt_replace (&a->key, join_past (step, KEY, PAST_KEY, error))
      || !gt_replace (&a->value, join_past (step, VALUE, PAST_VALUE, error))
      || !gt_heads_check (a->query, a->key, a->value, error))
    return FALSE;

  const gint64 *query = a->query->sizes;
  gt_shape_init (&a->shape, GT_INTS (query[0], query[1], query[2], a->key->sizes[2]));
  return gt_step_expect_sizes (step, KEY_COUNTS, GT_INTS (query[0]), error);
}

/* @values where @allowed is true, and −∞ elsewhere. */
static GtTensor *
keep_allowed (GtTensor *values, GtTensor *allowed, GError **error)
{
  if (values->dtype == GT_BOOL)
    return gt_logical_and (values, allowed, error);

  g_autoptr (GtTensor) lowest = gt_real_scalar (-INFINITY, error);
  return lowest != NULL ? gt_where (allowed, values, lowest, error) : NULL;
}

/* Takes @allowed, which may be NULL after a failure. */
static gboolean
narrow_mask (Attention *a, GtTensor *allowed, GError **error)
{
  g_autoptr (GtTensor) taken = allowed;

  return allowed != NULL
         && gt_replace (&a->mask, a->mask != NULL ? keep_allowed (a->mask, allowed, error)
                                                  : gt_ref (allowed));
}

/* True for the first keys of each sample, as many as @counts says. */
static GtTensor *
allow_counted (const Attention *a, GtTensor *counts, GError **error)
{
  g_autoptr (GtTensor) limits = gt_reshape (counts, GT_INTS (-1, 1, 1, 1), error);
  g_autoptr (GtTensor) n_keys = limits != NULL ? gt_int_scalar (a->shape.sizes[3], error) : NULL;
  g_autoptr (GtTensor) keys =
      n_keys != NULL ? gt_arange (n_keys, NULL, NULL, GT_INT64, error) : NULL;

  return keys != NULL ? gt_lt (keys, limits, error) : NULL;
}

/* A sliding window: how many keys a query sees before and after its own position. −1 is no
 * limit. */
typedef struct
{
  gint64 back, ahead;
  /* The position of the first query. With @counts, each sample's queries are at its last keys
   * instead. */
  gint64 first;
  const GtTensor *counts;
} Band;

/* Each diagonal is all true or all false, so the mask is a view of one bool for each. */
static GtTensor *
allow_band (const Attention *a, const Band *band, GError **error)
{
  gint64 n_samples = band->counts != NULL ? a->shape.sizes[0] : 1;
  gint64 n_queries = a->shape.sizes[2], n_keys = a->shape.sizes[3];
  gint64 n_diagonals = n_queries + n_keys - 1;
  g_autoptr (GtTensor) diagonals = gt_tensor_new (GT_BOOL, GT_INTS (n_samples, n_diagonals), error);

  if (diagonals == NULL)
    return NULL;

  guint8 *allowed = gt_tensor_data (diagonals);
  for (gint64 sample = 0; sample < n_samples; sample++)
    {
      gint64 last = band->counts != NULL
                        ? MAX (((const gint64 *) gt_tensor_data (band->counts))[sample], 0) - 1
                        : band->first + n_queries - 1;

      for (gint64 key = 0; key < n_diagonals; key++)
        *allowed++ = (band->back < 0 || last - key <= band->back)
                     && (band->ahead < 0 || key - last <= band->ahead);
    }
  GtGeometry view = { .rank = 4,
                      .offset = n_queries - 1,
                      .sizes = { n_samples, 1, n_queries, n_keys },
                      .strides = { n_diagonals, 0, -1, 1 } };
  return gt_tensor_new_view (diagonals, &view, error);
}

/* A mask may be short of keys, and then hides the rest. At opset 23 a last size of 1 broadcasts. */
static gboolean
read_given_mask (Attention *a, const GtStep *step, GError **error)
{
  GtTensor *given = gt_step_tensor (step, MASK);
  GtDType dtype = given->dtype == GT_BOOL ? GT_BOOL : gt_dtype_for_compute (a->query->dtype);
  gint64 n_keys = given->rank > 0 ? given->sizes[given->rank - 1] : G_MAXINT64;

  if (!gt_replace (&a->mask, gt_cast (given, dtype, error)))
    return FALSE;
  if (n_keys < a->shape.sizes[3] && (n_keys != 1 || step->node->opset > 23))
    {
      g_autoptr (GtTensor) hidden = gt_real_scalar (dtype == GT_BOOL ? 0 : -INFINITY, error);

      if (hidden == NULL
          || !gt_replace (&a->mask, gt_pad (a->mask, GT_INTS (0, a->shape.sizes[3] - n_keys),
                                            GT_PAD_MODE_CONSTANT, hidden, error)))
        return FALSE;
    }
  if (!gt_sizes_broadcast_to (gt_tensor_sizes (a->mask), gt_shape_sizes (&a->shape)))
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("a mask of sizes %s does not broadcast to scores of sizes %s"),
                    GT_SIZES_TEXT (given), GT_TEXT (gt_shape_sizes (&a->shape)));
  return TRUE;
}

/* The kernel, if it @is_fused, applies a plain causal mask by itself. */
static gboolean
make_mask (Attention *a, const GtStep *step, gboolean is_fused, GError **error)
{
  const GtTensor *past = gt_step_tensor (step, PAST_KEY);
  g_autoptr (GtTensor) counts = NULL;

  if (gt_ints_product (gt_shape_sizes (&a->shape)) == 0 || (is_fused && a->value->numel == 0))
    return TRUE;
  if ((gt_step_tensor (step, MASK) != NULL && !read_given_mask (a, step, error))
      || (gt_step_tensor (step, KEY_COUNTS) != NULL
          && (counts = gt_step_read_indices (step, KEY_COUNTS, error)) == NULL))
    return FALSE;

  Band band = {
    .back = gt_node_get_int (step->node, "left_window_size", -1),
    .ahead = gt_node_get_int (step->node, "is_causal", 0) != 0
                 ? 0
                 : gt_node_get_int (step->node, "right_window_size", -1),
    .first = past != NULL ? past->sizes[2] : 0,
    .counts = past == NULL ? counts : NULL,
  };
  gboolean band_hides_padding = band.counts != NULL && band.ahead == 0;
  if (counts != NULL && !band_hides_padding
      && !narrow_mask (a, allow_counted (a, counts, error), error))
    return FALSE;

  if (band.counts == NULL && band.ahead >= a->shape.sizes[3] - 1 - band.first)
    band.ahead = -1;
  a->is_causal = is_fused && band.counts == NULL && band.first == 0 && band.ahead == 0;
  return (band.back < 0 && (band.ahead < 0 || a->is_causal))
         || narrow_mask (a, allow_band (a, &band, error), error);
}

/* For grouped-query attention, splits the heads into (key heads, query heads of each), so that the
 * keys broadcast. */
static gboolean
group_heads (Attention *a, GError **error)
{
  gint64 n_groups = a->key->sizes[1];
  GtTensor **tensors[] = { &a->query, &a->key, &a->value, &a->mask };

  if (a->mask != NULL
      && !gt_replace (&a->mask, gt_expand (a->mask, gt_shape_sizes (&a->shape), error)))
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (tensors); i++)
    if (*tensors[i] != NULL
        && !gt_replace (tensors[i], gt_heads_group (*tensors[i], n_groups, error)))
      return FALSE;
  return TRUE;
}

static gboolean
show_scores (GtStep *step, GtTensor *scores, int stage, GError **error)
{
  if (!gt_step_wants (step, SCORES_OUTPUT)
      || gt_node_get_int (step->node, "qk_matmul_output_mode", 0) != stage)
    return TRUE;

  g_autoptr (GtTensor) joined = gt_flatten (scores, 1, 2, error);
  return joined != NULL
         && gt_step_give (step, SCORES_OUTPUT,
                          gt_cast (joined, gt_step_tensor (step, QUERY)->dtype, error));
}

/* True for each query that has only −∞ in @scores. */
static GtTensor *
find_masked_rows (GtTensor *scores, GError **error)
{
  g_autoptr (GtTensor) is_hidden = gt_ref (scores);

  return gt_rewrite_real (&is_hidden, &gt_op_eq, -INFINITY, error)
             ? gt_all (is_hidden, GT_INTS (-1), TRUE, error)
             : NULL;
}

/* The softmax, but zeros for a query that sees no key, whatever its scores were before the mask. */
static GtTensor *
weigh_scores (const Attention *a, GtTensor *scores, GError **error)
{
  g_autoptr (GtTensor) sees_no_key = find_masked_rows (scores, error);
  g_autoptr (GtTensor) zero = sees_no_key != NULL ? gt_real_scalar (0, error) : NULL;

  if (zero != NULL && a->mask != NULL && a->mask->dtype != GT_BOOL)
    {
      g_autoptr (GtTensor) is_masked = find_masked_rows (a->mask, error);

      if (is_masked == NULL || !gt_rewrite (&sees_no_key, &gt_op_logical_or, is_masked, error))
        return NULL;
    }

  g_autoptr (GtTensor) weights = zero != NULL ? gt_softmax (scores, -1, error) : NULL;
  return weights != NULL ? gt_where (sees_no_key, zero, weights, error) : NULL;
}

/* For a node that caps its scores or gives them out. */
static GtTensor *
attend_in_stages (const Attention *a, GtStep *step, double scale, double cap, GError **error)
{
  g_autoptr (GtTensor) keys = gt_transpose (a->key, -1, -2, error);
  g_autoptr (GtTensor) y =
      keys != NULL ? gt_cast (a->query, gt_dtype_for_compute (a->query->dtype), error) : NULL;

  if (y == NULL || !gt_rewrite_real (&y, &gt_op_mul, scale, error)
      || !gt_replace (&y, gt_matmul (y, keys, error))
      || !show_scores (step, y, AFTER_PRODUCT, error))
    return NULL;
  if (cap > 0
      && !(gt_rewrite_real (&y, &gt_op_div, cap, error) && gt_replace (&y, gt_tanh (y, error))
           && gt_rewrite_real (&y, &gt_op_mul, cap, error)))
    return NULL;
  if (!show_scores (step, y, AFTER_CAP, error)
      || (a->mask != NULL
          && !gt_replace (&y,
                          (a->mask->dtype == GT_BOOL ? keep_allowed : gt_add) (y, a->mask, error)))
      || !show_scores (step, y, AFTER_MASK, error) || !gt_replace (&y, weigh_scores (a, y, error))
      || !show_scores (step, y, AFTER_SOFTMAX, error))
    return NULL;
  return gt_matmul (y, a->value, error);
}

static gboolean
run_attention (GtStep *step, GError **error)
{
  double cap = gt_node_get_float (step->node, "softcap", 0);
  double scale = gt_node_get_float (step->node, "scale", 0);
  gboolean is_fused = !(cap > 0) && !gt_step_wants (step, SCORES_OUTPUT);
  g_auto (Attention) a = { NULL };

  if (!read_operands (&a, step, error) || !make_mask (&a, step, is_fused, error)
      || !group_heads (&a, error))
    return FALSE;
  if (scale == 0)
    scale = 1 / sqrt ((double) MAX (a.query->sizes[4], 1));

  g_autoptr (GtTensor) y =
      is_fused ? gt_attention (a.query, a.key, a.value, a.mask, a.is_causal, scale, error)
               : attend_in_stages (&a, step, scale, cap, error);
  return y != NULL && gt_replace (&y, gt_flatten (y, 1, 2, error)) && give_heads (step, y, error);
}

static gboolean
prepare_attention (GtNode *node, GError **error)
{
  gint64 stage = gt_node_get_int (node, "qk_matmul_output_mode", 0);

  if (stage < AFTER_PRODUCT || stage > AFTER_SOFTMAX)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("“qk_matmul_output_mode” must be from 0 to 3, not %" PRId64), stage);
  if ((gt_node_input (node, PAST_KEY) == NULL) != (gt_node_input (node, PAST_VALUE) == NULL))
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("the past needs both keys and values"));
  return gt_node_expect_at_least (node, "left_window_size", -1, error)
         && gt_node_expect_at_least (node, "right_window_size", -1, error);
}

enum
{
  COSINES = 1,
  SINES,
  POSITIONS
};

/* A table's row for each position of @heads, of sizes (batch or 1, 1, positions, @n_pairs). */
static GtTensor *
look_up_angles (const GtStep *step, int index, const GtTensor *heads, gint64 n_pairs,
                GError **error)
{
  GtTensor *positions = gt_step_tensor (step, POSITIONS);
  GtTensor *table = gt_step_tensor (step, index);
  g_autoptr (GtTensor) rows =
      positions != NULL ? gt_embedding (positions, table, error) : gt_ref (table);
  GtInts sizes = GT_INTS (heads->sizes[0], heads->sizes[2], n_pairs);

  if (rows == NULL)
    return NULL;
  if (rows->sizes[2] != n_pairs || !gt_sizes_broadcast_to (gt_tensor_sizes (rows), sizes))
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("“%s” gives angles of sizes %s, not %s"),
                         step->node->inputs[index]->name, GT_SIZES_TEXT (rows), GT_TEXT (sizes));
  return gt_unsqueeze (rows, 1, error);
}

static gboolean
run_rotary_embedding (GtStep *step, GError **error)
{
  GtInputSpecs specs =
      gt_step_tensor (step, POSITIONS) != NULL
          ? GT_INPUTS ({ GT_ANY_FLOAT }, { GT_ANY_FLOAT, .rank = 2 }, { GT_ANY_FLOAT, .rank = 2 },
                       { GT_ANY_INTEGER, .rank = 2 })
          : GT_INPUTS ({ GT_ANY_FLOAT }, { GT_ANY_FLOAT, .rank = 3 }, { GT_ANY_FLOAT, .rank = 3 });
  g_autoptr (GtTensor) heads =
      gt_step_expect (step, specs, error) ? split_heads (step, 0, "num_heads", error) : NULL;
  gint64 n_rotated = gt_node_get_int (step->node, "rotary_embedding_dim", 0);

  if (heads == NULL)
    return FALSE;
  if (n_rotated == 0)
    n_rotated = heads->sizes[3];
  if (n_rotated < 0 || n_rotated > heads->sizes[3] || n_rotated % 2 != 0)
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("cannot rotate %" PRId64 " of a head's %" PRId64 " features in pairs"),
                    n_rotated, heads->sizes[3]);

  g_autoptr (GtTensor) cosines = look_up_angles (step, COSINES, heads, n_rotated / 2, error);
  g_autoptr (GtTensor) sines =
      cosines != NULL ? look_up_angles (step, SINES, heads, n_rotated / 2, error) : NULL;
  gboolean is_interleaved = gt_node_get_int (step->node, "interleaved", 0) != 0;
  return sines != NULL
         && gt_replace (&heads, gt_rotary_embedding (heads, cosines, sines, is_interleaved, error))
         && give_heads (step, heads, error);
}

const GtNodeOp gt_onnx_attention[] = {
  { "Attention", .since = 23, .n_inputs = 3, .n_optional_inputs = 4, .n_extra_outputs = 3,
    .run = run_attention, .flags = GT_NODE_IS_QUADRATIC, .prepare = prepare_attention,
    GT_ATTRIBUTES (GT_OPTIONAL ("is_causal", INT), GT_OPTIONAL ("kv_num_heads", INT),
                   GT_OPTIONAL ("q_num_heads", INT), GT_OPTIONAL ("qk_matmul_output_mode", INT),
                   GT_OPTIONAL ("scale", FLOAT), GT_OPTIONAL ("softcap", FLOAT),
                   GT_OPTIONAL ("softmax_precision", INT), GT_OPTIONAL ("left_window_size", INT),
                   GT_OPTIONAL ("right_window_size", INT)) },
  { "RotaryEmbedding", .since = 23, .n_inputs = 3, .n_optional_inputs = 1,
    .run = run_rotary_embedding,
    GT_ATTRIBUTES (GT_OPTIONAL ("interleaved", INT), GT_OPTIONAL ("num_heads", INT),
                   GT_OPTIONAL ("rotary_embedding_dim", INT)) },
  { NULL },
};
