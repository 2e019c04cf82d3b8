/* Attention as a recurrence. Each head keeps a matrix of (key features, value features), which
 * every token decays, adds its key times its value to, and reads with its query. */
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/model/onnx/apply.h"

#include <math.h>
#include <string.h>

enum
{
  QUERY,
  KEY,
  VALUE,
  PAST_STATE,
  DECAY,
  RATE,
  N_INPUTS
};

/* The tensors are contiguous float32, and those of tokens are (batch, tokens, heads × features). */
typedef struct
{
  /* NULL for what is left out, and for the past, which @state starts as. */
  GtTensor *in[N_INPUTS];
  GtTensor *output, *state;
  /* The state after each token. NULL unless it is wanted. */
  GtTensor *history;
  gint64 n_query_heads, n_key_heads, n_state_heads, n_output_heads;
  gint64 key_size, value_size;
  float scale;
} Recurrence;

static void
recurrence_clear (Recurrence *r)
{
  for (int i = 0; i < N_INPUTS; i++)
    gt_unref (r->in[i]);
  gt_unref (r->output);
  gt_unref (r->state);
  gt_unref (r->history);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Recurrence, recurrence_clear)

/* What @head of @n_heads reads in @tensor, where neighbouring heads share one of its @n_parts. */
static float *
find_part (const GtTensor *tensor, gint64 token, gint64 n_parts, gint64 head, gint64 n_heads)
{
  return (float *) gt_tensor_data (tensor)
         + (token * n_parts + head / (n_heads / n_parts)) * (tensor->sizes[2] / n_parts);
}

static void
add_multiple (float *restrict to, float factor, const float *restrict from, gint64 count)
{
  for (gint64 i = 0; i < count; i++)
    to[i] += factor * from[i];
}

/* Sets @result to @vector times @state. */
static void
read_state (const Recurrence *r, float *result, const float *vector, const float *state)
{
  memset (result, 0, r->value_size * sizeof (float));
  for (gint64 i = 0; i < r->key_size; i++)
    add_multiple (result, vector[i], state + i * r->value_size, r->value_size);
}

/* The decay is one number for the head, or one for each row. */
static void
decay_state (const Recurrence *r, float *state, gint64 token, gint64 head)
{
  const float *logs = find_part (r->in[DECAY], token, r->n_state_heads, head, r->n_state_heads);
  gint64 n_factors = r->in[DECAY]->sizes[2] / r->n_state_heads;
  gint64 length = r->key_size / n_factors * r->value_size;

  for (gint64 i = 0; i < n_factors; i++, state += length)
    {
      float factor = expf (logs[i]);

      for (gint64 j = 0; j < length; j++)
        state[j] *= factor;
    }
}

/* Adds key ⊗ value to the state. With a rate it follows the delta rule: the value becomes rate ×
 * (value − key × state). */
static void
write_state (const Recurrence *r, float *state, gint64 token, gint64 head, float *scratch)
{
  const float *key = find_part (r->in[KEY], token, r->n_key_heads, head, r->n_state_heads);
  const float *value = find_part (r->in[VALUE], token, r->n_state_heads, head, r->n_state_heads);

  if (r->in[RATE] != NULL)
    {
      float rate = *find_part (r->in[RATE], token, r->in[RATE]->sizes[2], head, r->n_state_heads);

      read_state (r, scratch, key, state);
      for (gint64 j = 0; j < r->value_size; j++)
        scratch[j] = rate * (value[j] - scratch[j]);
      value = scratch;
    }
  for (gint64 i = 0; i < r->key_size; i++)
    add_multiple (state + i * r->value_size, key[i], value, r->value_size);
}

/* A task is one state head of one sample. */
static void
run_head (gint64 task, int thread, gpointer data)
{
  const Recurrence *r = data;
  gint64 head = task % r->n_state_heads, n_readers = r->n_output_heads / r->n_state_heads;
  gint64 n_tokens = r->output->sizes[1], first = task / r->n_state_heads * n_tokens;
  gint64 state_size = r->key_size * r->value_size;
  float *state = (float *) gt_tensor_data (r->state) + task * state_size;

  for (gint64 token = first; token < first + n_tokens; token++)
    {
      float *out = find_part (r->output, token, r->n_state_heads, head, r->n_state_heads);

      if (r->in[DECAY] != NULL)
        decay_state (r, state, token, head);
      write_state (r, state, token, head, out);
      for (gint64 i = 0; i < n_readers; i++)
        read_state (r, out + i * r->value_size,
                    find_part (r->in[QUERY], token, r->n_query_heads, head * n_readers + i,
                               r->n_output_heads),
                    state);
      for (gint64 j = 0; j < n_readers * r->value_size; j++)
        out[j] *= r->scale;
      if (r->history != NULL)
        memcpy ((float *) gt_tensor_data (r->history)
                    + (token * r->n_state_heads + head) * state_size,
                state, state_size * sizeof (float));
    }
}

static void
count_heads (Recurrence *r, const GtNode *node)
{
  r->n_query_heads = gt_node_get_int (node, "q_num_heads", 0);
  r->n_key_heads = gt_node_get_int (node, "kv_num_heads", 0);
  r->n_state_heads = MAX (gt_node_get_int (node, "v_num_heads", 0), r->n_key_heads);
  r->n_output_heads = MAX (r->n_query_heads, r->n_state_heads);
}

/* Checks that input @index has @width features for each token, or else @other_width. */
static gboolean
expect_width (const GtStep *step, int index, gint64 width, gint64 other_width, GError **error)
{
  const GtTensor *query = gt_step_tensor (step, QUERY), *tensor = gt_step_tensor (step, index);

  if (tensor != NULL && tensor->sizes[2] == other_width)
    width = other_width;
  return gt_step_expect_sizes (step, index, GT_INTS (query->sizes[0], query->sizes[1], width),
                               error);
}

static gboolean
read_operands (Recurrence *r, const GtStep *step, GError **error)
{
  const GtTensor *query = gt_step_tensor (step, QUERY), *value = gt_step_tensor (step, VALUE);
  GtInputSpecs specs =
      GT_INPUTS ([QUERY] = { GT_ANY_FLOAT, .rank = 3 }, [KEY] = { GT_ANY_FLOAT, .rank = 3 },
                 [VALUE] = { GT_ANY_FLOAT, .rank = 3 }, [PAST_STATE] = { GT_ANY_FLOAT, .rank = 4 },
                 [DECAY] = { GT_ANY_FLOAT, .rank = 3 }, [RATE] = { GT_ANY_FLOAT, .rank = 3 });

  if (!gt_step_expect (step, specs, error))
    return FALSE;
  count_heads (r, step->node);
  r->key_size = query->sizes[2] / r->n_query_heads;
  r->value_size = value->sizes[2] / r->n_state_heads;
  if (r->key_size == 0 || query->sizes[2] % r->n_query_heads != 0 || r->value_size == 0)
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("queries and values of sizes %s and %s do not split into %" PRId64
                       " and %" PRId64 " heads"),
                    GT_SIZES_TEXT (query), GT_SIZES_TEXT (value), r->n_query_heads,
                    r->n_state_heads);
  if (!gt_sizes_check (GT_INTS (r->n_output_heads, r->key_size, r->value_size), error)
      || !expect_width (step, KEY, r->n_key_heads * r->key_size, -1, error)
      || !expect_width (step, VALUE, r->n_state_heads * r->value_size, -1, error)
      || !expect_width (step, DECAY, r->n_state_heads, r->n_state_heads * r->key_size, error)
      || !expect_width (step, RATE, r->n_state_heads, 1, error))
    return FALSE;

  for (int i = 0; i < N_INPUTS; i++)
    if (i != PAST_STATE && gt_step_tensor (step, i) != NULL
        && !gt_replace (&r->in[i], gt_cpu_contiguous (gt_step_tensor (step, i), GT_FLOAT32, error)))
      return FALSE;
  r->scale = gt_node_get_float (step->node, "scale", 0);
  if (r->scale == 0)
    r->scale = 1 / sqrtf ((float) r->key_size);
  return TRUE;
}

static gboolean
make_results (Recurrence *r, const GtStep *step, GError **error)
{
  GtTensor *past = gt_step_tensor (step, PAST_STATE);
  gint64 batch = r->in[QUERY]->sizes[0], n_tokens = r->in[QUERY]->sizes[1];
  GtInts state = GT_INTS (batch, r->n_state_heads, r->key_size, r->value_size);
  GtInts output = GT_INTS (batch, n_tokens, r->n_output_heads * r->value_size);
  GtInts history = GT_INTS (batch, n_tokens, r->n_state_heads, r->key_size, r->value_size);

  return gt_step_expect_sizes (step, PAST_STATE, state, error)
         && gt_replace (&r->state, past != NULL
                                       ? gt_cpu_clone (past, GT_FLOAT32, error)
                                       : gt_zeros (state, GT_FLOAT32, GT_LAYOUT_STRIDED, error))
         && gt_replace (&r->output, gt_tensor_new (GT_FLOAT32, output, error))
         && (!gt_step_wants (step, 2)
             || gt_replace (&r->history, gt_tensor_new (GT_FLOAT32, history, error)));
}

static gboolean
run_linear_attention (GtStep *step, GError **error)
{
  GtDType dtype = gt_step_tensor (step, QUERY)->dtype;
  GtDType state_dtype =
      gt_step_tensor (step, PAST_STATE) != NULL ? gt_step_tensor (step, PAST_STATE)->dtype : dtype;
  g_auto (Recurrence) r = { 0 };

  if (!read_operands (&r, step, error) || !make_results (&r, step, error))
    return FALSE;

  int n_threads = gt_threads_for (r.output->numel, GT_GRAIN / r.key_size);
  return gt_monitored_tasks (r.state->sizes[0] * r.n_state_heads, n_threads, run_head, &r, error)
         && gt_step_give_as (step, 0, g_steal_pointer (&r.output), dtype, error)
         && gt_step_give_as (step, 1, g_steal_pointer (&r.state), state_dtype, error)
         && (r.history == NULL
             || gt_step_give_as (step, 2, g_steal_pointer (&r.history), state_dtype, error));
}

/* Either the queries or the values may have more heads than the keys. */
static gboolean
check_heads (const GtNode *node, GError **error)
{
  gint64 n_value_heads = gt_node_get_int (node, "v_num_heads", 0);
  Recurrence r;

  if (!gt_node_expect_at_least (node, "q_num_heads", 1, error)
      || !gt_node_expect_at_least (node, "kv_num_heads", 1, error)
      || !gt_node_expect_at_least (node, "v_num_heads", 0, error))
    return FALSE;
  count_heads (&r, node);
  if (r.n_query_heads % r.n_key_heads != 0 || n_value_heads % r.n_key_heads != 0
      || (n_value_heads > 0 && r.n_query_heads != r.n_key_heads))
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("heads %s of the queries, keys and values do not form groups"),
                    GT_TEXT (GT_INTS (r.n_query_heads, r.n_key_heads,
                                      n_value_heads > 0 ? n_value_heads : r.n_key_heads)));
  return TRUE;
}

static gboolean
prepare_linear_attention (GtNode *node, GError **error)
{
  static const char *const rules[] = { "gated_delta", "gated", "delta", "linear", NULL };
  int rule = gt_node_get_choice (node, "update_rule", rules, error);

  if (rule < 0)
    return FALSE;
  if (g_str_has_prefix (rules[rule], "gated") != (gt_node_input (node, DECAY) != NULL)
      || g_str_has_suffix (rules[rule], "delta") != (gt_node_input (node, RATE) != NULL))
    return gt_fail (
        error, GT_ERROR_ARGUMENT,
        _ ("the inputs do not suit the rule “%s”: only a gated one has a decay, and only a delta one a beta"),
        rules[rule]);
  return check_heads (node, error);
}

const GtNodeOp gt_onnx_linear_attention[] = {
  { "LinearAttention", .since = 27, .n_inputs = 3, .n_optional_inputs = 3, .n_extra_outputs = 2,
    .run = run_linear_attention, .flags = GT_NODE_IS_QUADRATIC, .prepare = prepare_linear_attention,
    GT_ATTRIBUTES (GT_OPTIONAL ("chunk_size", INT), GT_REQUIRED ("kv_num_heads", INT),
                   GT_REQUIRED ("q_num_heads", INT), GT_OPTIONAL ("scale", FLOAT),
                   GT_OPTIONAL ("update_rule", STRING), GT_OPTIONAL ("v_num_heads", INT)) },
  { NULL },
};
