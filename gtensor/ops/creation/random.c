/* Each operator checks and allocates everything before it advances the generator, so a failed call
 * consumes no random numbers. */
#include "gtensor/cpu/random/random.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/base/threads.h"
#include "gtensor/core/contiguous.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/tile.h"
#include "gtensor/ops/creation/creation.h"

#include <math.h>

/* Takes enough of the stream for a value of @dtype in each element of @result. Resizing the
 * caller's output is the last step that can fail, so it is done here and not afterwards. */
static gboolean
take_stream (const GtCall *call, GtGenerator *generator, const GtTensor *result, GtDType dtype,
             GtRandomState *state, GError **error)
{
  GtInts sizes = gt_tensor_sizes (result);

  if (call->out != NULL && !gt_ints_equal (gt_tensor_sizes (call->out), sizes)
      && !gt_tensor_resize (call->out, sizes, error))
    return FALSE;
  *state = gt_generator_advance (generator != NULL ? generator : gt_generator_get_default (),
                                 gt_random_count_blocks (dtype, result->numel));
  return TRUE;
}

static GtTensor *
new_random (const GtCall *call, GtInts sizes, GtLayout layout, GtGenerator *generator,
            void (*fill) (GtTensor *, GtRandomState), GError **error)
{
  if (!gt_layout_check_strided (layout, error))
    return NULL;

  g_autoptr (GtTensor) result = gt_tensor_new (call->dtype, sizes, error);
  GtRandomState state;
  if (result == NULL || !take_stream (call, generator, result, call->dtype, &state, error))
    return NULL;
  fill (result, state);
  return g_steal_pointer (&result);
}

GtTensor *
gt_rand_impl (const GtCall *call, GtInts sizes, GtDType dtype, GtLayout layout,
              GtGenerator *generator, GError **error)
{
  return new_random (call, sizes, layout, generator, gt_random_fill_uniform, error);
}

GtTensor *
gt_randn_impl (const GtCall *call, GtInts sizes, GtDType dtype, GtLayout layout,
               GtGenerator *generator, GError **error)
{
  return new_random (call, sizes, layout, generator, gt_random_fill_normal, error);
}

static gboolean
check_fits (GtDType dtype, gint64 value, GError **error)
{
  if (dtype == GT_BOOL ? value == 0 || value == 1 : gt_dtype_holds_integer (dtype, value))
    return TRUE;
  return gt_fail (error, GT_ERROR_DTYPE, _ ("%" PRId64 " does not fit in %s"), value,
                  gt_dtype_name (dtype));
}

GtTensor *
gt_randint_impl (const GtCall *call, gint64 low, gint64 high, GtInts sizes, GtDType dtype,
                 GtGenerator *generator, GError **error)
{
  if (low >= high)
    return gt_fail_null (error, GT_ERROR_ARGUMENT,
                         _ ("there is no integer from %" PRId64 " to below %" PRId64), low, high);
  if (!check_fits (call->dtype, low, error) || !check_fits (call->dtype, high - 1, error))
    return NULL;

  g_autoptr (GtTensor) result = gt_tensor_new (call->dtype, sizes, error);
  GtRandomState state;
  if (result == NULL || !take_stream (call, generator, result, GT_INT64, &state, error))
    return NULL;
  gt_random_fill_integers (result, state, low, high);
  return g_steal_pointer (&result);
}

GtTensor *
gt_randperm_impl (const GtCall *call, gint64 n, GtDType dtype, GtGenerator *generator,
                  GError **error)
{
  if (n > 0 && !check_fits (call->dtype, n - 1, error))
    return NULL;

  g_autoptr (GtTensor) result = gt_tensor_new (call->dtype, GT_INTS (n), error);
  if (result == NULL)
    return NULL;
  g_autoptr (GtTensor) wide =
      call->dtype == GT_INT64 ? gt_ref (result) : gt_tensor_new (GT_INT64, GT_INTS (n), error);
  GtRandomState state;
  if (wide == NULL || !take_stream (call, generator, result, GT_INT64, &state, error))
    return NULL;

  gt_random_fill_permutation (wide, state);
  if (wide != result)
    gt_cpu_copy (result, wide);
  return g_steal_pointer (&result);
}

/* Draws from contiguous probabilities, which are read as float64. */
typedef struct
{
  GtTensor *probabilities;
  GtTensor *result;
  GtRandomState state;
  /* An element or row that is not valid, or -1. */
  _Atomic gint64 invalid;
  /* For multinomial. */
  gint64 n_categories;
  gint64 n_samples;
  gboolean replacement;
  double *trees;
} Sampling;

static void
read_probabilities (const Sampling *sampling, double *values, gint64 first, gint64 count)
{
  gt_convert (values, GT_FLOAT64, gt_contiguous_element (sampling->probabilities, first),
              sampling->probabilities->dtype, count);
}

static void
check_probabilities (gint64 begin, gint64 end, int thread, gpointer data)
{
  Sampling *sampling = data;
  double probabilities[GT_RANDOM_CHUNK];

  for (gint64 first = begin; first < end; first += GT_RANDOM_CHUNK)
    {
      gint64 count = MIN (GT_RANDOM_CHUNK, end - first);

      read_probabilities (sampling, probabilities, first, count);
      for (gint64 i = 0; i < count; i++)
        if (!(probabilities[i] >= 0 && probabilities[i] <= 1))
          {
            sampling->invalid = first + i;
            return;
          }
    }
}

static void
draw_bernoulli (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Sampling *sampling = data;
  double probabilities[GT_RANDOM_CHUNK];
  double draws[GT_RANDOM_CHUNK];
  guint8 outcomes[GT_RANDOM_CHUNK];

  for (gint64 first = begin; first < end; first += GT_RANDOM_CHUNK)
    {
      gint64 count = MIN (GT_RANDOM_CHUNK, end - first);

      read_probabilities (sampling, probabilities, first, count);
      gt_random_read_uniform (draws, sampling->state, first, count);
      for (gint64 i = 0; i < count; i++)
        outcomes[i] = draws[i] < probabilities[i];
      gt_convert (gt_contiguous_element (sampling->result, first), sampling->result->dtype,
                  outcomes, GT_UINT8, count);
    }
}

GtTensor *
gt_bernoulli_impl (const GtCall *call, GtTensor *self, GtGenerator *generator, GError **error)
{
  g_autoptr (GtTensor) probabilities = gt_cpu_contiguous (self, self->dtype, error);
  g_autoptr (GtTensor) result =
      probabilities != NULL ? gt_tensor_new (call->dtype, gt_tensor_sizes (self), error) : NULL;
  if (result == NULL)
    return NULL;

  Sampling sampling = { .probabilities = probabilities, .result = result, .invalid = -1 };
  int n_threads = gt_threads_for (self->numel, GT_GRAIN / 4);
  gt_parallel_for (self->numel, n_threads, check_probabilities, &sampling);
  if (sampling.invalid >= 0)
    {
      double probability;

      read_probabilities (&sampling, &probability, sampling.invalid, 1);
      return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("the probability %.9g is not from 0 to 1"),
                           probability);
    }

  if (!take_stream (call, generator, result, GT_FLOAT64, &sampling.state, error))
    return NULL;
  gt_parallel_for (self->numel, n_threads, draw_bernoulli, &sampling);
  return g_steal_pointer (&result);
}

/* A row's weights are the leaves of a binary tree of sums, with the children of node i at 2i and
 * 2i + 1. Drawing and removing an index both take a walk of logarithmic length. */
static double *
build_tree (const Sampling *sampling, gint64 row, int thread)
{
  gint64 n = sampling->n_categories;
  double *tree = sampling->trees + 2 * n * thread;

  read_probabilities (sampling, tree + n, row * n, n);
  for (gint64 node = n - 1; node > 0; node--)
    tree[node] = tree[2 * node] + tree[2 * node + 1];
  return tree;
}

static gint64
draw_leaf (double *tree, gint64 n_leaves, double uniform, gboolean removes)
{
  double rest = uniform * tree[1];
  gint64 leaf = 1;

  while (leaf < n_leaves)
    {
      /* Rounding must never lead into a branch of no weight. */
      gboolean goes_right = (rest >= tree[2 * leaf]) & (tree[2 * leaf + 1] > 0);

      rest -= tree[2 * leaf] * goes_right;
      leaf = 2 * leaf + goes_right;
    }
  if (removes)
    {
      tree[leaf] = 0;
      for (gint64 node = leaf / 2; node > 0; node /= 2)
        tree[node] = tree[2 * node] + tree[2 * node + 1];
    }
  return leaf - n_leaves;
}

static gint64
count_needed (const Sampling *sampling)
{
  return sampling->replacement ? 1 : MAX (sampling->n_samples, 1);
}

static void
check_rows (gint64 begin, gint64 end, int thread, gpointer data)
{
  Sampling *sampling = data;

  for (gint64 row = begin; row < end; row++)
    {
      const double *tree = build_tree (sampling, row, thread);
      gint64 n_positive = 0;
      gboolean has_negative = FALSE;

      for (gint64 leaf = sampling->n_categories; leaf < 2 * sampling->n_categories; leaf++)
        {
          n_positive += tree[leaf] > 0;
          has_negative |= tree[leaf] < 0;
        }
      if (has_negative || !isfinite (tree[1]) || n_positive < count_needed (sampling))
        sampling->invalid = row;
    }
}

/* Threads split the samples, or take whole rows when sampling without replacement. */
static void
draw_samples (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Sampling *sampling = data;
  gint64 *indices = gt_tensor_data (sampling->result);
  double draws[GT_RANDOM_CHUNK];
  double *tree = NULL;
  gint64 row_end = 0;

  begin *= count_needed (sampling);
  end *= count_needed (sampling);
  for (gint64 i = begin; i < end; i++)
    {
      gint64 draw = (i - begin) % GT_RANDOM_CHUNK;

      if (draw == 0)
        gt_random_read_uniform (draws, sampling->state, i, MIN (GT_RANDOM_CHUNK, end - i));
      if (tree == NULL || i == row_end)
        {
          tree = build_tree (sampling, i / sampling->n_samples, thread);
          row_end = (i / sampling->n_samples + 1) * sampling->n_samples;
        }
      indices[i] = draw_leaf (tree, sampling->n_categories, draws[draw], !sampling->replacement);
    }
}

static GtTensor *
new_samples (const GtCall *call, const GtTensor *weights, gint64 n_samples, GError **error)
{
  GtShape shape;

  if (weights->rank == 0 || weights->sizes[weights->rank - 1] == 0)
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("weights of sizes %s have no categories"),
                         GT_SIZES_TEXT (weights));
  if (call->out == weights && n_samples != weights->sizes[weights->rank - 1])
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("%" PRId64 " samples cannot replace weights of sizes %s"), n_samples,
                         GT_SIZES_TEXT (weights));
  gt_shape_init (&shape, gt_tensor_sizes (weights));
  shape.sizes[shape.rank - 1] = n_samples;
  return gt_tensor_new (GT_INT64, gt_shape_sizes (&shape), error);
}

GtTensor *
gt_multinomial_impl (const GtCall *call, GtTensor *self, gint64 num_samples, gboolean replacement,
                     GtGenerator *generator, GError **error)
{
  g_autoptr (GtTensor) result = new_samples (call, self, num_samples, error);
  g_autoptr (GtTensor) weights =
      result != NULL ? gt_cpu_contiguous (self, self->dtype, error) : NULL;
  if (weights == NULL)
    return NULL;

  Sampling sampling = {
    .probabilities = weights,
    .result = result,
    .invalid = -1,
    .n_categories = self->sizes[self->rank - 1],
    .n_samples = num_samples,
    .replacement = replacement,
  };
  gint64 n_rows = self->numel / sampling.n_categories;
  int n_threads = gt_threads_for (self->numel + result->numel, GT_GRAIN / 8);
  gt_autofree double *trees = sampling.trees =
      gt_alloc (n_rows > 0 ? 2 * sizeof *trees * sampling.n_categories * n_threads : 0, error);
  if (trees == NULL)
    return NULL;

  gt_parallel_for (n_rows, n_threads, check_rows, &sampling);
  if (sampling.invalid >= 0)
    return gt_fail_null (error, GT_ERROR_ARGUMENT,
                         /* Translators: the last number counts positive weights. */
                         _ ("row %" PRId64
                            " needs a finite sum, no negative weight and at least %" PRId64
                            " positive"),
                         (gint64) sampling.invalid, count_needed (&sampling));

  if (!take_stream (call, generator, result, GT_FLOAT64, &sampling.state, error))
    return NULL;
  gt_parallel_for (result->numel / count_needed (&sampling), n_threads, draw_samples, &sampling);
  return g_steal_pointer (&result);
}
