/* An array too long for the cache is dealt straight into its output, in buckets that are short
 * enough. Each thread counts and deals one part of it, into places that keep the parts in order.
 * The threads then take the buckets as they come. kernels/keys-sort.h has the rest. */
#include "gtensor/cpu/sort/sort.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"
#include "gtensor/cpu/lanes.h"

#define KEYS_PER_BUCKET 2048
/* Each keeps a cache line or two busy while it is filled. */
#define MAX_BUCKETS 2048
#define BUCKETS_PER_CLAIM 4
#define SORT_GRAIN (GT_GRAIN / 2)
#define THREAD_SCRATCH GT_SHORT_SORT_SCRATCH (GT_MAX_SHORT_SORT)

typedef struct
{
  const GtKeyKernel *kernel;
  /* How sorted keys become values again. */
  GtKeyOrder order;
  char *scratch;
  int max_threads;

  GtKeyed to;
  GtKeySource source;
  /* NULL in the first deal, where an index is a place in the source. */
  const gint64 *source_indices;
  int n_parts;
  GtKeyBounds *part_bounds;
  GtKeySplit split;
  /* A row of buckets for each part: their sizes, then where they are filled, at last their ends. */
  gint64 *places;
  _Atomic int next_bucket;
} Deal;

static GtKeyed
items_at (const Deal *deal, gint64 place)
{
  return (GtKeyed){ (char *) deal->to.keys + place * deal->kernel->key_size,
                    deal->to.indices != NULL ? deal->to.indices + place : NULL };
}

static gint64
part_begin (const Deal *deal, gint64 part)
{
  return part < deal->n_parts ? deal->source.count / deal->n_parts * part : deal->source.count;
}

static GtKeySource
part_source (const Deal *deal, gint64 part)
{
  gint64 begin = part_begin (deal, part);

  return (GtKeySource){ (const char *) deal->source.data + begin * deal->kernel->key_size,
                        part_begin (deal, part + 1) - begin, deal->source.order };
}

static gint64 *
part_places (const Deal *deal, gint64 part)
{
  return deal->places + part * MAX_BUCKETS;
}

static gint64
bucket_begin (const Deal *deal, int bucket)
{
  return bucket > 0 ? part_places (deal, deal->n_parts - 1)[bucket - 1] : 0;
}

static void
bound_parts (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Deal *deal = data;

  for (gint64 part = begin; part < end; part++)
    {
      GtKeySource source = part_source (deal, part);

      deal->part_bounds[part] = deal->kernel->bound (&source);
    }
}

static void
count_parts (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Deal *deal = data;

  for (gint64 part = begin; part < end; part++)
    {
      GtKeySource source = part_source (deal, part);

      memset (part_places (deal, part), 0, deal->split.n_buckets * sizeof (gint64));
      deal->kernel->count (part_places (deal, part), &source, &deal->split);
    }
}

static void
distribute_parts (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Deal *deal = data;

  for (gint64 part = begin; part < end; part++)
    {
      GtKeySource source = part_source (deal, part);
      gint64 first = part_begin (deal, part);

      deal->kernel->distribute (deal->to, part_places (deal, part), &source,
                                deal->source_indices != NULL ? deal->source_indices + first : NULL,
                                first, &deal->split);
    }
}

static void
finish (const Deal *deal, GtKeyed items, gint64 count)
{
  if (items.indices == NULL)
    deal->kernel->decode (items.keys, count, deal->order);
}

static gboolean
needs_own_deal (const Deal *deal, gint64 count)
{
  return count > GT_MAX_SHORT_SORT && !gt_key_split_is_exact (&deal->split);
}

static void
sort_short_buckets (gint64 begin, gint64 end, int thread, gpointer data)
{
  Deal *deal = data;
  int n_buckets = deal->split.n_buckets;
  int first;

  while ((first = atomic_fetch_add (&deal->next_bucket, BUCKETS_PER_CLAIM)) < n_buckets)
    for (int bucket = first; bucket < MIN (first + BUCKETS_PER_CLAIM, n_buckets); bucket++)
      {
        GtKeyed items = items_at (deal, bucket_begin (deal, bucket));
        gint64 count = bucket_begin (deal, bucket + 1) - bucket_begin (deal, bucket);

        if (needs_own_deal (deal, count))
          continue;
        if (!gt_key_split_is_exact (&deal->split))
          deal->kernel->sort_short (items, count, FALSE, deal->scratch + thread * THREAD_SCRATCH);
        finish (deal, items, count);
      }
}

/* Shares out the source, and finds the bounds of its keys. */
static GtKeyBounds
survey (Deal *deal)
{
  deal->n_parts = MIN (gt_threads_for (deal->source.count, SORT_GRAIN), deal->max_threads);
  gt_parallel_for (deal->n_parts, deal->n_parts, bound_parts, deal);

  GtKeyBounds bounds = deal->part_bounds[0];
  for (int part = 1; part < deal->n_parts; part++)
    {
      bounds.lowest = MIN (bounds.lowest, deal->part_bounds[part].lowest);
      bounds.highest = MAX (bounds.highest, deal->part_bounds[part].highest);
      bounds.is_lossy |= deal->part_bounds[part].is_lossy;
    }
  return bounds;
}

static gboolean run_deal (Deal *deal, GtKeyBounds bounds, GError **error);

static gboolean
sort_long_bucket (const Deal *parent, GtKeyed items, gint64 count, GError **error)
{
  Deal deal = *parent;

  deal.to = items;
  deal.source = (GtKeySource){ items.keys, count, GT_PLAIN_KEYS };
  GtKeyBounds bounds = survey (&deal);
  if (bounds.lowest == bounds.highest)
    {
      finish (&deal, items, count);
      return TRUE;
    }

  gint64 index_bytes = items.indices != NULL ? count * (gint64) sizeof (gint64) : 0;
  gt_autofree char *copy = gt_alloc (index_bytes + count * deal.kernel->key_size, error);
  if (copy == NULL)
    return FALSE;
  if (items.indices != NULL)
    deal.source_indices = memcpy (copy, items.indices, index_bytes);
  deal.source.data = memcpy (copy + index_bytes, items.keys, count * deal.kernel->key_size);
  return run_deal (&deal, bounds, error);
}

static gboolean
run_deal (Deal *deal, GtKeyBounds bounds, GError **error)
{
  gt_autofree gint64 *places = gt_alloc (deal->n_parts * MAX_BUCKETS * sizeof *places, error);
  if (places == NULL)
    return FALSE;

  int max_buckets = (int) MIN (deal->source.count / KEYS_PER_BUCKET, MAX_BUCKETS);
  deal->places = places;
  deal->split = deal->kernel->split (bounds, max_buckets, deal->source.order.is_float);
  gt_parallel_for (deal->n_parts, deal->n_parts, count_parts, deal);

  gint64 place = 0;
  for (int bucket = 0; bucket < deal->split.n_buckets; bucket++)
    for (int part = 0; part < deal->n_parts; part++)
      {
        gint64 size = part_places (deal, part)[bucket];

        part_places (deal, part)[bucket] = place;
        place += size;
      }
  gt_parallel_for (deal->n_parts, deal->n_parts, distribute_parts, deal);

  deal->next_bucket = 0;
  gt_parallel_for (deal->n_parts, deal->n_parts, sort_short_buckets, deal);
  for (int bucket = 0; bucket < deal->split.n_buckets; bucket++)
    {
      gint64 begin = bucket_begin (deal, bucket);
      gint64 count = bucket_begin (deal, bucket + 1) - begin;

      if (needs_own_deal (deal, count)
          && !sort_long_bucket (deal, items_at (deal, begin), count, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
sort_long (const GtKeyKernel *kernel, GtKeyed to, const GtKeySource *source, gboolean *is_lossy,
           GError **error)
{
  int n_threads = gt_threads_for (source->count, SORT_GRAIN);
  gt_autofree char *memory = gt_alloc (n_threads * (THREAD_SCRATCH + sizeof (GtKeyBounds)), error);
  if (memory == NULL)
    return FALSE;

  Deal deal = {
    .kernel = kernel,
    .order = source->order,
    .scratch = memory,
    .max_threads = n_threads,
    .to = to,
    .source = *source,
    .part_bounds = (GtKeyBounds *) (memory + n_threads * THREAD_SCRATCH),
  };
  GtKeyBounds bounds = survey (&deal);
  *is_lossy = bounds.is_lossy;
  return run_deal (&deal, bounds, error);
}

gint64
gt_sort_scratch_bytes (gint64 count)
{
  return gt_round_up (GT_SHORT_SORT_SCRATCH (MIN (count, GT_MAX_SHORT_SORT)), GT_ALIGNMENT);
}

gboolean
gt_sort_array (const GtKeyKernel *kernel, GtKeyed to, const GtKeySource *source, gpointer scratch,
               GError **error)
{
  gint64 count = source->count;
  gboolean is_lossy;

  if (count <= GT_MAX_SHORT_SORT)
    {
      is_lossy = kernel->encode (to.keys, source);
      for (gint64 i = 0; i < count && to.indices != NULL; i++)
        to.indices[i] = i;
      kernel->sort_short (to, count, source->order.is_float, scratch);
      if (to.indices == NULL)
        kernel->decode (to.keys, count, source->order);
    }
  else if (!sort_long (kernel, to, source, &is_lossy, error))
    return FALSE;

  if (is_lossy && to.indices == NULL)
    kernel->restore (to.keys, source);
  return TRUE;
}

typedef struct
{
  const GtKeyKernel *kernel;
  GtKeyOrder order;
  gboolean gives_indices;
  GError **first_error;
} LaneSort;

static void
sort_lane (char *const *lanes, const gint64 *lengths, gpointer scratch, gconstpointer data)
{
  const LaneSort *sort = data;
  GtKeySource source = { lanes[1], lengths[1], sort->order };
  GtKeyed to = { lanes[0], NULL };
  GError *error = NULL;

  if (sort->gives_indices)
    to = (GtKeyed){ (char *) scratch + gt_sort_scratch_bytes (source.count), (gint64 *) lanes[0] };
  if (!gt_sort_array (sort->kernel, to, &source, scratch, &error))
    gt_keep_first_error (sort->first_error, error);
}

gboolean
gt_sort_run (GtTensor *output, GtTensor *input, int dim, gboolean descending,
             gboolean gives_indices, GError **error)
{
  GtDType dtype = gt_dtype_for_keys (input->dtype);
  gint64 length = input->sizes[dim];
  GError *failure = NULL;
  LaneSort sort = { gt_key_kernel (dtype), gt_key_order (dtype, descending), gives_indices,
                    &failure };
  GtLanes lanes = {
    .func = sort_lane,
    .data = &sort,
    .dim = dim,
    .n_outputs = 1,
    .n_operands = 2,
    .operands = { output, input },
    .dtypes = { gives_indices ? GT_INT64 : dtype, dtype },
    .scratch_bytes =
        gt_sort_scratch_bytes (length) + (gives_indices ? length * gt_dtype_size (dtype) : 0),
  };

  return gt_lanes_run_fallible (&lanes, &failure, error);
}
