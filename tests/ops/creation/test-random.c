#include "gtensor/cpu/random/random.h"

#include "gtensor/base/threads.h"
#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

#include <math.h>

#define STRIDED GT_LAYOUT_STRIDED

static const GtRandomKernel *const kernels[GT_N_BASE_ISAS] = GT_ISA_BUILDS (gt_kernel_random);

static void
assert_same_bits (const GtTensor *a, const GtTensor *b)
{
  g_assert_cmpmem (gt_tensor_data (a), gt_tensor_n_bytes (a), gt_tensor_data (b),
                   gt_tensor_n_bytes (b));
}

/* The known answers that Random123 publishes. */
static void
test_known_answers (void)
{
  static const struct
  {
    GtRandomState state;
    guint64 attempt;
    guint32 words[4];
  } answers[] = {
    { { 0, 0 }, 0, { 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8 } },
    { { G_MAXUINT64, G_MAXUINT64 },
      G_MAXUINT64,
      { 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd } },
    { { 0x299f31d0a4093822, 0x85a308d3243f6a88 },
      0x0370734413198a2e,
      { 0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1 } },
  };
  guint32 words[4 * GT_RANDOM_BATCH_BLOCKS];

  for (GtIsa isa = 0; isa < GT_N_BASE_ISAS && isa <= gt_isa_base (); isa++)
    for (gsize i = 0; i < G_N_ELEMENTS (answers); i++)
      for (int block = 0; block < GT_RANDOM_BATCH_BLOCKS; block++)
        {
          GtRandomState earlier = { answers[i].state.seed, answers[i].state.position - block };

          kernels[isa]->generate (words, earlier, answers[i].attempt, block + 1);
          g_assert_cmpmem (words + 4 * block, 16, answers[i].words, 16);
        }
}

static void
test_instruction_sets_agree (void)
{
  enum
  {
    N_PAIRS = 4095
  };
  static guint32 words[4 * (N_PAIRS + 1)];
  static double values[GT_N_BASE_ISAS][2 * N_PAIRS];

  kernels[0]->generate (words, (GtRandomState){ 1, 2 }, 0, N_PAIRS);
  /* The ends of the range too. */
  memset (words, 0, 16);
  memset (words + 4, 0xff, 16);
  for (GtDType dtype = GT_FLOAT32; dtype <= GT_FLOAT64; dtype++)
    for (GtIsa isa = 0; isa < GT_N_BASE_ISAS && isa <= gt_isa_base (); isa++)
      {
        kernels[isa]->normal[dtype](values[isa], words, N_PAIRS, 1);
        g_assert_cmpmem (values[isa], sizeof values[isa], values[0], sizeof values[0]);
      }
  for (int i = 0; i < 2 * N_PAIRS; i++)
    g_assert_cmpfloat (fabs (values[0][i]), <, 8.6);
}

static GPtrArray *
draw_everything (gint64 n, int n_threads)
{
  g_autoptr (GtGenerator) generator = gt_generator_new (5);
  GPtrArray *drawn = g_ptr_array_new_with_free_func (gt_unref);

  gt_set_num_threads (n_threads);
  for (GtDType dtype = GT_FLOAT16; dtype < GT_N_DTYPES; dtype++)
    {
      g_ptr_array_add (drawn, ok (gt_rand (GT_INTS (n, 3), dtype, STRIDED, generator, MUST)));
      g_ptr_array_add (drawn, ok (gt_randn (GT_INTS (n), dtype, STRIDED, generator, MUST)));
    }
  g_autoptr (GtTensor) weights =
      ok (gt_rand (GT_INTS (n, 5), GT_FLOAT32, STRIDED, generator, MUST));
  g_ptr_array_add (drawn, ok (gt_bernoulli (drawn->pdata[0], generator, MUST)));
  g_ptr_array_add (drawn, ok (gt_multinomial (weights, 7, TRUE, generator, MUST)));
  g_ptr_array_add (drawn, ok (gt_multinomial (weights, 3, FALSE, generator, MUST)));
  g_ptr_array_add (drawn, ok (gt_randint (-5, 9, GT_INTS (n), GT_INT8, generator, MUST)));
  g_ptr_array_add (drawn, ok (gt_randint (-9, G_MAXINT64, GT_INTS (n), GT_INT64, generator, MUST)));
  g_ptr_array_add (drawn, ok (gt_randperm (n, GT_INT32, generator, MUST)));
  gt_set_num_threads (0);
  return drawn;
}

static void
test_thread_counts_agree (void)
{
  static const gint64 counts[] = { 0, 1, 513, 30001 };

  for (gsize c = 0; c < G_N_ELEMENTS (counts); c++)
    {
      g_autoptr (GPtrArray) alone = draw_everything (counts[c], 1);
      g_autoptr (GPtrArray) shared = draw_everything (counts[c], 3);

      for (guint i = 0; i < alone->len; i++)
        assert_same_bits (alone->pdata[i], shared->pdata[i]);
    }
}

static void
test_state (void)
{
  GTensorGenerator *shared = g_tensor_generator_get_default ();
  g_autoptr (GtGenerator) own = gt_generator_new (42);
  g_autoptr (GtTensor) expected = ok (gt_rand (GT_INTS (9), GT_FLOAT32, STRIDED, own, MUST));
  guint64 seed;
  guint64 position;

  g_tensor_generator_reseed (shared, 42);
  g_autoptr (GtTensor) first = ok (gt_rand (GT_INTS (9), GT_FLOAT32, STRIDED, NULL, MUST));
  assert_same_bits (first, expected);

  g_tensor_generator_get_state (shared, &seed, &position);
  g_assert_cmpuint (seed, ==, 42);
  g_assert_cmpuint (position, ==, 3);
  g_autoptr (GtTensor) second = ok (gt_randn (GT_NO_INTS, GT_FLOAT64, STRIDED, NULL, MUST));
  g_tensor_generator_set_state (shared, seed, position);
  g_autoptr (GtTensor) again = ok (gt_randn (GT_NO_INTS, GT_FLOAT64, STRIDED, NULL, MUST));
  assert_same_bits (second, again);
}

#define N_CALLS 500

static gpointer
draw_one_by_one (gpointer generator)
{
  gint64 *values = g_new (gint64, N_CALLS);

  for (int i = 0; i < N_CALLS; i++)
    {
      g_autoptr (GtTensor) value =
          gt_randint (0, G_MAXINT64, GT_NO_INTS, GT_INT64, generator, NULL);

      values[i] = *(gint64 *) gt_tensor_data (value);
    }
  return values;
}

static void
test_concurrent_callers (void)
{
  g_autoptr (GtGenerator) generator = gt_generator_new (3);
  g_autoptr (GHashTable) seen = g_hash_table_new (g_int64_hash, g_int64_equal);
  GThread *thread = g_thread_new (NULL, draw_one_by_one, generator);
  g_autofree gint64 *ours = draw_one_by_one (generator);
  g_autofree gint64 *theirs = g_thread_join (thread);

  for (int i = 0; i < N_CALLS; i++)
    g_assert_true (g_hash_table_add (seen, &ours[i]) && g_hash_table_add (seen, &theirs[i]));
  g_assert_cmpuint (generator->position, ==, 2 * N_CALLS);
}

static void
test_extreme_weights (void)
{
  g_autoptr (GtGenerator) generator = gt_generator_new (1);
  g_autoptr (GtTensor) weights =
      tensor_of (GT_FLOAT64, GT_INTS (5), DOUBLES (0, 5e-324, 1e300, 0, 1));
  g_autoptr (GtTensor) order = ok (gt_multinomial (weights, 3, FALSE, generator, MUST));
  g_autoptr (GtTensor) single = tensor_of (GT_FLOAT16, GT_INTS (1), DOUBLES (2));
  g_autoptr (GtTensor) zeros = ok (gt_multinomial (single, 2, TRUE, generator, MUST));
  g_autoptr (GtTensor) none = ok (gt_multinomial (single, 0, FALSE, generator, MUST));

  assert_values (order, DOUBLES (2, 4, 1));
  assert_values (zeros, DOUBLES (0, 0));
  assert_sizes (none, GT_INTS (0));
}

static void
test_failures_take_nothing (void)
{
  static const double bad_weights[] = { -1, NAN, INFINITY };
  g_autoptr (GtGenerator) generator = gt_generator_new (1);
  g_autoptr (GtTensor) sparse = tensor_of (GT_FLOAT32, GT_INTS (2, 2), DOUBLES (1, 1, 0, 1));
  g_autoptr (GtTensor) scalar = tensor_of (GT_FLOAT32, GT_NO_INTS, DOUBLES (1));

  assert_fails (gt_rand (GT_INTS (2), GT_FLOAT32, GT_LAYOUT_DNNL, generator, &error), LAYOUT,
                "to_dnnl");
  assert_fails (gt_randn (GT_INTS (2), GT_FLOAT32, GT_LAYOUT_DNNL, generator, &error), LAYOUT,
                "to_dnnl");
  assert_fails (gt_rand (GT_INTS (2), GT_INT32, STRIDED, generator, &error), DTYPE, "int32");
  assert_fails (gt_rand (GT_INTS (1 << 30, 1 << 26), GT_FLOAT32, STRIDED, generator, &error),
                NO_MEMORY, "rand");
  assert_fails (gt_randint (3, 3, GT_INTS (2), GT_INT64, generator, &error), ARGUMENT, "from 3");
  assert_fails (gt_randint (0, 257, GT_INTS (2), GT_UINT8, generator, &error), DTYPE, "256");
  assert_fails (gt_randint (0, 3, GT_INTS (2), GT_BOOL, generator, &error), DTYPE, "bool");
  assert_fails (gt_randperm (129, GT_INT8, generator, &error), DTYPE, "128");
  assert_fails (gt_randperm (-1, GT_INT64, generator, &error), SHAPE, "-1");
  assert_fails (gt_multinomial (sparse, 2, FALSE, generator, &error), ARGUMENT, "row 1");
  assert_fails (gt_multinomial (sparse, -2, TRUE, generator, &error), SHAPE, "-2");
  assert_fails (gt_multinomial (scalar, 1, TRUE, generator, &error), SHAPE, "no categories");
  for (gsize i = 0; i < G_N_ELEMENTS (bad_weights); i++)
    {
      g_autoptr (GtTensor) bad =
          tensor_of (GT_FLOAT32, GT_INTS (3), DOUBLES (1, bad_weights[i], 1));

      assert_fails (gt_multinomial (bad, 1, TRUE, generator, &error), ARGUMENT, "row 0");
      assert_fails (gt_bernoulli (bad, generator, &error), ARGUMENT, "from 0 to 1");
    }

  /* The samples would have to resize the weights. */
  GtArg args[] = {
    { .tensor = sparse }, { .integer = 3 }, { .boolean = TRUE }, { .generator = generator }
  };
  GtArg result;
  assert_fails (gt_op_invoke (&gt_op_multinomial, args, sparse, &result, &error), SHAPE,
                "3 samples");
  g_assert_cmpuint (generator->position, ==, 0);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/random/known-answers", test_known_answers);
  g_test_add_func ("/random/instruction-sets-agree", test_instruction_sets_agree);
  g_test_add_func ("/random/thread-counts-agree", test_thread_counts_agree);
  g_test_add_func ("/random/state", test_state);
  g_test_add_func ("/random/concurrent-callers", test_concurrent_callers);
  g_test_add_func ("/random/extreme-weights", test_extreme_weights);
  g_test_add_func ("/random/failures-take-nothing", test_failures_take_nothing);
  return g_test_run ();
}
