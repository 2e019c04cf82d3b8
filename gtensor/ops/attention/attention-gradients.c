/* The forward pass kept no scores. They are computed again, for a block of queries at a time. */
#include "gtensor/base/allocator.h"
#include "gtensor/ops/dispatch/formula.h"

#include <math.h>

/* A block's scores fit the cache, unless that leaves too few queries for fast products. */
#define BLOCK_SCORES (1 << 18)
#define MIN_BLOCK_QUERIES 64
/* Shorter blocks skip more of the keys that they may not see. */
#define MAX_CAUSAL_QUERIES 128

enum
{
  QUERY,
  KEY,
  VALUE,
  MASK,
  IS_CAUSAL,
  SCALE,
  N_OPERANDS = MASK + 1,
};

/* A range of each of the result's dimensions but the last, and the keys that those queries see. */
typedef struct
{
  int rank;
  gint64 starts[GT_MAX_RANK], sizes[GT_MAX_RANK];
  gint64 n_keys;
} Block;

static GtTensor *
recompute_weights (GtSteps *steps, GtTensor *scores, GtTensor *mask, gboolean is_causal,
                   gint64 first_query)
{
  if (mask != NULL)
    scores = mask->dtype == GT_BOOL ? DO (where, mask, scores, NUMBER (-INFINITY))
                                    : DO (add, scores, mask);
  if (is_causal && scores != NULL)
    {
      GtInts sizes = { scores->sizes + scores->rank - 2, 2 };

      scores = DO (where, DO (tril, DO (ones, sizes, GT_BOOL, GT_LAYOUT_STRIDED), first_query),
                   scores, NUMBER (-INFINITY));
    }
  if (mask == NULL)
    return DO (softmax, scores, -1);

  /* Zeros go in as well as out, or the softmax's own gradient would be NaN. */
  GtTensor *sees_none = DO (eq, DO (max, scores, GT_INTS (-1), TRUE), NUMBER (-INFINITY));
  return EXCEPT_WHERE (
      sees_none,
      DO (softmax, gt_grad_is_enabled () ? EXCEPT_WHERE (sees_none, scores) : scores, -1));
}

/* Fills @gradients with those that are wanted, for the @parts of the operands that @grad needs. */
static void
attend_backward (const GtBackward *back, GtSteps *steps, GtTensor *const *parts, GtTensor *grad,
                 gint64 first_query, GtTensor **gradients)
{
  double given_scale = back->args[SCALE].real;
  gint64 n_features = gt_size_from_end (OPERAND (KEY), 1);
  GtTensor *scale =
      NUMBER (given_scale != 0 ? given_scale : 1 / sqrt ((double) MAX (n_features, 1)));
  GtTensor *query = DO (mul, WIDENED (parts[QUERY]), scale);
  GtTensor *weights = recompute_weights (steps, DO (matmul, query, TRANSPOSED (parts[KEY])),
                                         parts[MASK], back->args[IS_CAUSAL].boolean, first_query);

  grad = WIDENED (grad);
  if (gt_wants (back, VALUE))
    gradients[VALUE] = DO (matmul, TRANSPOSED (weights), grad);

  GtTensor *weights_grad = DO (matmul, grad, TRANSPOSED (parts[VALUE]));
  GtTensor *mean = DO (unsqueeze, DO (vecdot, weights_grad, weights, -1), -1);
  GtTensor *scores_grad = DO (mul, weights, DO (sub, weights_grad, mean));
  if (gt_wants (back, MASK))
    gradients[MASK] = scores_grad;
  if (gt_wants (back, QUERY))
    gradients[QUERY] = DO (mul, DO (matmul, scores_grad, parts[KEY]), scale);
  if (gt_wants (back, KEY))
    gradients[KEY] = DO (matmul, TRANSPOSED (scores_grad), query);
}

/* The part of @tensor that @block needs, if it is shaped as the operand at @position is. */
static GtTensor *
view_block (GtSteps *steps, GtTensor *tensor, int position, const Block *block)
{
  gboolean has_key_rows = position == KEY || position == VALUE;
  GtGeometry view;

  gt_tensor_get_geometry (tensor, &view);
  for (int d = 0, at = block->rank + 1 - view.rank; d < view.rank; d++, at++)
    if (view.sizes[d] == 1)
      continue;
    else if (has_key_rows ? at == block->rank - 1 : position == MASK && at == block->rank)
      view.sizes[d] = block->n_keys;
    else if (at < block->rank)
      {
        view.offset += block->starts[at] * view.strides[d];
        view.sizes[d] = block->sizes[at];
      }
  return DO (tensor_new_view, tensor, &view);
}

/* Adds the gradients of one block to @sums. */
static gboolean
add_block (const GtBackward *back, GtTensor *const *operands, GtTensor *const *sums,
           const Block *block, GError **error)
{
  GtTensor *parts[N_OPERANDS] = { NULL }, *gradients[N_OPERANDS] = { NULL };
  GtSteps *steps = &(GtSteps){ 0 };

  for (int i = 0; i < N_OPERANDS; i++)
    if (operands[i] != NULL)
      parts[i] = view_block (steps, operands[i], i, block);
  attend_backward (back, steps, parts, view_block (steps, back->grad, QUERY, block),
                   block->starts[block->rank - 1], gradients);
  for (int i = 0; i < N_OPERANDS; i++)
    {
      GtTensor *target = sums[i] != NULL ? view_block (steps, sums[i], i, block) : NULL;
      g_autoptr (GtTensor) fitted = NULL;

      if (target != NULL && steps->first_error == NULL
          && gt_sum_add (&fitted, target, gt_ref (gradients[i]), &steps->first_error))
        gt_add_into (target, fitted);
    }
  return gt_steps_finish (steps, error);
}

/* Fills @steps_by_dim with the sizes of a whole block. Returns how many blocks there are. */
static gint64
plan_blocks (const GtBackward *back, gint64 *steps_by_dim)
{
  int last = back->grad->rank - 2;
  gint64 n_rows = MAX (BLOCK_SCORES / gt_size_from_end (OPERAND (KEY), 2), MIN_BLOCK_QUERIES);
  gint64 n_blocks = 1;

  for (int d = last; d >= 0; d--)
    {
      gint64 size = back->grad->sizes[d];
      gint64 most = d == last && back->args[IS_CAUSAL].boolean ? MAX_CAUSAL_QUERIES : size;

      steps_by_dim[d] = MIN (MIN (size, most), n_rows);
      n_rows /= steps_by_dim[d];
      n_blocks *= gt_ceil_div (size, steps_by_dim[d]);
    }
  return n_blocks;
}

static Block
find_block (const GtBackward *back, const gint64 *steps_by_dim, gint64 number)
{
  Block block = { .rank = back->grad->rank - 1, .n_keys = gt_size_from_end (OPERAND (KEY), 2) };
  int last = block.rank - 1;

  for (int d = last; d >= 0; d--)
    {
      gint64 count = gt_ceil_div (back->grad->sizes[d], steps_by_dim[d]);

      block.starts[d] = number % count * steps_by_dim[d];
      block.sizes[d] = MIN (steps_by_dim[d], back->grad->sizes[d] - block.starts[d]);
      number /= count;
    }
  if (back->args[IS_CAUSAL].boolean)
    block.n_keys = MIN (block.n_keys, block.starts[last] + block.sizes[last]);
  return block;
}

static void
compute_gradients (const GtBackward *back, GtSteps *steps, GtTensor **gradients)
{
  GtTensor *operands[N_OPERANDS];
  gint64 steps_by_dim[GT_MAX_RANK];
  gint64 n_blocks = plan_blocks (back, steps_by_dim);

  for (int i = 0; i < N_OPERANDS; i++)
    operands[i] = OPERAND (i);
  /* The graph of a recorded pass holds every score anyway. */
  if (n_blocks == 1 || gt_grad_is_enabled ())
    {
      attend_backward (back, steps, operands, back->grad, 0, gradients);
      return;
    }

  for (int i = 0; i < N_OPERANDS; i++)
    if (gt_wants (back, i))
      gradients[i] = DO (zeros, gt_tensor_sizes (operands[i]), gt_dtype_for_compute (RESULT->dtype),
                         GT_LAYOUT_STRIDED);
  for (gint64 number = 0; number < n_blocks && steps->first_error == NULL; number++)
    {
      Block block = find_block (back, steps_by_dim, number);

      add_block (back, operands, gradients, &block, &steps->first_error);
    }
}

#define ATTENDED (GT_ARG (QUERY) | GT_ARG (KEY) | GT_ARG (VALUE) | GT_ARG (MASK))

GT_GRADIENT (attention, .reads = { ATTENDED, ATTENDED, ATTENDED, ATTENDED })
{
  GtTensor *gradients[N_OPERANDS] = { NULL };
  GtSteps steps = { 0 };

  if (back->grad->numel == 0 || OPERAND (VALUE)->numel == 0)
    return TRUE;
  compute_gradients (back, &steps, gradients);
  return gt_steps_give (&steps, back, gradients, N_OPERANDS, error);
}
