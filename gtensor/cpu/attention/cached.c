/* Both drivers keep a running softmax, as FlashAttention does, so that the scores of all keys never
 * exist at once. How the keys are divided does not depend on the threads, nor does the result. */
#include "gtensor/cpu/attention/cached.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/tile.h"

#include <float.h>
#include <string.h>

/* They share the conversion of a block of keys and values to float32. */
#define PANELS_PER_TASK 4
/* The products of features that pay for another thread. */
#define PRODUCTS_PER_THREAD (32 << 10)

typedef struct
{
  const GtCachedAttention *job;
  const GtCachedAttentionKernel *kernel;
  gint64 n_tokens, n_features, n_outputs;
  /* The query heads of a cached head. */
  gint64 group;
  /* The tasks of one cached head: blocks of queries, or chunks of keys for each token. */
  gint64 n_parts;
  float *memory;
  gint64 width, padded_outputs, thread_floats;
} Plan;

static gint64
last_key_of (const GtCachedAttention *job, gint64 token)
{
  return job->offset + (job->shares_position ? 0 : token);
}

static gint64
first_key_of (const GtCachedAttention *job, gint64 token)
{
  return MAX (last_key_of (job, token) + 1 - job->window, 0);
}

static gboolean
has_rows_of_vectors (const Plan *plan, const GtTensor *cache)
{
  return cache->strides[3] == 1 && cache->sizes[3] % plan->kernel->lanes == 0;
}

/* Below, @head counts the cached heads through the batch. */

static GtTile
rows_of (const GtTensor *cache, gint64 head, gint64 first)
{
  gint64 size = gt_dtype_size (cache->dtype), n_heads = cache->sizes[1];
  gint64 offset = head / n_heads * cache->strides[0] + head % n_heads * cache->strides[1]
                  + first * cache->strides[2];

  return (GtTile){ (char *) gt_tensor_data (cache) + offset * size, cache->dtype,
                   cache->strides[3] * size, cache->strides[2] * size };
}

/* In the queries or the output. @query counts through a head's group, and then the tokens. */
static float *
locate_query (const Plan *plan, const GtTensor *tensor, gint64 head, gint64 query)
{
  gint64 n_heads = plan->job->keys->sizes[1];
  gint64 token = head / n_heads * plan->n_tokens + query / plan->group;

  return (float *) gt_tensor_data (tensor)
         + ((token * n_heads + head % n_heads) * plan->group + query % plan->group)
               * tensor->sizes[3];
}

static gint64
count_panel_floats (const Plan *plan)
{
  return plan->width * (plan->n_features + plan->padded_outputs + 4);
}

/* Lanes past @last_query repeat it. Keys are counted from @origin. */
static GtQueryPanel
begin_panel (const Plan *plan, float *memory, gint64 head, gint64 first_query, gint64 last_query,
             gint64 origin)
{
  const GtCachedAttention *job = plan->job;
  gint64 width = plan->width;
  GtQueryPanel panel = { .queries = memory, .outputs = memory + plan->n_features * width };

  panel.sums = panel.outputs + plan->padded_outputs * width;
  panel.highest = panel.sums + width;
  panel.first_keys = (gint32 *) (panel.highest + width);
  panel.last_keys = panel.first_keys + width;
  memset (panel.outputs, 0, (plan->padded_outputs + 1) * width * sizeof (float));
  for (gint64 lane = 0; lane < width; lane++)
    {
      gint64 query = MIN (first_query + lane, last_query), token = query / plan->group;
      const float *features = locate_query (plan, job->query, head, query);

      for (gint64 i = 0; i < plan->n_features; i++)
        panel.queries[i * width + lane] = features[i] * job->scale;
      panel.highest[lane] = -FLT_MAX;
      panel.first_keys[lane] = (gint32) (first_key_of (job, token) - origin);
      panel.last_keys[lane] = (gint32) (last_key_of (job, token) - origin);
    }
  return panel;
}

static void
finish_panel (const Plan *plan, const GtQueryPanel *panel, gint64 head, gint64 first_query,
              gint64 last_query)
{
  for (gint64 lane = 0; lane < MIN (plan->width, last_query + 1 - first_query); lane++)
    {
      float *output = locate_query (plan, plan->job->output, head, first_query + lane);
      float factor = 1 / panel->sums[lane];

      for (gint64 i = 0; i < plan->n_outputs; i++)
        output[i] = panel->outputs[i * plan->width + lane] * factor;
    }
}

static void
load_block (const Plan *plan, float *to, gint64 to_length, const GtTensor *cache, gint64 head,
            gint64 first, gint64 n_keys)
{
  GtTile packed = gt_tile_packed (to, GT_FLOAT32, to_length), rows = rows_of (cache, head, first);

  if (rows.dtype == GT_FLOAT16 && rows.row_stride == 2 * to_length && to_length == cache->sizes[3]
      && has_rows_of_vectors (plan, cache))
    plan->kernel->widen (to, rows.data, n_keys * to_length);
  else
    gt_tile_copy (&packed, &rows, cache->sizes[3], n_keys);
}

static void
attend_panels (gint64 task, int thread, gpointer data)
{
  const Plan *plan = data;
  const GtCachedAttention *job = plan->job;
  gint64 head = task / plan->n_parts, width = plan->width;
  gint64 first = task % plan->n_parts * PANELS_PER_TASK * width;
  gint64 last = MIN (first + PANELS_PER_TASK * width, plan->n_tokens * plan->group) - 1;
  gint64 origin = first_key_of (job, first / plan->group);
  gint64 n_keys = last_key_of (job, last / plan->group) + 1 - origin;
  gint64 n_panels = (last - first) / width + 1;
  float *memory = plan->memory + thread * plan->thread_floats;
  float *keys = memory + PANELS_PER_TASK * count_panel_floats (plan);
  float *values = keys + GT_KEY_BLOCK * plan->n_features;
  GtQueryPanel panels[PANELS_PER_TASK];

  memset (keys, 0, GT_KEY_BLOCK * (plan->n_features + plan->padded_outputs) * sizeof (float));
  for (gint64 i = 0; i < n_panels; i++)
    panels[i] = begin_panel (plan, memory + i * count_panel_floats (plan), head, first + i * width,
                             last, origin);
  for (gint64 key = 0; key < n_keys; key += GT_KEY_BLOCK)
    {
      GtKeyBlock block = { keys, values, plan->n_features, plan->padded_outputs, (gint32) key };

      load_block (plan, keys, plan->n_features, job->keys, head, origin + key,
                  MIN (GT_KEY_BLOCK, n_keys - key));
      load_block (plan, values, plan->padded_outputs, job->values, head, origin + key,
                  MIN (GT_KEY_BLOCK, n_keys - key));
      for (gint64 i = 0; i < n_panels; i++)
        {
          block.n_keys = (gint32) MIN (GT_KEY_BLOCK, panels[i].last_keys[width - 1] + 1 - key);
          if (block.n_keys > 0 && panels[i].first_keys[0] < key + block.n_keys)
            plan->kernel->attend_block (&panels[i], &block);
        }
    }

  for (gint64 i = 0; i < n_panels; i++)
    finish_panel (plan, &panels[i], head, first + i * width, last);
}

static gboolean
run_panels (Plan *plan, gint64 n_heads, int n_threads, GError **error)
{
  plan->width = (gint64) GT_QUERY_VECTORS * plan->kernel->lanes;
  plan->padded_outputs = gt_round_up (plan->n_outputs, GT_FEATURE_BLOCK);
  plan->n_parts = gt_ceil_div (plan->n_tokens * plan->group, PANELS_PER_TASK * plan->width);
  plan->thread_floats = PANELS_PER_TASK * count_panel_floats (plan)
                        + GT_KEY_BLOCK * (plan->n_features + plan->padded_outputs);

  gt_autofree float *memory = plan->memory =
      gt_alloc_n (n_threads * sizeof (float), plan->thread_floats, error);
  return memory != NULL
         && gt_monitored_tasks (n_heads * plan->n_parts, n_threads, attend_panels, plan, error);
}

/* The tasks go through the chunks, then the tokens, then the heads. */
static void
attend_chunk (gint64 task, int thread, gpointer data)
{
  const Plan *plan = data;
  const GtCachedAttention *job = plan->job;
  gint64 token = task / plan->n_parts % plan->n_tokens,
         head = task / plan->n_parts / plan->n_tokens;
  gint64 first = first_key_of (job, token) + task % plan->n_parts * GT_KEY_CHUNK;
  gint64 n_keys = MIN (last_key_of (job, token) + 1 - first, GT_KEY_CHUNK);
  if (n_keys <= 0)
    return;

  GtTile keys = rows_of (job->keys, head, first), values = rows_of (job->values, head, first);
  plan->kernel->attend_chunk (&(GtKeyChunk){
      .queries = locate_query (plan, job->query, head, token * plan->group),
      .n_queries = plan->group,
      .dtype = keys.dtype,
      .keys = keys.data,
      .values = values.data,
      .key_stride = keys.row_stride,
      .value_stride = values.row_stride,
      .n_keys = n_keys,
      .n_features = plan->n_features,
      .n_outputs = plan->n_outputs,
      .scale = job->scale,
      .partials = plan->memory + task * plan->group * GT_PARTIAL_LENGTH (plan->n_outputs),
  });
}

static gint64
count_chunks (const GtCachedAttention *job, gint64 token)
{
  return gt_ceil_div (last_key_of (job, token) + 1 - first_key_of (job, token), GT_KEY_CHUNK);
}

static gboolean
run_chunks (Plan *plan, gint64 n_heads, int n_threads, GError **error)
{
  gint64 length = GT_PARTIAL_LENGTH (plan->n_outputs), stride = plan->group * length;

  plan->n_parts = count_chunks (plan->job, plan->n_tokens - 1);

  gint64 n_tasks = n_heads * plan->n_tokens * plan->n_parts;
  gt_autofree float *memory = plan->memory = gt_alloc_n (n_tasks, stride * sizeof (float), error);
  if (memory == NULL || !gt_monitored_tasks (n_tasks, n_threads, attend_chunk, plan, error))
    return FALSE;

  for (gint64 head = 0; head < n_heads; head++)
    for (gint64 token = 0; token < plan->n_tokens; token++)
      for (gint64 i = 0; i < plan->group; i++)
        plan->kernel->merge (locate_query (plan, plan->job->output, head, token * plan->group + i),
                             memory + (head * plan->n_tokens + token) * plan->n_parts * stride
                                 + i * length,
                             plan->n_outputs, count_chunks (plan->job, token), stride);
  return TRUE;
}

/* Whether the queries would leave half of a panel empty, and the cache suits the other kernel. */
static gboolean
suits_chunks (const Plan *plan)
{
  const GtTensor *keys = plan->job->keys, *values = plan->job->values;

  return (plan->n_tokens == 1
          || 2 * plan->n_tokens * plan->group <= (gint64) GT_QUERY_VECTORS * plan->kernel->lanes)
         && keys->dtype == values->dtype && (keys->dtype == GT_FLOAT16 || keys->dtype == GT_FLOAT32)
         && has_rows_of_vectors (plan, keys) && has_rows_of_vectors (plan, values);
}

gboolean
gt_cached_attention_run (const GtCachedAttention *job, GError **error)
{
  Plan plan = {
    .job = job,
    .kernel = GT_ISA_SELECT (gt_kernel_cached_attention),
    .n_tokens = job->query->sizes[1],
    .n_features = job->query->sizes[3],
    .n_outputs = job->output->sizes[3],
    .group = job->query->sizes[2] / job->keys->sizes[1],
  };
  gint64 n_heads = job->keys->sizes[0] * job->keys->sizes[1];
  int n_threads =
      gt_threads_for (job->query->numel + job->output->numel,
                      PRODUCTS_PER_THREAD / MIN (job->offset + plan.n_tokens, job->window));

  return (suits_chunks (&plan) ? run_chunks : run_panels) (&plan, n_heads, n_threads, error);
}
