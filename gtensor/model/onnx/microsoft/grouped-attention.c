/* GroupQueryAttention: causal attention over a cache, of which each sample uses a length of its
 * own.
 */
#include "gtensor/base/allocator.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/model/cache.h"
#include "gtensor/model/onnx/microsoft/heads.h"
#include "gtensor/model/onnx/microsoft/microsoft.h"
#include "gtensor/ops/dispatch/formula.h"

enum
{
  QUERY,
  KEY,
  VALUE,
  PAST_KEY,
  PAST_VALUE,
  LAST_KEYS,
  TOTAL_LENGTH,
  COSINES,
  SINES,
  POSITIONS,
  SCORE_BIAS,
  SINKS,
  /* These two are for a quantized cache. */
  KEY_SCALE,
  VALUE_SCALE,
  QUERY_NORM,
  KEY_NORM,
  QUERY_LENGTHS,
  N_INPUTS
};

#define SCORES_OUTPUT 3

enum
{
  NO_SCORES,
  BEFORE_SOFTMAX,
  AFTER_SOFTMAX
};

typedef struct
{
  /* The queries, keys and values. The last two become the whole cache. */
  GtTensor *heads[3];
  gint64 batch, n_tokens, total_length;
  /* Of int64, for each sample: its last key, and the key of its first new token. */
  GtTensor *last_keys, *offsets;
  /* Whether all samples have the total length, and end with the new tokens. */
  gboolean is_even;
  gint64 window;
  double scale;
} Attention;

static void
attention_clear (Attention *a)
{
  for (int i = QUERY; i <= VALUE; i++)
    gt_unref (a->heads[i]);
  gt_unref (a->last_keys);
  gt_unref (a->offsets);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Attention, attention_clear)

static gint64
entry (const GtTensor *vector, gint64 index)
{
  return ((const gint64 *) gt_tensor_data (vector))[index];
}

/* Without keys, the first input has the heads of all three. */
static gboolean
read_heads (Attention *a, const GtStep *step, GError **error)
{
  gint64 n_heads = gt_node_get_int (step->node, "num_heads", 0),
         n_groups = gt_node_get_int (step->node, "kv_num_heads", 0);
  gboolean is_packed = gt_step_tensor (step, KEY) == NULL;
  g_autoptr (GtTensor) all = NULL;

  if (is_packed
      && !gt_replace (&all, gt_step_split_heads (step, QUERY, gt_step_tensor (step, QUERY),
                                                 n_heads + 2 * n_groups, error)))
    return FALSE;
  for (gint64 i = QUERY, first = 0, count = n_heads; i <= VALUE;
       i++, first += count, count = n_groups)
    if (!gt_replace (&a->heads[i],
                     is_packed ? gt_narrow (all, 1, first, count, error)
                               : gt_step_split_heads (step, (int) i, gt_step_tensor (step, (int) i),
                                                      count, error)))
      return FALSE;
  a->batch = a->heads[QUERY]->sizes[0];
  a->n_tokens = a->heads[QUERY]->sizes[2];
  return gt_heads_check (a->heads[QUERY], a->heads[KEY], a->heads[VALUE], error)
         && (is_packed
             || gt_step_expect_sizes (
                 step, KEY, GT_INTS (a->batch, a->n_tokens, n_groups * a->heads[KEY]->sizes[3]),
                 error));
}

/* A first prompt, which is as long as the total, starts at 0 and is padded at its end. */
static gboolean
read_lengths (Attention *a, const GtStep *step, GError **error)
{
  const GtTensor *past = gt_step_tensor (step, PAST_KEY);
  gint64 n_past = past != NULL ? past->sizes[2] : 0;

  if (!gt_step_read_int (step, TOTAL_LENGTH, &a->total_length, error)
      || (gt_step_tensor (step, LAST_KEYS)->numel != a->batch
          && !gt_step_expect_sizes (step, LAST_KEYS, GT_INTS (a->batch), error))
      || !gt_replace (&a->last_keys, gt_step_read_indices (step, LAST_KEYS, error))
      || !gt_replace (&a->offsets, gt_tensor_new (GT_INT64, GT_INTS (a->batch), error)))
    return FALSE;

  a->is_even = TRUE;
  for (gint64 sample = 0; sample < a->batch; sample++)
    {
      gint64 last = entry (a->last_keys, sample);
      gint64 offset =
          a->total_length == a->n_tokens ? 0 : CLAMP (last, -1, G_MAXINT32) + 1 - a->n_tokens;

      if (last < 0 || last >= a->total_length || offset < 0 || offset > n_past
          || a->total_length > n_past + a->n_tokens)
        return gt_fail (error, GT_ERROR_SHAPE,
                        _ ("a last key of %" PRId64 " and a total length of %" PRId64
                           " do not suit %" PRId64 " new tokens after a cache of %" PRId64),
                        last, a->total_length, a->n_tokens, n_past);
      ((gint64 *) gt_tensor_data (a->offsets))[sample] = offset;
      a->is_even &= last + 1 == a->total_length;
    }
  return TRUE;
}

static gboolean
normalize_and_rotate (Attention *a, const GtStep *step, GError **error)
{
  const GtNode *node = step->node;
  GtTensor *given = gt_step_tensor (step, POSITIONS);
  double epsilon = gt_node_get_float (node, "qk_norm_epsilon", 1e-6F);
  g_autoptr (GtTensor) positions = NULL;

  if (gt_node_get_int (node, "do_rotary", 0) != 0
      && !gt_replace (&positions, given != NULL ? gt_ref (given)
                                                : gt_positions_new (gt_tensor_data (a->offsets),
                                                                    a->batch, a->n_tokens, error)))
    return FALSE;
  for (int i = QUERY; i <= KEY; i++)
    {
      GtTensor **heads = &a->heads[i], *weight = gt_step_tensor (step, QUERY_NORM + i);

      if ((weight != NULL
           && !gt_replace (
               heads, gt_rms_norm (
                          *heads, GT_INTS ((*heads)->sizes[3]), weight, NULL,
                          gt_node_get_float (node, i == QUERY ? "q_norm_epsilon" : "k_norm_epsilon",
                                             (float) epsilon),
                          error)))
          || (positions != NULL
              && !gt_replace (heads,
                              gt_step_rotate (step, *heads, positions, COSINES,
                                              gt_node_get_int (node, "rotary_interleaved", 0) != 0,
                                              error))))
        return FALSE;
    }
  return TRUE;
}

static GtTensor *
view_keys (GtTensor *heads, gint64 sample, gint64 first, gint64 count, GError **error)
{
  g_autoptr (GtTensor) own = gt_narrow (heads, 0, sample, 1, error);

  return own != NULL ? gt_narrow (own, 2, first, count, error) : NULL;
}

static gboolean
copy_keys (GtTensor *to, gint64 first, GtTensor *from, gint64 sample, gint64 count, GError **error)
{
  g_autoptr (GtTensor) place = view_keys (to, sample, first, count, error);
  g_autoptr (GtTensor) keys = place != NULL ? view_keys (from, sample, 0, count, error) : NULL;

  if (keys != NULL)
    gt_cpu_copy (place, keys);
  return keys != NULL;
}

/* The present is at least as long as the past, and has zeros after each sample's new tokens. */
static GtTensor *
make_present (const Attention *a, const GtStep *step, int index, GError **error)
{
  GtTensor *past = gt_step_tensor (step, index - KEY + PAST_KEY), *fresh = a->heads[index];
  const gint64 *sizes = fresh->sizes;

  if (past == NULL)
    return gt_ref (fresh);
  if (!gt_step_expect_sizes (
          step, index - KEY + PAST_KEY,
          GT_INTS (a->batch, sizes[1], gt_step_tensor (step, PAST_KEY)->sizes[2], sizes[3]), error))
    return NULL;
  if (a->batch == 0
      || (past->sizes[2] + a->n_tokens == a->total_length && (a->is_even || past->sizes[2] == 0)))
    return gt_cache_append (past, fresh, 2, error);

  g_autoptr (GtTensor) present =
      gt_zeros (GT_INTS (a->batch, sizes[1], MAX (past->sizes[2], a->total_length), sizes[3]),
                past->dtype, GT_LAYOUT_STRIDED, error);
  for (gint64 sample = 0; present != NULL && sample < a->batch; sample++)
    if (!copy_keys (present, 0, past, sample, entry (a->offsets, sample), error)
        || !copy_keys (present, entry (a->offsets, sample), fresh, sample, a->n_tokens, error))
      return NULL;
  return g_steal_pointer (&present);
}

/* Of sizes (batch, 1, tokens, the total length). */
static GtTensor *
make_mask (const Attention *a, GError **error)
{
  g_autoptr (GtTensor) mask =
      gt_tensor_new (GT_FLOAT32, GT_INTS (a->batch, 1, a->n_tokens, a->total_length), error);

  for (gint64 sample = 0; mask != NULL && sample < a->batch; sample++)
    {
      g_autoptr (GtTensor) own = gt_causal_mask_new (a->n_tokens, a->total_length,
                                                     entry (a->offsets, sample), a->window, error);
      g_autoptr (GtTensor) place = own != NULL ? gt_select (mask, 0, sample, error) : NULL;

      if (place == NULL)
        return NULL;
      gt_cpu_copy (place, own);
    }
  return g_steal_pointer (&mask);
}

/* A sink is one more score for each head, whose share of the softmax goes to no value. */
static GtTensor *
weigh_scores (const GtStep *step, GtTensor *scores, GError **error)
{
  GtTensor *sinks = gt_step_tensor (step, SINKS);
  GtSteps *steps = &(GtSteps){ NULL };

  if (sinks == NULL && gt_node_get_int (step->node, "smooth_softmax", 0) != 1)
    return gt_softmax (scores, -1, error);

  GtTensor *sink =
      sinks != NULL ? DO (reshape, sinks, GT_INTS (scores->sizes[1], 1, 1)) : NUMBER (0);
  GtTensor *total = DO (logaddexp, DO (logsumexp, scores, GT_INTS (-1), TRUE), sink);
  return gt_steps_return (steps, DO (exp, DO (sub, scores, total)), error);
}

static gboolean
show_scores (GtStep *step, GtTensor *scores, int stage, GError **error)
{
  return gt_node_get_int (step->node, "qk_output", NO_SCORES) != stage
         || gt_step_give (step, SCORES_OUTPUT,
                          gt_cast (scores, gt_step_tensor (step, QUERY)->dtype, error));
}

static GtTensor *
attend_in_stages (const Attention *a, GtStep *step, GtTensor *mask, GError **error)
{
  GtTensor *bias = gt_step_tensor (step, SCORE_BIAS);
  double cap = gt_node_get_float (step->node, "softcap", 0);
  g_autoptr (GtTensor) y = gt_heads_score (a->heads[QUERY], a->heads[KEY], a->scale, error);
  g_autoptr (GtTensor) terms = NULL;

  if (y == NULL
      || (cap > 0
          && !(gt_rewrite_real (&y, &gt_op_div, cap, error) && gt_replace (&y, gt_tanh (y, error))
               && gt_rewrite_real (&y, &gt_op_mul, cap, error)))
      || (bias != NULL
          && !(gt_replace (&terms, gt_narrow (bias, 3, 0, a->total_length, error))
               && gt_replace (&terms, gt_expand (terms, gt_tensor_sizes (y), error))
               && gt_rewrite (&y, &gt_op_add, terms, error)))
      || !show_scores (step, y, BEFORE_SOFTMAX, error) || !gt_rewrite (&y, &gt_op_add, mask, error)
      || !gt_replace (&y, weigh_scores (step, y, error))
      || !show_scores (step, y, AFTER_SOFTMAX, error))
    return NULL;
  return gt_heads_multiply (y, a->heads[VALUE], error);
}

static GtTensor *
attend (Attention *a, GtStep *step, GError **error)
{
  const GtNode *node = step->node;
  gboolean is_plain =
      !(gt_node_get_float (node, "softcap", 0) > 0) && gt_step_tensor (step, SCORE_BIAS) == NULL
      && gt_step_tensor (step, SINKS) == NULL && gt_node_get_int (node, "smooth_softmax", 0) != 1
      && gt_node_get_int (node, "qk_output", NO_SCORES) == NO_SCORES;

  /* Padding comes after the tokens that count, so only it sees the difference. */
  if (is_plain && (a->is_even || a->total_length == a->n_tokens) && a->heads[QUERY]->numel > 0
      && a->heads[VALUE]->numel > 0)
    return gt_heads_attend_causally (a->heads[QUERY], a->heads[KEY], a->heads[VALUE],
                                     entry (a->offsets, 0), a->window, a->scale, error);

  g_autoptr (GtTensor) mask = make_mask (a, error);
  for (int i = KEY; i <= VALUE; i++)
    if (mask == NULL
        || !gt_replace (&a->heads[i], gt_narrow (a->heads[i], 2, 0, a->total_length, error)))
      return NULL;
  return is_plain ? gt_heads_attend (a->heads[QUERY], a->heads[KEY], a->heads[VALUE], mask,
                                     a->scale, error)
                  : attend_in_stages (a, step, mask, error);
}

static gboolean
run (GtStep *step, GError **error)
{
  GtInputSpecs specs =
      GT_INPUTS ([QUERY] = { GT_ANY_FLOAT }, [KEY] = { GT_ANY_FLOAT }, [VALUE] = { GT_ANY_FLOAT },
                 [PAST_KEY] = { GT_ANY_FLOAT, .rank = 4 },
                 [PAST_VALUE] = { GT_ANY_FLOAT, .rank = 4 }, [LAST_KEYS] = { GT_ANY_INTEGER },
                 [TOTAL_LENGTH] = { GT_ANY_INTEGER }, [COSINES] = { GT_ANY_FLOAT, .rank = 2 },
                 [SINES] = { GT_ANY_FLOAT, .rank = 2 }, [POSITIONS] = { GT_ANY_INTEGER, .rank = 2 },
                 [SCORE_BIAS] = { GT_ANY_FLOAT, .rank = 4 }, [SINKS] = { GT_ANY_FLOAT, .rank = 1 });
  gint64 window = gt_node_get_int (step->node, "local_window_size", -1);
  g_auto (Attention) a = { .window = window > 0 ? window : G_MAXINT64 };

  if (!gt_step_expect (step, specs, error) || !read_heads (&a, step, error)
      || !read_lengths (&a, step, error) || !normalize_and_rotate (&a, step, error))
    return FALSE;
  a.scale = gt_node_get_scale (step->node, a.heads[QUERY]);
  for (int i = KEY; i <= VALUE; i++)
    if (!gt_replace (&a.heads[i], make_present (&a, step, i, error))
        || !gt_step_give (step, i, gt_ref (a.heads[i])))
      return FALSE;

  g_autoptr (GtTensor) y = attend (&a, step, error);
  return y != NULL
         && gt_step_give_as (step, 0, gt_heads_join (y, error), gt_step_tensor (step, QUERY)->dtype,
                             error);
}

static gboolean
check_pair (const GtNode *node, int first, gboolean is_needed, GError **error)
{
  gboolean has_first = gt_node_input (node, first) != NULL,
           has_second = gt_node_input (node, first + 1) != NULL;

  return (has_first && has_second) || (!has_first && !has_second && !is_needed)
         || gt_fail (error, GT_ERROR_INVALID_FILE, _ ("input %d is missing"), first + has_first);
}

static gboolean
prepare (GtNode *node, GError **error)
{
  gint64 stage = gt_node_get_int (node, "qk_output", NO_SCORES);

  return check_pair (node, KEY, FALSE, error) && check_pair (node, PAST_KEY, FALSE, error)
         && check_pair (node, COSINES, gt_node_get_int (node, "do_rotary", 0) != 0, error)
         && gt_node_expect_at_least (node, "num_heads", 1, error)
         && gt_node_expect_at_least (node, "kv_num_heads", 1, error)
         && gt_sizes_check (GT_INTS (gt_node_get_int (node, "num_heads", 0),
                                     gt_node_get_int (node, "kv_num_heads", 0)),
                            error)
         && gt_node_refuse_inputs (node, 1 << KEY_SCALE | 1 << VALUE_SCALE | 1 << QUERY_LENGTHS,
                                   error)
         && gt_node_refuse_int (node, "causal", 1, error)
         && gt_node_refuse_int (node, "sliding_window_cache", 0, error)
         && (stage == BEFORE_SOFTMAX || stage == AFTER_SOFTMAX
             || gt_node_refuse_outputs (node, 1 << SCORES_OUTPUT, error));
}

const GtNodeOp gt_microsoft_grouped_attention[] = {
  { "GroupQueryAttention", MICROSOFT, .n_inputs = 1, .n_optional_inputs = N_INPUTS - 1,
    .also_required = 1 << LAST_KEYS | 1 << TOTAL_LENGTH, .n_extra_outputs = 3,
    .flags = GT_NODE_IS_QUADRATIC, .run = run, .prepare = prepare,
    GT_ATTRIBUTES (GT_REQUIRED ("num_heads", INT), GT_REQUIRED ("kv_num_heads", INT),
                   GT_OPTIONAL ("causal", INT), GT_OPTIONAL ("do_rotary", INT),
                   GT_OPTIONAL ("k_norm_epsilon", FLOAT), GT_OPTIONAL ("k_quant_type", STRING),
                   GT_OPTIONAL ("kv_cache_bit_width", INT), GT_OPTIONAL ("local_window_size", INT),
                   GT_OPTIONAL ("q_norm_epsilon", FLOAT), GT_OPTIONAL ("qk_norm_epsilon", FLOAT),
                   GT_OPTIONAL ("qk_output", INT), GT_OPTIONAL ("rotary_interleaved", INT),
                   GT_OPTIONAL ("scale", FLOAT), GT_OPTIONAL ("sliding_window_cache", INT),
                   GT_OPTIONAL ("smooth_softmax", INT), GT_OPTIONAL ("softcap", FLOAT),
                   GT_OPTIONAL ("v_quant_type", STRING)) },
  { NULL },
};
