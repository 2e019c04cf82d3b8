/* A thread packs one head's keys and values into panels, and then takes blocks of its queries
 * through both products. The softmax's division is deferred to the rows of the output, which are
 * far shorter than those of the scores. */
#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/attention/head.h"
#include "gtensor/cpu/product/gemm.h"
#include "gtensor/cpu/product/panel.h"

#include <math.h>
#include <string.h>

#define MIN_QUERIES 4
#define BLOCK_QUERIES 48
/* Past this, the packed head would leave the caches, and its size must not overflow. */
#define MAX_HEAD_FLOATS (1 << 22)

/* One thread's memory. */
typedef struct
{
  gint64 *packed_head;
  float *keys, *values, *queries, *mask, *scores;
} Scratch;

typedef struct
{
  const GtAttention *job;
  gint64 width;
  gint64 n_queries, n_keys, n_features, n_outputs;
  gint64 n_blocks;
  /* In floats. */
  gint64 score_stride, thread_floats;
  float *memory;
} Plan;

gboolean
gt_attention_suits_panels (const GtAttention *job)
{
  gint64 n_features = gt_size_from_end (job->query, 1);

  return job->output->dtype == GT_FLOAT32 && gt_size_from_end (job->output, 2) >= MIN_QUERIES
         && n_features > 0
         && gt_size_from_end (job->key, 2)
                <= MAX_HEAD_FLOATS / MAX (n_features, gt_size_from_end (job->output, 1));
}

/* Lays the scratch out from @start, in whole cache lines, and returns its length. */
static gint64
lay_out (const Plan *plan, float *start, Scratch *scratch)
{
  float **parts[] = { &scratch->keys, &scratch->values, &scratch->queries, &scratch->mask,
                      &scratch->scores };
  const gint64 lengths[] = { plan->score_stride * plan->n_features,
                             gt_round_up (plan->n_outputs, plan->width) * plan->n_keys,
                             BLOCK_QUERIES * plan->n_features, plan->n_keys,
                             BLOCK_QUERIES * plan->score_stride };
  const gint64 line = GT_ALIGNMENT / sizeof (float);
  gint64 total = line;

  scratch->packed_head = (gint64 *) start;
  for (gsize i = 0; i < G_N_ELEMENTS (parts); total += gt_round_up (lengths[i++], line))
    *parts[i] = start != NULL ? start + total : NULL;
  return total;
}

static void
pack_panels (const Plan *plan, float *panels, GtTile matrix, gint64 n_columns, gint64 n_rows)
{
  for (gint64 first = 0; first < n_columns; first += plan->width)
    {
      GtTile from = gt_tile_at (&matrix, first, 0);
      GtTile to = gt_tile_packed (panels + first * n_rows, GT_FLOAT32, plan->width);

      if (first + plan->width > n_columns)
        memset (to.data, 0, n_rows * to.row_stride);
      gt_tile_copy (&to, &from, MIN (plan->width, n_columns - first), n_rows);
    }
}

/* @gemm's a has plain rows, and its b is panels of @panel_rows rows each. */
static void
multiply (const Plan *plan, const GtGemm *gemm, gint64 panel_rows)
{
  gint64 row_offsets[BLOCK_QUERIES];
  GtPanelRows rows = { gemm->a.data, gemm->m, 1, gemm->k, row_offsets, &(gint64){ 0 } };
  gint64 panel_bytes = panel_rows * plan->width * (gint64) sizeof (float);
  GtPanel panel = { .weights = gemm->b.data,
                    .n_bytes = gemm->k * plan->width * (gint64) sizeof (float),
                    .output = (float *) gemm->c.data,
                    .output_stride = gemm->c.row_stride / gemm->c.column_stride,
                    .lowest = -INFINITY,
                    .highest = INFINITY };

  for (gint64 row = 0; row < gemm->m; row++)
    row_offsets[row] = row * gemm->a.row_stride;
  for (gint64 left = gemm->n; left > 0;
       left -= plan->width, panel.output += plan->width, panel.weights += panel_bytes)
    {
      panel.n_columns = (int) MIN (left, plan->width);
      panel.upcoming = panel.weights + panel_bytes;
      GT_ISA_SELECT (gt_kernel_panel_float32)->multiply (&rows, &panel);
    }
}

/* Returns the sum of the weights of a query, which is 0 if it may attend to no key. */
static float
exponentiate_row (const Plan *plan, const Scratch *scratch, float *scores, gint64 count,
                  GtTile mask)
{
  float scale = (float) plan->job->scale;

  if (mask.data != NULL || !(scale > 0))
    {
      gt_attention_mask_row (plan->job, scores, count, mask, scratch->mask);
      scale = 1;
    }
  return GT_ISA_SELECT (gt_kernel_scores)->exponentiate (scores, count, scale);
}

static void
run_block (const Plan *plan, const Scratch *scratch, gint64 head, gint64 first)
{
  const GtAttention *job = plan->job;
  gint64 n_queries = MIN (BLOCK_QUERIES, plan->n_queries - first);
  gint64 n_keys = job->is_causal ? MIN (plan->n_keys, first + n_queries) : plan->n_keys;
  GtTile queries = gt_attention_head (job, job->query, head, first);
  GtTile output = gt_attention_head (job, job->output, head, first);
  GtTile mask =
      job->mask != NULL ? gt_attention_head (job, job->mask, head, first) : (GtTile){ NULL };
  GtTile scores = gt_tile_packed (scratch->scores, GT_FLOAT32, plan->score_stride);
  GtTile own_queries = gt_tile_packed (scratch->queries, GT_FLOAT32, plan->n_features);
  float sums[BLOCK_QUERIES];

  gt_tile_copy (&own_queries, &queries, plan->n_features, n_queries);
  multiply (plan,
            &(GtGemm){ scores,
                       own_queries,
                       { (char *) scratch->keys },
                       n_queries,
                       gt_round_up (n_keys, plan->width),
                       plan->n_features },
            plan->n_features);
  for (gint64 row = 0; row < n_queries; row++)
    {
      float *weights = scratch->scores + row * plan->score_stride;
      gint64 count = job->is_causal ? MIN (n_keys, first + row + 1) : n_keys;

      sums[row] = exponentiate_row (plan, scratch, weights, count,
                                    mask.data != NULL ? gt_tile_at (&mask, 0, row) : mask);
      for (gint64 key = count; key < n_keys; key++)
        weights[key] = 0;
    }

  output.column_stride = sizeof (float);
  multiply (
      plan,
      &(GtGemm){ output, scores, { (char *) scratch->values }, n_queries, plan->n_outputs, n_keys },
      plan->n_keys);
  for (gint64 row = 0; row < n_queries; row++)
    {
      float *values = (float *) gt_tile_at (&output, 0, row).data;
      float factor = sums[row] == 0 ? 0 : 1 / sums[row];

      for (gint64 i = 0; i < plan->n_outputs; i++)
        values[i] *= factor;
    }
}

static void
run_task (gint64 task, int thread, gpointer data)
{
  const Plan *plan = data;
  const GtAttention *job = plan->job;
  gint64 head = task / plan->n_blocks;
  Scratch scratch;

  lay_out (plan, plan->memory + thread * plan->thread_floats, &scratch);
  if (*scratch.packed_head != head)
    {
      GtTile keys = gt_attention_head (job, job->key, head, 0);

      pack_panels (plan, scratch.keys, gt_tile_transpose (&keys), plan->n_keys, plan->n_features);
      pack_panels (plan, scratch.values, gt_attention_head (job, job->value, head, 0),
                   plan->n_outputs, plan->n_keys);
      *scratch.packed_head = head;
    }
  run_block (plan, &scratch, head, task % plan->n_blocks * BLOCK_QUERIES);
}

gboolean
gt_attention_run_panels (const GtAttention *job, GError **error)
{
  const GtTensor *output = job->output;
  Plan plan = { .job = job,
                .width = gt_panel_width (),
                .n_queries = gt_size_from_end (output, 2),
                .n_keys = gt_size_from_end (job->key, 2),
                .n_features = gt_size_from_end (job->query, 1),
                .n_outputs = gt_size_from_end (output, 1) };
  gint64 n_heads = gt_ints_product ((GtInts){ output->sizes, output->rank - 2 });
  int n_threads = gt_gemm_threads_for (
      n_heads, gt_gemm_cost (plan.n_queries, plan.n_keys, plan.n_features + plan.n_outputs));

  /* A row stride of an odd number of panels avoids conflict misses. */
  plan.score_stride = gt_round_up (plan.n_keys, plan.width) | plan.width;
  plan.n_blocks = gt_ceil_div (plan.n_queries, BLOCK_QUERIES);
  plan.thread_floats = lay_out (&plan, NULL, &(Scratch){ NULL });

  gt_autofree float *memory = gt_alloc (n_threads * plan.thread_floats * sizeof (float), error);
  if (memory == NULL)
    return FALSE;
  plan.memory = memory;
  for (int thread = 0; thread < n_threads; thread++)
    *(gint64 *) (memory + thread * plan.thread_floats) = -1;
  return gt_monitored_tasks (n_heads * plan.n_blocks, n_threads, run_task, &plan, error);
}
