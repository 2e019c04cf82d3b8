/* Top-k in two vectorised passes. The first reads a lane as rows of at least 2k keys, and finds the
 * minimum of each column. The k-th lowest minimum is a threshold: at least k keys are at or below
 * it, and fewer than k columns hold a lower key. The second pass lists the keys at or below it,
 * typically under 1.4k, and only those are sorted. */
#include "gtensor/cpu/sort/top-k.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"
#include "gtensor/cpu/lanes.h"
#include "gtensor/cpu/sort/sort.h"

#include <math.h>

/* Rows are whole vectors. */
#define COLUMN_STEP 16

/* What is the same for every lane. */
typedef struct
{
  const GtKeyKernel *kernel;
  GtKeyOrder order;
  gint64 k;
  gint64 length;
  /* 0 if k is so large that the whole lane is sorted. */
  gint64 width;
  int n_parts;
  gint64 part_length;
  /* The most candidates that a part can list, and that all can. */
  gint64 part_capacity;
  gint64 capacity;
  /* Where the arrays of a Lane start in the scratch memory, after the sort's own. */
  gint64 keys_at, order_at, values_at, minima_at, candidates_at, counts_at;
  GError **first_error;
} Plan;

typedef struct
{
  const Plan *plan;
  const char *input;
  /* For each part, a row of minima, a list of candidates and its length. */
  char *minima;
  gint64 *candidates;
  gint64 *counts;
  gconstpointer limit;
} Lane;

#define GATHER(size)                                                                               \
  case size:                                                                                       \
    for (gint64 i = 0; i < count; i++)                                                             \
      memcpy ((char *) to + i * size, (const char *) from + indices[i] * size, size);              \
    break;

/* Copies @count items of @size bytes. The indices must be in range. */
static void
copy_items (gpointer to, gconstpointer from, gint64 size, const gint64 *indices, gint64 count)
{
  switch (size)
    {
      GATHER (1)
      GATHER (2)
      GATHER (4)
      GATHER (8)
      GATHER (16)
    default:
      g_assert_not_reached ();
    }
}

static GtKeySource
part_source (const Lane *lane, gint64 part)
{
  const Plan *plan = lane->plan;
  gint64 begin = part * plan->part_length;

  return (GtKeySource){ lane->input + begin * plan->kernel->key_size,
                        MIN (plan->part_length, plan->length - begin), plan->order };
}

static char *
part_minima (const Lane *lane, gint64 part)
{
  return lane->minima + part * lane->plan->width * lane->plan->kernel->key_size;
}

static void
lower_parts (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Lane *lane = data;
  const Plan *plan = lane->plan;

  for (gint64 part = begin; part < end; part++)
    {
      GtKeySource source = part_source (lane, part);

      plan->kernel->encode (part_minima (lane, part),
                            &(GtKeySource){ lane->input, plan->width, plan->order });
      plan->kernel->lower (part_minima (lane, part), plan->width, &source);
    }
}

static void
collect_parts (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Lane *lane = data;
  const Plan *plan = lane->plan;

  for (gint64 part = begin; part < end; part++)
    {
      GtKeySource source = part_source (lane, part);

      lane->counts[part] =
          plan->kernel->collect (lane->candidates + part * plan->part_capacity, &source,
                                 part * plan->part_length, lane->limit, plan->k);
    }
}

/* Leaves their indices in lane->candidates, in order. Returns how many, or -1. */
static gint64
find_candidates (Lane *lane, char *scratch, GError **error)
{
  const Plan *plan = lane->plan;
  int n_threads = gt_threads_for (plan->n_parts, 1);
  char *sorted = scratch + plan->keys_at;

  gt_parallel_for (plan->n_parts, n_threads, lower_parts, lane);
  plan->kernel->lower (
      lane->minima, plan->width,
      &(GtKeySource){ part_minima (lane, 1), (plan->n_parts - 1) * plan->width, GT_PLAIN_KEYS });
  if (!gt_sort_array (plan->kernel, (GtKeyed){ sorted, NULL },
                      &(GtKeySource){ lane->minima, plan->width, GT_PLAIN_KEYS }, scratch, error))
    return -1;

  lane->limit = sorted + (plan->k - 1) * plan->kernel->key_size;
  gt_parallel_for (plan->n_parts, n_threads, collect_parts, lane);

  gint64 count = lane->counts[0];
  for (int part = 1; part < plan->n_parts; count += lane->counts[part++])
    memmove (lane->candidates + count, lane->candidates + part * plan->part_capacity,
             lane->counts[part] * sizeof (gint64));
  return count;
}

static gboolean
find_top_indices (const Plan *plan, gint64 *indices, const char *input, char *scratch,
                  GError **error)
{
  Lane lane = { .plan = plan,
                .input = input,
                .minima = scratch + plan->minima_at,
                .candidates = (gint64 *) (scratch + plan->candidates_at),
                .counts = (gint64 *) (scratch + plan->counts_at) };
  GtKeySource source = { input, plan->length, plan->order };
  GtKeyed sorted = { scratch + plan->keys_at, (gint64 *) (scratch + plan->order_at) };

  if (plan->width > 0)
    {
      if ((source.count = find_candidates (&lane, scratch, error)) < 0)
        return FALSE;
      source.data = scratch + plan->values_at;
      copy_items (scratch + plan->values_at, input, plan->kernel->key_size, lane.candidates,
                  source.count);
    }
  if (!gt_sort_array (plan->kernel, sorted, &source, scratch, error))
    return FALSE;

  if (plan->width > 0)
    copy_items (indices, lane.candidates, sizeof (gint64), sorted.indices, plan->k);
  else
    memcpy (indices, sorted.indices, plan->k * sizeof (gint64));
  return TRUE;
}

static void
top_k_lane (char *const *lanes, const gint64 *lengths, gpointer scratch, gconstpointer data)
{
  const Plan *plan = data;
  GError *error = NULL;

  if (find_top_indices (plan, (gint64 *) lanes[1], lanes[2], scratch, &error))
    copy_items (lanes[0], lanes[2], plan->kernel->key_size, (gint64 *) lanes[1], plan->k);
  else
    gt_keep_first_error (plan->first_error, error);
}

/* Wider rows mean more minima to sort, and fewer candidates at worst. */
static void
plan_passes (Plan *plan, gboolean is_only_lane)
{
  gint64 balanced = (gint64) (sqrt ((double) plan->length * (double) plan->k) / 2);
  gint64 width = gt_round_up (MAX (2 * plan->k, balanced), COLUMN_STEP);

  plan->capacity = plan->length;
  if (width > plan->length / 2)
    return;

  gint64 n_rows = gt_ceil_div (plan->length, width);
  int n_threads = is_only_lane ? gt_threads_for (plan->length, MAX (GT_GRAIN, width)) : 1;
  gint64 part_rows = gt_ceil_div (n_rows, n_threads);

  plan->width = width;
  plan->n_parts = (int) gt_ceil_div (n_rows, part_rows);
  plan->part_length = part_rows * width;
  plan->part_capacity = plan->k * (part_rows + 1) + GT_COLLECT_BLOCK;
  plan->capacity = MAX (plan->n_parts * plan->part_capacity, width);
}

static gint64
reserve (gint64 *used, gint64 n_bytes)
{
  gint64 start = *used;

  *used += gt_round_up (n_bytes, GT_ALIGNMENT);
  return start;
}

static gint64
plan_scratch (Plan *plan)
{
  gint64 key_size = plan->kernel->key_size;
  gint64 index_size = sizeof (gint64);
  gint64 n_candidates = plan->n_parts * plan->part_capacity;
  gint64 used = gt_sort_scratch_bytes (plan->capacity);

  plan->keys_at = reserve (&used, plan->capacity * key_size);
  plan->order_at = reserve (&used, plan->capacity * index_size);
  plan->values_at = reserve (&used, n_candidates * key_size);
  plan->minima_at = reserve (&used, plan->n_parts * plan->width * key_size);
  plan->candidates_at = reserve (&used, n_candidates * index_size);
  plan->counts_at = reserve (&used, plan->n_parts * index_size);
  return used;
}

gboolean
gt_top_k_run (GtTensor *values, GtTensor *indices, GtTensor *input, int dim, gboolean descending,
              GError **error)
{
  if (values->numel == 0)
    return TRUE;

  GtDType dtype = gt_dtype_for_keys (input->dtype);
  GError *failure = NULL;
  Plan plan = {
    .kernel = gt_key_kernel (dtype),
    .order = gt_key_order (dtype, descending),
    .k = values->sizes[dim],
    .length = input->sizes[dim],
    .first_error = &failure,
  };

  plan_passes (&plan, input->numel == plan.length);
  GtLanes lanes = {
    .func = top_k_lane,
    .data = &plan,
    .dim = dim,
    .n_outputs = 2,
    .n_operands = 3,
    .operands = { values, indices, input },
    .dtypes = { dtype, GT_INT64, dtype },
    .scratch_bytes = plan_scratch (&plan),
  };
  return gt_lanes_run_fallible (&lanes, &failure, error);
}
