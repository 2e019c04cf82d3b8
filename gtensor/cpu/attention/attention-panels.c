/* The queries run along the vectors. A panel of them is multiplied by the keys, which gives their
 * scores as a panel too, and that by the values. So the softmax needs no sum across a vector, and a
 * head of any size fills the vectors. The division is deferred to the output, which is far smaller
 * than the scores. */
#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/attention/head.h"
#include "gtensor/cpu/product/gemm.h"
#include "gtensor/cpu/product/precision.h"

#include <math.h>
#include <string.h>

#define MIN_QUERIES 4
/* Past this, the packed head would leave the caches, and its size must not overflow. */
#define MAX_HEAD_FLOATS (1 << 22)
#define LINE_FLOATS (GT_ALIGNMENT / (gint64) sizeof (float))

/* One thread's memory. The keys are rows, and so is each feature of the values. */
typedef struct
{
  gint64 *packed_head;
  float *keys, *values;
  /* Panels. */
  float *queries, *mask, *scores, *output;
} Scratch;

typedef struct
{
  const GtAttention *job;
  /* NULL, or the kernel for which all factors are rounded where they lie. */
  const GtPanelKernel *bfloat16;
  gint64 width;
  gint64 n_queries, n_keys, n_features, n_outputs;
  gint64 n_panels;
  /* In floats. */
  gint64 value_stride, thread_floats;
  /* Of the packed rows, in bytes. */
  gint64 *key_offsets, *value_offsets;
  float *memory;
} Plan;

gboolean
gt_attention_suits_panels (const GtAttention *job)
{
  gint64 n_features = gt_size_from_end (job->query, 1);
  gint64 widest = MAX (MAX (n_features, gt_size_from_end (job->output, 1)), GT_MAX_PANEL_WIDTH);

  return job->output->dtype == GT_FLOAT32 && gt_size_from_end (job->output, 2) >= MIN_QUERIES
         && n_features > 0 && gt_size_from_end (job->key, 2) <= MAX_HEAD_FLOATS / widest;
}

/* Lays the scratch out from @start, in whole cache lines, and returns its length. */
static gint64
lay_out (const Plan *plan, float *start, Scratch *scratch)
{
  float **parts[] = { &scratch->keys, &scratch->values, &scratch->queries,
                      &scratch->mask, &scratch->scores, &scratch->output };
  const gint64 lengths[] = {
    plan->n_keys * plan->n_features, plan->n_outputs * plan->value_stride,
    plan->n_features * plan->width,  plan->job->mask != NULL ? plan->n_keys * plan->width : 0,
    plan->n_keys * plan->width,      plan->n_outputs * plan->width
  };
  gint64 total = LINE_FLOATS;

  scratch->packed_head = (gint64 *) start;
  for (gsize i = 0; i < G_N_ELEMENTS (parts); total += gt_round_up (lengths[i++], LINE_FLOATS))
    *parts[i] = start != NULL ? start + total : NULL;
  return total;
}

/* Copies the rows of @matrix to the columns of @panel, and zeroes its other columns. */
static void
pack_panel (const Plan *plan, float *panel, GtTile matrix, gint64 n_rows, gint64 n_columns)
{
  GtTile to = gt_tile_packed (panel, GT_FLOAT32, plan->width), from = gt_tile_transpose (&matrix);

  if (n_rows < plan->width)
    memset (panel, 0, n_columns * to.row_stride);
  gt_tile_copy (&to, &from, n_rows, n_columns);
}

/* A mask that is the same for all queries is packed as one column. */
static void
pack_mask (const Plan *plan, GtScores *scores, float *memory, GtTile mask, gint64 n_queries)
{
  scores->mask = memory;
  scores->is_mask_shared = mask.row_stride == 0;
  if (scores->is_mask_shared)
    gt_tile_copy (&(GtTile){ (char *) memory, GT_FLOAT32, sizeof (float) }, &mask, scores->n_keys,
                  1);
  else
    pack_panel (plan, memory, mask, n_queries, scores->n_keys);

  gint64 count =
      mask.dtype == GT_BOOL ? scores->n_keys * (scores->is_mask_shared ? 1 : plan->width) : 0;
  for (gint64 i = 0; i < count; i++)
    memory[i] = memory[i] != 0 ? 0 : -INFINITY;
}

static GtPanelRows
rows_of (const float *data, gint64 n_rows, gint64 length, const gint64 *offsets)
{
  static const gint64 run_offsets[] = { 0 };

  return (GtPanelRows){ (const char *) data, n_rows, 1, length, offsets, run_offsets };
}

static void
round_rows (const Plan *plan, GtPanelRows rows, gint64 stride)
{
  if (plan->bfloat16 != NULL)
    plan->bfloat16->round_rows ((char *) rows.data, stride * (gint64) sizeof (float), &rows);
}

static void
multiply (const Plan *plan, GtPanelRows rows, GtPanel panel)
{
  if (plan->bfloat16 != NULL)
    {
      plan->bfloat16->round_panel ((char *) panel.weights, (const float *) panel.weights,
                                   rows.run_length);
      rows.run_length = gt_ceil_div (rows.run_length, 2);
    }
  panel.upcoming = panel.weights;
  panel.output_stride = plan->width;
  panel.lowest = -INFINITY;
  panel.highest = INFINITY;
  (plan->bfloat16 ?: GT_ISA_SELECT (gt_kernel_panel_float32))->multiply (&rows, &panel);
}

static void
run_panel (const Plan *plan, const Scratch *scratch, gint64 head, gint64 first)
{
  const GtAttention *job = plan->job;
  gint64 n_queries = MIN (plan->width, plan->n_queries - first);
  int n_columns = (int) gt_round_up (n_queries, plan->width / 2);
  GtScores scores = {
    .values = scratch->scores,
    .n_keys = job->is_causal ? MIN (plan->n_keys, first + n_queries) : plan->n_keys,
    .n_columns = n_columns,
    .first_limit = job->is_causal ? first + 1 : plan->n_keys,
    .scale = (float) job->scale,
  };

  pack_panel (plan, scratch->queries, gt_attention_head (job, job->query, head, first), n_queries,
              plan->n_features);
  if (job->mask != NULL)
    pack_mask (plan, &scores, scratch->mask, gt_attention_head (job, job->mask, head, first),
               n_queries);
  multiply (
      plan, rows_of (scratch->keys, scores.n_keys, plan->n_features, plan->key_offsets),
      (GtPanel){ (char *) scratch->queries, .n_columns = n_columns, .output = scratch->scores });
  GT_ISA_SELECT (gt_kernel_scores)->exponentiate (&scores);
  multiply (plan, rows_of (scratch->values, plan->n_outputs, scores.n_keys, plan->value_offsets),
            (GtPanel){ (char *) scratch->scores, .n_columns = n_columns,
                       .column_ops = (GtColumnOp[]){ { scores.factors, TRUE }, { NULL } },
                       .output = scratch->output });

  GtTile output = gt_attention_head (job, job->output, head, first);
  GtTile panel = gt_tile_packed (scratch->output, GT_FLOAT32, plan->width);
  panel = gt_tile_transpose (&panel);
  gt_tile_copy (&output, &panel, plan->n_outputs, n_queries);
}

static void
run_task (gint64 task, int thread, gpointer data)
{
  const Plan *plan = data;
  const GtAttention *job = plan->job;
  gint64 head = task / plan->n_panels;
  Scratch scratch;

  lay_out (plan, plan->memory + thread * plan->thread_floats, &scratch);
  if (*scratch.packed_head != head)
    {
      GtTile keys = gt_attention_head (job, job->key, head, 0);
      GtTile values = gt_attention_head (job, job->value, head, 0);
      GtTile own_keys = gt_tile_packed (scratch.keys, GT_FLOAT32, plan->n_features);
      GtTile own_values = gt_tile_packed (scratch.values, GT_FLOAT32, plan->value_stride);

      values = gt_tile_transpose (&values);
      gt_tile_copy (&own_keys, &keys, plan->n_features, plan->n_keys);
      gt_tile_copy (&own_values, &values, plan->n_keys, plan->n_outputs);
      round_rows (plan, rows_of (scratch.keys, plan->n_keys, plan->n_features, plan->key_offsets),
                  plan->n_features);
      round_rows (plan,
                  rows_of (scratch.values, plan->n_outputs, plan->n_keys, plan->value_offsets),
                  plan->value_stride);
      *scratch.packed_head = head;
    }
  run_panel (plan, &scratch, head, task % plan->n_panels * plan->width);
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

  /* A row stride of an odd number of cache lines avoids conflict misses. */
  plan.value_stride = gt_round_up (plan.n_keys, LINE_FLOATS) | LINE_FLOATS;
  plan.bfloat16 = gt_precision_get_attention_kernel (plan.n_features);
  plan.n_panels = gt_ceil_div (plan.n_queries, plan.width);
  plan.thread_floats = lay_out (&plan, NULL, &(Scratch){ NULL });

  gint64 n_floats = n_threads * plan.thread_floats;
  gt_autofree float *memory = plan.memory = gt_alloc (
      n_floats * sizeof (float) + (plan.n_keys + plan.n_outputs) * sizeof (gint64), error);
  if (memory == NULL)
    return FALSE;
  plan.key_offsets = (gint64 *) (memory + n_floats);
  plan.value_offsets = plan.key_offsets + plan.n_keys;
  for (gint64 i = 0; i < plan.n_keys; i++)
    plan.key_offsets[i] = i * plan.n_features * (gint64) sizeof (float);
  for (gint64 i = 0; i < plan.n_outputs; i++)
    plan.value_offsets[i] = i * plan.value_stride * (gint64) sizeof (float);
  for (int thread = 0; thread < n_threads; thread++)
    *(gint64 *) (memory + thread * plan.thread_floats) = -1;
  return gt_monitored_tasks (n_heads * plan.n_panels, n_threads, run_task, &plan, error);
}
