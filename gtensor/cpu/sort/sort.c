/* An array too long for the cache gets an MSD radix pass straight into its output, which leaves
 * buckets that are short enough. Each thread counts and scatters one part of it, to offsets that
 * keep the parts in order. The threads then claim buckets and sort them with
 * kernels/keys-sort.h. */
#include "gtensor/cpu/sort/sort.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"
#include "gtensor/cpu/lanes.h"

#define KEYS_PER_BUCKET 2048
/* Each bucket occupies a cache line or two while it is filled. */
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
  /* NULL in the first pass, where an index is a position in the source. */
  const gint64 *source_indices;
  int n_parts;
  GtKeyBounds *part_bounds;
  GtKeySplit split;
  /* A row of buckets for each part: first their sizes, then their write offsets, and finally their
   * ends. */
  gint64 *places;
  _Atomic int next_bucket;
} RadixPass;

static GtKeyed
items_at (const RadixPass *pass, gint64 place)
{
  return (GtKeyed){ (char *) pass->to.keys + place * pass->kernel->key_size,
                    pass->to.indices != NULL ? pass->to.indices + place : NULL };
}

static gint64
part_begin (const RadixPass *pass, gint64 part)
{
  return part < pass->n_parts ? pass->source.count / pass->n_parts * part : pass->source.count;
}

static GtKeySource
part_source (const RadixPass *pass, gint64 part)
{
  gint64 begin = part_begin (pass, part);

  return (GtKeySource){ (const char *) pass->source.data + begin * pass->kernel->key_size,
                        part_begin (pass, part + 1) - begin, pass->source.order };
}

static gint64 *
part_places (const RadixPass *pass, gint64 part)
{
  return pass->places + part * MAX_BUCKETS;
}

static gint64
bucket_begin (const RadixPass *pass, int bucket)
{
  return bucket > 0 ? part_places (pass, pass->n_parts - 1)[bucket - 1] : 0;
}

static void
bound_parts (gint64 begin, gint64 end, int thread, gpointer data)
{
  const RadixPass *pass = data;

  for (gint64 part = begin; part < end; part++)
    {
      GtKeySource source = part_source (pass, part);

      pass->part_bounds[part] = pass->kernel->bound (&source);
    }
}

static void
count_parts (gint64 begin, gint64 end, int thread, gpointer data)
{
  const RadixPass *pass = data;

  for (gint64 part = begin; part < end; part++)
    {
      GtKeySource source = part_source (pass, part);

      memset (part_places (pass, part), 0, pass->split.n_buckets * sizeof (gint64));
      pass->kernel->count (part_places (pass, part), &source, &pass->split);
    }
}

static void
distribute_parts (gint64 begin, gint64 end, int thread, gpointer data)
{
  const RadixPass *pass = data;

  for (gint64 part = begin; part < end; part++)
    {
      GtKeySource source = part_source (pass, part);
      gint64 first = part_begin (pass, part);

      pass->kernel->distribute (pass->to, part_places (pass, part), &source,
                                pass->source_indices != NULL ? pass->source_indices + first : NULL,
                                first, &pass->split);
    }
}

static void
finish (const RadixPass *pass, GtKeyed items, gint64 count)
{
  if (items.indices == NULL)
    pass->kernel->decode (items.keys, count, pass->order);
}

static gboolean
needs_own_pass (const RadixPass *pass, gint64 count)
{
  return count > GT_MAX_SHORT_SORT && !gt_key_split_is_exact (&pass->split);
}

static void
sort_short_buckets (gint64 begin, gint64 end, int thread, gpointer data)
{
  RadixPass *pass = data;
  int n_buckets = pass->split.n_buckets;
  int first;

  while ((first = atomic_fetch_add (&pass->next_bucket, BUCKETS_PER_CLAIM)) < n_buckets)
    for (int bucket = first; bucket < MIN (first + BUCKETS_PER_CLAIM, n_buckets); bucket++)
      {
        GtKeyed items = items_at (pass, bucket_begin (pass, bucket));
        gint64 count = bucket_begin (pass, bucket + 1) - bucket_begin (pass, bucket);

        if (needs_own_pass (pass, count))
          continue;
        if (!gt_key_split_is_exact (&pass->split))
          pass->kernel->sort_short (items, count, FALSE, pass->scratch + thread * THREAD_SCRATCH);
        finish (pass, items, count);
      }
}

/* Splits the source into parts, and finds the bounds of its keys. */
static GtKeyBounds
find_bounds (RadixPass *pass)
{
  pass->n_parts = MIN (gt_threads_for (pass->source.count, SORT_GRAIN), pass->max_threads);
  gt_parallel_for (pass->n_parts, pass->n_parts, bound_parts, pass);

  GtKeyBounds bounds = pass->part_bounds[0];
  for (int part = 1; part < pass->n_parts; part++)
    {
      bounds.lowest = MIN (bounds.lowest, pass->part_bounds[part].lowest);
      bounds.highest = MAX (bounds.highest, pass->part_bounds[part].highest);
      bounds.is_lossy |= pass->part_bounds[part].is_lossy;
    }
  return bounds;
}

static gboolean run_pass (RadixPass *pass, GtKeyBounds bounds, GError **error);

static gboolean
sort_long_bucket (const RadixPass *parent, GtKeyed items, gint64 count, GError **error)
{
  RadixPass pass = *parent;

  pass.to = items;
  pass.source = (GtKeySource){ items.keys, count, GT_PLAIN_KEYS };
  GtKeyBounds bounds = find_bounds (&pass);
  if (bounds.lowest == bounds.highest)
    {
      finish (&pass, items, count);
      return TRUE;
    }

  gint64 index_bytes = items.indices != NULL ? count * (gint64) sizeof (gint64) : 0;
  gt_autofree char *copy = gt_alloc (index_bytes + count * pass.kernel->key_size, error);
  if (copy == NULL)
    return FALSE;
  if (items.indices != NULL)
    pass.source_indices = memcpy (copy, items.indices, index_bytes);
  pass.source.data = memcpy (copy + index_bytes, items.keys, count * pass.kernel->key_size);
  return run_pass (&pass, bounds, error);
}

static gboolean
run_pass (RadixPass *pass, GtKeyBounds bounds, GError **error)
{
  gt_autofree gint64 *places = gt_alloc (pass->n_parts * MAX_BUCKETS * sizeof *places, error);
  if (places == NULL)
    return FALSE;

  int max_buckets = (int) MIN (pass->source.count / KEYS_PER_BUCKET, MAX_BUCKETS);
  pass->places = places;
  pass->split = pass->kernel->split (bounds, max_buckets, pass->source.order.is_float);
  gt_parallel_for (pass->n_parts, pass->n_parts, count_parts, pass);

  gint64 place = 0;
  for (int bucket = 0; bucket < pass->split.n_buckets; bucket++)
    for (int part = 0; part < pass->n_parts; part++)
      {
        gint64 size = part_places (pass, part)[bucket];

        part_places (pass, part)[bucket] = place;
        place += size;
      }
  gt_parallel_for (pass->n_parts, pass->n_parts, distribute_parts, pass);

  pass->next_bucket = 0;
  gt_parallel_for (pass->n_parts, pass->n_parts, sort_short_buckets, pass);
  for (int bucket = 0; bucket < pass->split.n_buckets; bucket++)
    {
      gint64 begin = bucket_begin (pass, bucket);
      gint64 count = bucket_begin (pass, bucket + 1) - begin;

      if (needs_own_pass (pass, count)
          && !sort_long_bucket (pass, items_at (pass, begin), count, error))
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

  RadixPass pass = {
    .kernel = kernel,
    .order = source->order,
    .scratch = memory,
    .max_threads = n_threads,
    .to = to,
    .source = *source,
    .part_bounds = (GtKeyBounds *) (memory + n_threads * THREAD_SCRATCH),
  };
  GtKeyBounds bounds = find_bounds (&pass);
  *is_lossy = bounds.is_lossy;
  return run_pass (&pass, bounds, error);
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
