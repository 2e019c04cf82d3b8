/* Attention over a cache, against its definition in double precision. */
#include "gtensor/base/threads.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

#include <math.h>

#define between(low, high) g_test_rand_int_range (low, (high) + 1)

typedef struct
{
  gint64 batch, n_tokens, n_heads, group, n_features, n_outputs, offset, window;
  GtDType dtype;
  gboolean is_strided;
} Case;

static double
at (const GtTensor *tensor, gint64 a, gint64 b, gint64 c, gint64 d)
{
  const gint64 *sizes = tensor->sizes;

  return tensor_at (tensor, gt_tensor_sizes (tensor),
                    ((a * sizes[1] + b) * sizes[2] + c) * sizes[3] + d);
}

/* Contiguous float64, of what the cache should hold after @tokens are written. */
static GtTensor *
expect_cache (const Case *c, GtTensor *cache, GtTensor *tokens)
{
  GtTensor *expected = ok (gt_cpu_clone (cache, GT_FLOAT64, MUST));
  g_autoptr (GtTensor) place = ok (gt_narrow (expected, 2, c->offset, c->n_tokens, MUST));
  g_autoptr (GtTensor) by_head = ok (gt_transpose (tokens, 1, 2, MUST));

  gt_cpu_copy (place, by_head);
  return expected;
}

static void
assert_same (GtTensor *cache, GtTensor *expected)
{
  g_autoptr (GtTensor) actual = ok (gt_cpu_clone (cache, GT_FLOAT64, MUST));

  g_assert_cmpmem (gt_tensor_data (actual), gt_tensor_n_bytes (actual), gt_tensor_data (expected),
                   gt_tensor_n_bytes (expected));
}

static void
assert_query (const Case *c, GtTensor *const *tensors, double scale, gint64 sample, gint64 token,
              gint64 head)
{
  const GtTensor *result = tensors[0], *queries = tensors[1], *keys = tensors[2],
                 *values = tensors[3];
  gint64 last = c->offset + token, first = c->window > 0 ? MAX (last - c->window + 1, 0) : 0;
  gint64 row = (sample * c->n_heads + head / c->group) * keys->sizes[2];
  g_autofree double *sums = g_new0 (double, c->n_outputs), *query = g_new (double, c->n_features);
  double total = 0;

  for (gint64 i = 0; i < c->n_features; i++)
    query[i] = at (queries, sample, token, head, i);
  for (gint64 key = row + first; key <= row + last; key++)
    {
      double score = 0;

      for (gint64 i = 0; i < c->n_features; i++)
        score += query[i] * ((double *) gt_tensor_data (keys))[key * c->n_features + i];
      total += score = exp (score * scale);
      for (gint64 i = 0; i < c->n_outputs; i++)
        sums[i] += score * ((double *) gt_tensor_data (values))[key * c->n_outputs + i];
    }
  for (gint64 i = 0; i < c->n_outputs; i++)
    g_assert_cmpfloat_with_epsilon (at (result, sample, token, head, i), sums[i] / total, 1e-4);
}

static void
check (const Case *c)
{
  GtTensor *(*make) (GtDType, GtInts) = c->is_strided ? tensor_random_strided : tensor_random;
  gint64 capacity = c->offset + c->n_tokens + between (0, 3), n_heads = c->n_heads * c->group;
  double scale = 0.1 / sqrt ((double) c->n_features);
  g_autoptr (GtTensor) queries =
      make (GT_FLOAT32, GT_INTS (c->batch, c->n_tokens, n_heads, c->n_features));
  g_autoptr (GtTensor) keys =
      make (GT_FLOAT32, GT_INTS (c->batch, c->n_tokens, c->n_heads, c->n_features));
  g_autoptr (GtTensor) values =
      make (GT_FLOAT32, GT_INTS (c->batch, c->n_tokens, c->n_heads, c->n_outputs));
  g_autoptr (GtTensor) key_cache =
      make (c->dtype, GT_INTS (c->batch, c->n_heads, capacity, c->n_features));
  g_autoptr (GtTensor) value_cache =
      make (c->dtype, GT_INTS (c->batch, c->n_heads, capacity, c->n_outputs));
  g_autoptr (GtTensor) all_keys = expect_cache (c, key_cache, keys);
  g_autoptr (GtTensor) all_values = expect_cache (c, value_cache, values);
  g_autoptr (GtTensor) result = ok (gt_cached_attention (
      queries, keys, values, key_cache, value_cache, c->offset, c->window, scale, MUST));

  assert_sizes (result, GT_INTS (c->batch, c->n_tokens, n_heads, c->n_outputs));
  assert_same (key_cache, all_keys);
  assert_same (value_cache, all_values);
  for (gint64 i = 0; i < c->batch * c->n_tokens * n_heads; i++)
    assert_query (c, (GtTensor *[]){ result, queries, all_keys, all_values }, scale,
                  i / n_heads / c->n_tokens, i / n_heads % c->n_tokens, i % n_heads);
}

static Case
random_case (void)
{
  return (Case){ .batch = between (1, 2),
                 .n_heads = between (1, 2),
                 .group = between (1, 7),
                 .n_features = (gint64) 16 * between (1, 2),
                 .n_outputs = (gint64) 16 * between (1, 5),
                 .dtype = between (0, 1) ? GT_FLOAT16 : GT_FLOAT32 };
}

static void
test_few_tokens (void)
{
  for (int round = 0; round < 40; round++)
    {
      Case c = random_case ();

      c.n_tokens = round % 4 == 0 ? between (2, 3) : 1;
      c.offset = round % 2 == 0 ? between (252, 258) : round < 10 ? round / 2 : between (0, 600);
      c.window = round % 3 == 0 ? between (1, 300) : 0;
      gt_set_num_threads (between (1, 3));
      check (&c);
    }
}

static void
test_many_tokens (void)
{
  for (int round = 0; round < 24; round++)
    {
      Case c = random_case ();

      c.batch = c.n_heads = 1 + round % 2 * (round < 8);
      c.n_tokens = between (4, 220 / c.group);
      c.offset = round % 4 == 0 ? 0 : between (1, 100);
      c.window = round % 3 == 0 ? between (1, 70) : 0;
      gt_set_num_threads (between (1, 3));
      check (&c);
    }
}

static void
test_any_layout (void)
{
  for (int round = 0; round < 24; round++)
    {
      Case c = random_case ();

      c.n_features = between (1, 19);
      c.n_outputs = between (1, 19);
      c.n_tokens = between (1, 9);
      c.offset = between (0, 60);
      c.dtype = round % 3 == 0 ? GT_BFLOAT16 : c.dtype;
      c.is_strided = TRUE;
      check (&c);
    }
}

static void
test_refusals (void)
{
  g_autoptr (GtTensor) x = tensor_random (GT_FLOAT32, GT_INTS (3, 2, 4));
  g_autoptr (GtTensor) odd = tensor_random (GT_FLOAT32, GT_INTS (3, 3, 4));
  g_autoptr (GtTensor) keys =
      ok (gt_zeros (GT_INTS (2, 5, 4), GT_FLOAT16, GT_LAYOUT_STRIDED, MUST));
  g_autoptr (GtTensor) values = tensor_random (GT_FLOAT16, GT_INTS (2, 5, 4));
  g_autoptr (GtTensor) wide = tensor_random (GT_FLOAT64, GT_INTS (2, 5, 4));

  assert_fails (gt_cached_attention (odd, x, x, keys, values, 0, 0, 0, &error), SHAPE,
                "do not match");
  assert_fails (gt_cached_attention (x, x, x, keys, values, 3, 0, 0, &error), SHAPE, "at offset 3");
  assert_fails (gt_cached_attention (x, x, x, keys, values, -1, 0, 0, &error), SHAPE,
                "at offset -1");
  assert_fails (gt_cached_attention (x, x, x, keys, values, 0, -1, 0, &error), ARGUMENT, "window");
  assert_fails (gt_cached_attention (x, x, x, keys, keys, 0, 0, 0, &error), ARGUMENT,
                "a cache each");
  assert_fails (gt_cached_attention (x, x, x, keys, wide, 0, 0, 0, &error), DTYPE, "value_cache");
  for (gint64 i = 0; i < keys->numel; i++)
    g_assert_cmpfloat (tensor_at (keys, gt_tensor_sizes (keys), i), ==, 0);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/cached-attention/few-tokens", test_few_tokens);
  g_test_add_func ("/cached-attention/many-tokens", test_many_tokens);
  g_test_add_func ("/cached-attention/any-layout", test_any_layout);
  g_test_add_func ("/cached-attention/refusals", test_refusals);
  return g_test_run ();
}
