/* One task takes a block of one head's queries through both products and the softmax, while their
 * scores are in the cache. The scores of a whole head never exist at once, and a causal block
 * skips the keys that come after its last query. */
#include "gtensor/cpu/attention/attention.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/attention/cached.h"
#include "gtensor/cpu/attention/head.h"
#include "gtensor/cpu/normalization/softmax.h"
#include "gtensor/cpu/product/matmul.h"

#include <string.h>

/* Each block packs the keys and values anew, so fewer queries than this waste time. */
#define MAX_BLOCK_QUERIES 192
#define MAX_CAUSAL_QUERIES 96
#define MAX_CACHED_QUERIES 4
#define MAX_SCORE_BYTES (2 << 20)

typedef struct
{
  const GtAttention *job;
  GtDType dtype;
  gint64 n_queries, n_keys;
  gint64 block_queries, n_blocks, n_tasks;
  gint64 row_bytes;
  gsize thread_bytes;
  char *memory;
} Plan;

/* Runs GtMaskScores for a row of any mask, whose data may be NULL. */
static gboolean
mask_row (const GtAttention *job, gpointer scores, gint64 count, GtTile mask, gpointer mask_memory)
{
  GtDType dtype = job->output->dtype;
  GtDType mask_dtype = mask.dtype == GT_BOOL ? GT_BOOL : dtype;

  if (mask.data != NULL && !gt_tile_has_plain_rows (&mask, mask_dtype))
    {
      GtTile copy = gt_tile_packed (mask_memory, mask_dtype, count);

      gt_tile_copy (&copy, &mask, count, 1);
      mask = copy;
    }
  return GT_ISA_SELECT (gt_kernel_mask_scores)
      ->loops[dtype](scores, count, job->scale, mask.data, mask_dtype != GT_BOOL);
}

/* Turns the first @count scores of a query into weights. FALSE if it may attend to no key. */
static gboolean
softmax_row (const Plan *plan, char *scores, gint64 count, GtTile mask, char *mask_memory)
{
  if (!mask_row (plan->job, scores, count, mask, mask_memory))
    return FALSE;
  GT_ISA_SELECT (gt_kernel_softmax)
      ->loops[plan->dtype]((char *[]){ scores, scores }, (gint64[]){ count, count }, NULL, NULL);
  return TRUE;
}

static void
run_block (const Plan *plan, gint64 head, gint64 first, char *memory)
{
  const GtAttention *job = plan->job;
  gint64 size = gt_dtype_size (plan->dtype);
  gint64 n_queries = MIN (plan->block_queries, plan->n_queries - first);
  gint64 n_keys = job->is_causal ? MIN (plan->n_keys, first + n_queries) : plan->n_keys;
  gint64 n_features = gt_size_from_end (job->query, 1);
  char *mask_memory = memory + GT_GEMM_SCRATCH_BYTES;
  GtTile scores = { mask_memory + plan->row_bytes, plan->dtype, size, plan->row_bytes };
  GtTile keys = gt_attention_head (job, job->key, head, 0);
  GtTile mask =
      job->mask != NULL ? gt_attention_head (job, job->mask, head, first) : (GtTile){ NULL };

  if (n_features > 0)
    gt_gemm_run (&(GtGemm){ scores, gt_attention_head (job, job->query, head, first),
                            gt_tile_transpose (&keys), n_queries, n_keys, n_features },
                 memory);
  else
    memset (scores.data, 0, n_queries * plan->row_bytes);

  for (gint64 row = 0; row < n_queries; row++)
    {
      char *weights = gt_tile_at (&scores, 0, row).data;
      gint64 count = job->is_causal ? MIN (n_keys, first + row + 1) : n_keys;

      if (!softmax_row (plan, weights, count, mask.data != NULL ? gt_tile_at (&mask, 0, row) : mask,
                        mask_memory))
        count = 0;
      memset (weights + count * size, 0, (n_keys - count) * size);
    }

  gt_gemm_run (&(GtGemm){ gt_attention_head (job, job->output, head, first), scores,
                          gt_attention_head (job, job->value, head, 0), n_queries,
                          gt_size_from_end (job->output, 1), n_keys },
               memory);
}

/* The last blocks of a causal head cost the most, so they go first. */
static void
run_task (gint64 task, int thread, gpointer data)
{
  const Plan *plan = data;

  run_block (plan, task / plan->n_blocks,
             (plan->n_blocks - 1 - task % plan->n_blocks) * plan->block_queries,
             plan->memory + thread * plan->thread_bytes);
}

/* From (batch, heads, tokens, features) to (batch, tokens, heads, features). */
static GtTensor *
put_tokens_first (const GtTensor *tensor, GError **error)
{
  const gint64 *sizes = tensor->sizes, *strides = tensor->strides;

  return gt_tensor_new_view (tensor,
                             &(GtGeometry){ 4,
                                            tensor->offset,
                                            { sizes[0], sizes[2], sizes[1], sizes[3] },
                                            { strides[0], strides[2], strides[1], strides[3] } },
                             error);
}

static gboolean
has_tokens_first (const GtTensor *tensor)
{
  g_autoptr (GtTensor) view = put_tokens_first (tensor, NULL);

  return view != NULL && view->is_contiguous && view->dtype == GT_FLOAT32;
}

/* A decoder's few queries do not repay packing the keys and values of its encoder. */
static gboolean
suits_cached (const GtAttention *job)
{
  const GtTensor *operands[] = { job->query, job->key, job->value };

  for (gsize i = 0; i < G_N_ELEMENTS (operands); i++)
    if (job->output->rank != 4 || operands[i]->rank != 4 || operands[i]->numel == 0
        || operands[i]->sizes[0] != job->output->sizes[0]
        || operands[i]->sizes[1] != job->output->sizes[1] || operands[i]->sizes[2] > G_MAXINT32)
      return FALSE;
  return job->mask == NULL && !job->is_causal && job->query->sizes[2] <= MAX_CACHED_QUERIES
         && has_tokens_first (job->query) && has_tokens_first (job->output);
}

static gboolean
run_cached (const GtAttention *job, GError **error)
{
  g_autoptr (GtTensor) output = put_tokens_first (job->output, error);
  g_autoptr (GtTensor) query = output != NULL ? put_tokens_first (job->query, error) : NULL;

  return query != NULL
         && gt_cached_attention_run (&(GtCachedAttention){ .output = output,
                                                           .query = query,
                                                           .keys = job->key,
                                                           .values = job->value,
                                                           .offset = job->key->sizes[2] - 1,
                                                           .window = G_MAXINT64,
                                                           .scale = (float) job->scale,
                                                           .shares_position = TRUE },
                                     error);
}

gboolean
gt_attention_run (const GtAttention *job, GError **error)
{
  const GtTensor *output = job->output;
  Plan plan = {
    .job = job,
    .dtype = output->dtype,
    .n_queries = gt_size_from_end (output, 2),
    .n_keys = gt_size_from_end (job->key, 2),
  };
  if (suits_cached (job))
    return run_cached (job, error);
  if (gt_attention_suits_panels (job))
    return gt_attention_run_panels (job, error);

  gint64 n_heads = gt_ints_product ((GtInts){ output->sizes, output->rank - 2 });
  gint64 n_features = gt_size_from_end (job->query, 1) + gt_size_from_end (output, 1);
  int n_threads =
      gt_gemm_threads_for (n_heads, gt_gemm_cost (plan.n_queries, plan.n_keys, n_features));

  /* A row stride of an odd number of cache lines avoids conflict misses. */
  plan.row_bytes =
      gt_round_up (plan.n_keys * gt_dtype_size (plan.dtype), GT_ALIGNMENT) | GT_ALIGNMENT;
  gint64 limit = CLAMP (MAX_SCORE_BYTES / plan.row_bytes, 1,
                        job->is_causal ? MAX_CAUSAL_QUERIES : MAX_BLOCK_QUERIES);
  gint64 n_blocks = MAX (gt_ceil_div (plan.n_queries, limit), gt_ceil_div (n_threads, n_heads));
  plan.block_queries = gt_ceil_div (plan.n_queries, n_blocks);
  plan.n_blocks = gt_ceil_div (plan.n_queries, plan.block_queries);
  plan.n_tasks = n_heads * plan.n_blocks;
  plan.thread_bytes = GT_GEMM_SCRATCH_BYTES + (gsize) (1 + plan.block_queries) * plan.row_bytes;

  /* Broadcast keys can be longer than any memory. gt_alloc_n() then fails, rather than
   * overflows. */
  n_threads = (int) MIN (n_threads, plan.n_tasks);
  gt_autofree char *memory = gt_alloc_n (n_threads, plan.thread_bytes, error);
  if (memory == NULL)
    return FALSE;

  plan.memory = memory;
  return gt_monitored_tasks (plan.n_tasks, n_threads, run_task, &plan, error);
}
