#include "gtensor/cpu/sort/search.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"
#include "gtensor/cpu/reduce/summary.h"
#include "gtensor/cpu/tile.h"

#define MASK_BLOCK 2048
#define SEARCH_CHUNK 512
/* A search costs about as much as this many simple steps. */
#define SEARCH_COST 16
/* A thread gets a private histogram only if it has this many indices per bin. */
#define INDICES_PER_BIN 4

typedef struct
{
  const GtTensor *mask;
  /* For each block of the mask, and one more: how many true elements come before it. */
  gint64 *n_before;
  gint64 *rows;
} Nonzero;

static void
count_blocks (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Nonzero *job = data;
  const GtSummaryLoops *loops = &GT_ISA_SELECT (gt_kernel_count_nonzero)->loops[GT_BOOL];
  const guint8 *mask = gt_tensor_data (job->mask);

  for (gint64 block = begin; block < end; block++)
    {
      gint64 first = block * MASK_BLOCK;
      GtSummary count;

      loops->of_run (&count, mask + first, MIN (MASK_BLOCK, job->mask->numel - first), 0);
      job->n_before[block + 1] = count.integer;
    }
}

/* Lists the offsets of a block's @n_true true elements, without branching on the mask. */
static void
list_true (guint16 *places, gint64 n_true, const guint8 *mask)
{
  for (gint64 place = 0, n_listed = 0; n_listed < n_true; place++)
    {
      places[n_listed] = place;
      n_listed += mask[place] != 0;
    }
}

/* Writes the indices of the elements at @first plus each of @places. It divides only on reaching
 * another line of the last dimension. */
static void
unravel (gint64 *rows, const GtTensor *mask, gint64 first, const guint16 *places, gint64 count)
{
  int last = mask->rank - 1;
  gint64 line_length = mask->sizes[last];
  gint64 line_start = -line_length;
  gint64 index[GT_MAX_RANK] = { 0 };

  for (gint64 i = 0; i < count; i++, rows += last + 1)
    {
      gint64 position = first + places[i];

      if (position - line_start >= line_length)
        {
          gint64 line = position / line_length;

          line_start = line * line_length;
          for (int d = last - 1; d >= 0; line /= mask->sizes[d--])
            index[d] = line % mask->sizes[d];
        }
      /* A bound that is not constant would turn this into a call of memcpy(). */
      for (int d = 0; d < GT_MAX_RANK && d != last; d++)
        rows[d] = index[d];
      rows[last] = position - line_start;
    }
}

static void
list_blocks (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Nonzero *job = data;
  const guint8 *mask = gt_tensor_data (job->mask);
  guint16 places[MASK_BLOCK] = { 0 };

  for (gint64 block = begin; block < end; block++)
    {
      gint64 n_true = job->n_before[block + 1] - job->n_before[block];

      list_true (places, n_true, mask + block * MASK_BLOCK);
      unravel (job->rows + job->n_before[block] * job->mask->rank, job->mask, block * MASK_BLOCK,
               places, n_true);
    }
}

GtTensor *
gt_find_nonzero (const GtTensor *mask, GError **error)
{
  gint64 n_blocks = gt_ceil_div (mask->numel, MASK_BLOCK);
  int n_threads = gt_threads_for (mask->numel, GT_GRAIN);
  gt_autofree gint64 *n_before = gt_alloc ((n_blocks + 1) * sizeof *n_before, error);
  if (n_before == NULL)
    return NULL;

  Nonzero job = { mask, n_before };
  gt_parallel_for (n_blocks, n_threads, count_blocks, &job);
  n_before[0] = 0;
  for (gint64 block = 0; block < n_blocks; block++)
    n_before[block + 1] += n_before[block];

  GtTensor *rows = gt_tensor_new (GT_INT64, GT_INTS (n_before[n_blocks], mask->rank), error);
  if (rows == NULL)
    return NULL;
  job.rows = gt_tensor_data (rows);
  gt_parallel_for (n_blocks, n_threads, list_blocks, &job);
  return rows;
}

typedef struct
{
  GtTensor *results;
  const GtTensor *sorted;
  const GtTensor *values;
  GtSearch search;
} Search;

static void
search_range (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Search *job = data;
  const GtKeyKernel *kernel = gt_key_kernel (job->sorted->dtype);
  const char *values = gt_tensor_data (job->values);
  const char *lanes = gt_tensor_data (job->sorted);
  char *results = gt_tensor_data (job->results);
  GtDType result_dtype = job->results->dtype;
  int last = job->sorted->rank - 1;
  gint64 length = job->sorted->sizes[last];
  gint64 values_per_lane = last == 0 ? job->values->numel : job->values->sizes[last];

  for (gint64 first = begin, count; first < end; first += count)
    {
      gint64 lane = first / values_per_lane;
      GtKeySource sorted = { lanes + lane * length * kernel->key_size, length,
                             gt_key_order (job->sorted->dtype, FALSE) };
      gint64 found[SEARCH_CHUNK];

      count = MIN (SEARCH_CHUNK, MIN (end, (lane + 1) * values_per_lane) - first);
      kernel->search (found, &sorted, values + first * kernel->key_size, count, job->search);
      gt_convert (results + first * gt_dtype_size (result_dtype), result_dtype, found, GT_INT64,
                  count);
    }
}

void
gt_search_run (GtTensor *results, const GtTensor *sorted, const GtTensor *values, GtSearch search)
{
  gt_parallel_for (values->numel, gt_threads_for (values->numel, GT_GRAIN / SEARCH_COST),
                   search_range, &(Search){ results, sorted, values, search });
}

typedef struct
{
  const gint64 *indices;
  const guint64 *weights;
  gint64 n_bins;
  /* The first thread's bins, and those of the others one after another. */
  guint64 *bins;
  guint64 *spare_bins;
} Count;

static void
count_range (gint64 begin, gint64 end, int thread, gpointer data)
{
  Count job = *(const Count *) data;
  guint64 *bins = thread == 0 ? job.bins : job.spare_bins + (thread - 1) * job.n_bins;

  for (gint64 i = begin; i < end; i++)
    bins[job.indices[i]] += job.weights != NULL ? job.weights[i] : 1;
}

gboolean
gt_count_run (GtTensor *bins, const GtTensor *indices, const GtTensor *weights, GError **error)
{
  Count job = { gt_tensor_data (indices), NULL, bins->numel, gt_tensor_data (bins) };

  /* Floats are added on one thread, or their rounding would depend on how many there are. */
  if (bins->dtype == GT_FLOAT64 && weights != NULL)
    {
      double *sums = gt_tensor_data (bins);
      const double *terms = gt_tensor_data (weights);

      for (gint64 i = 0; i < indices->numel; i++)
        sums[job.indices[i]] += terms[i];
      return TRUE;
    }

  int n_threads = gt_threads_for (indices->numel, MAX (GT_GRAIN, INDICES_PER_BIN * job.n_bins));
  gsize spare_bytes = (n_threads - 1) * gt_tensor_n_bytes (bins);
  gt_autofree guint64 *spare_bins = gt_alloc (spare_bytes, error);
  if (spare_bins == NULL)
    return FALSE;

  job.weights = weights != NULL ? gt_tensor_data (weights) : NULL;
  job.spare_bins = memset (spare_bins, 0, spare_bytes);
  gt_parallel_for (indices->numel, n_threads, count_range, &job);
  for (int spare = 0; spare < n_threads - 1; spare++)
    for (gint64 bin = 0; bin < job.n_bins; bin++)
      job.bins[bin] += spare_bins[spare * job.n_bins + bin];
  return TRUE;
}
