#include "gtensor/base/allocator.h"
#include "gtensor/core/value/alias.h"
#include "gtensor/core/value/container.h"
#include "gtensor/model/plans.h"
#include "gtensor/ops/operators.h"
#include "tests/model/builder.h"

/* Adds to each element its place. The nodes after Size follow from it. */
#define ADD_PLACES                                                                                 \
  "in x int64 [n]; const zero int64 [] 0; const one int64 [] 1; n = Size x; minus = Neg n; plus = Abs minus; places = Range zero plus one; y = Add x places; out y;"

static void
test_input_checks (void)
{
  g_autoptr (GtModel) model =
      ok (load_model ("in x float32 [n,2]; in s optional sequence int8; out x,s;", MUST));
  GtValue good = tensor_value (tensor_range (GT_FLOAT32, GT_INTS (3, 2)));
  g_auto (GtValue) tuple = GT_NONE;

#define assert_rejects(x, s, code, message)                                                        \
  assert_fails (run_model (model, VALUES (x, s), &error), code, message)
  ok (gt_value_new_tuple (&good, 1, &tuple, MUST));
  assert_rejects (tensor_value (tensor_range (GT_FLOAT64, GT_INTS (3, 2))), GT_NONE, DTYPE,
                  "“x” must be float32 [n, 2], not float64 [3, 2]");
  assert_rejects (tensor_value (tensor_range (GT_FLOAT32, GT_INTS (2, 3))), GT_NONE, SHAPE,
                  "[n, 2], not float32 [2, 3]");
  assert_rejects (VECTOR (GT_FLOAT32, 1, 2), GT_NONE, SHAPE, "not float32 [2]");
  assert_rejects (GT_NONE, GT_NONE, ARGUMENT, "“x” is missing; it must be float32 [n, 2]");
  assert_rejects (gt_value_take (GT_TAG_TENSOR, NULL), GT_NONE, UNDEFINED, "undefined");
  assert_rejects (tuple, GT_NONE, TYPE, "“x” must be");
  assert_rejects (good, good, TYPE, "“s” must be optional sequence of int8");
  assert_rejects (good, tuple, DTYPE, "of int8, not float32");
  g_assert_cmpint (ok (run_model (model, VALUES (good, GT_NONE), MUST))[1].tag, ==, GT_TAG_NONE);
}

static void
test_other_layouts (void)
{
  GtValue dense = VECTOR (GT_FLOAT32, 0, 2);
  const char *text = "in x float32; y = Neg x; out y;";

  assert_values (
      ok (run_text (text, VALUES (tensor_value (ok (gt_to_sparse_coo (dense.tensor, MUST)))),
                    MUST))[0]
          .tensor,
      DOUBLES (0, -2));
  skip_without_dnnl ();
  assert_values (
      ok (run_text (text, VALUES (tensor_value (ok (gt_to_dnnl (dense.tensor, MUST)))), MUST))[0]
          .tensor,
      DOUBLES (0, -2));
}

static void
test_outputs_are_the_callers (void)
{
  g_autoptr (GtModel) model = ok (load_model (
      "in x; const w float32 [2] 1 2; t = Transpose x; n = Neg x; s = Shape x; m = Neg s; all = SequenceConstruct n n w; out x,w,t,n,n,m,all,all;",
      MUST));
  GtValue input = tensor_value (tensor_range (GT_FLOAT32, GT_INTS (2, 3)));

  for (int round = 0; round < 2; round++)
    {
      GtValue *outputs = ok (run_model (model, &input, MUST));

      for (guint i = 0; i < model->outputs->len; i++)
        {
          g_assert_true (
              outputs[i].tag == GT_TAG_LIST
              || (gt_tensor_is_private (outputs[i].tensor) && outputs[i].tensor->is_contiguous));
          for (guint j = 0; j < i; j++)
            g_assert_false (gt_value_overlaps (&outputs[i], &outputs[j]));
        }
      g_assert_true (gt_tensor_is_private (outputs[6].container->items[2].tensor));
      assert_values (outputs[2].tensor, DOUBLES (0, 3, 1, 4, 2, 5));
      assert_values (outputs[5].tensor, DOUBLES (-2, -3));
    }
  assert_values (input.tensor, DOUBLES (0, 1, 2, 3, 4, 5));
}

static void
note_memory (double fraction, gpointer most)
{
  *(gsize *) most = MAX (*(gsize *) most, gt_allocator_get_used_bytes ());
}

static void
test_values_die_at_last_use (void)
{
  g_autoptr (GtModel) model = ok (load_model (
      "in x; a = Sin x; b = CumSum a axis; c = Cos b; d = CumSum c axis; e,unused = Dropout d; f = Sin e; const axis int64 [] 0; out f;",
      MUST));
  GtValue input = tensor_value (tensor_range (GT_FLOAT32, GT_INTS (1 << 16)));
  g_auto (GtValue) output = GT_NONE;
  gsize before = gt_allocator_get_used_bytes (), most = 0;

  ok (gt_model_run (model, &input, &output, &(GtProgress){ NULL, note_memory, &most }, NULL, MUST));
  g_assert_cmpuint (most - before, <, gt_tensor_n_bytes (input.tensor) * 9 / 8);
}

/* Gives how many nodes a plan spared. */
static guint64
add_places (GtModel *model, gint64 length)
{
  guint64 before = gt_model_get_counters (model).n_nodes_skipped;
  g_auto (GtValue) input = gt_value_take (GT_TAG_TENSOR, tensor_range (GT_INT64, GT_INTS (length)));
  g_auto (GtValue) output = GT_NONE;

  g_assert_true (gt_model_run (model, &input, &output, NULL, NULL, NULL));
  assert_sizes (output.tensor, GT_INTS (length));
  g_assert_cmpint (((gint64 *) gt_tensor_data (output.tensor))[length - 1], ==, 2 * (length - 1));
  return gt_model_get_counters (model).n_nodes_skipped - before;
}

static void
test_plans (void)
{
  g_autoptr (GtModel) model = ok (load_model (ADD_PLACES, MUST));

  /* Neg and Abs are one node, and Range is the other that a plan spares. */
  g_assert_cmpuint (add_places (model, 3), ==, 0);
  g_assert_cmpuint (add_places (model, 4), ==, 0);
  g_assert_cmpuint (add_places (model, 3), ==, 2);
  g_assert_cmpuint (add_places (model, 4), ==, 2);
  g_assert_cmpuint (gt_model_get_counters (model).n_plans, ==, 2);
  g_assert_cmpuint (gt_model_get_counters (model).n_nodes_run, ==, 4 + 4 + 2 + 2);
}

static void
test_plans_are_bounded (void)
{
  g_autoptr (GtModel) model = ok (load_model (ADD_PLACES, MUST));
  gint64 a_third = GT_MAX_PLAN_BYTES / sizeof (gint64) / 3;

  for (int length = 1; length < 3 * GT_MAX_PLANS; length++)
    {
      add_places (model, length);
      g_assert_cmpuint (add_places (model, 1), ==, 2);
    }
  g_assert_cmpuint (gt_model_get_counters (model).n_plans, ==, GT_MAX_PLANS);
  g_assert_cmpuint (add_places (model, 2), ==, 0);

  for (int i = 1; i <= 3; i++)
    add_places (model, a_third + i);
  g_assert_cmpuint (gt_model_get_counters (model).n_plans, ==, 2);
  g_assert_cmpuint (gt_model_get_counters (model).plan_bytes, <=, GT_MAX_PLAN_BYTES);
}

static void
test_ever_new_shapes (void)
{
  g_autoptr (GtModel) model = ok (load_model ("in x; s = Shape x; y = Neg s; out y;", MUST));
  gsize settled = 0;

  for (gint64 i = 1; i <= 100000; i++)
    {
      g_auto (GtValue) input =
          gt_value_take (GT_TAG_TENSOR, ok (gt_tensor_new (GT_FLOAT32, GT_INTS (0, i), MUST)));
      g_auto (GtValue) output = GT_NONE;

      ok (gt_model_run (model, &input, &output, NULL, NULL, MUST));
      g_assert_cmpint (((gint64 *) gt_tensor_data (output.tensor))[1], ==, -i);
      if (i == 100)
        settled = gt_allocator_get_used_bytes ();
      g_assert_true (i < 100 || gt_allocator_get_used_bytes () == settled);
    }
  g_assert_cmpuint (gt_model_get_counters (model).n_plans, ==, GT_MAX_PLAN_MISSES);

  /* A shape that comes back still gets its plan. */
  for (int round = 0; round < 3; round++)
    ok (run_model (model, VALUES (VECTOR (GT_FLOAT32, 1)), MUST));
  g_assert_cmpuint (gt_model_get_counters (model).n_nodes_skipped, ==, 1);
}

static void
test_sizes_that_depend_on_data (void)
{
  /* Reducing a number leaves it as it is, and is never fused. */
  g_autoptr (GtModel) model = ok (load_model (
      "in x; all = Size x; a = ReduceSum all; b = ReduceMax a; found = NonZero x; some = Size found; c = ReduceSum some; zeros = Sub b c; out zeros;",
      MUST));
  const struct
  {
    GtValue input;
    double n_zeros;
    guint64 n_skipped_so_far;
  } runs[] = {
    { VECTOR (GT_FLOAT32, 1, 0, 0), 2, 0 },
    { VECTOR (GT_FLOAT32, 0, 0, 5), 2, 4 },
    { VECTOR (GT_FLOAT32, 1, 1, 1), 0, 6 },
    { VECTOR (GT_FLOAT32, 0, 1, 0), 2, 10 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (runs); i++)
    {
      assert_values (ok (run_model (model, &runs[i].input, MUST))[0].tensor, &runs[i].n_zeros, 1);
      g_assert_cmpuint (gt_model_get_counters (model).n_nodes_skipped, ==,
                        runs[i].n_skipped_so_far);
    }
}

static void
test_random_nodes_always_run (void)
{
  g_autoptr (GtModel) model = ok (load_model (
      "in x; s = Shape x; zeros = ConstantOfShape s; y = RandomUniformLike zeros; out y;", MUST));
  GtValue input = tensor_value (tensor_range (GT_FLOAT32, GT_INTS (16)));
  GtTensor *first = ok (run_model (model, &input, MUST))[0].tensor;
  GtTensor *second = ok (run_model (model, &input, MUST))[0].tensor;

  g_assert_cmpuint (gt_model_get_counters (model).n_nodes_skipped, ==, 1);
  g_assert_cmpint (
      memcmp (gt_tensor_data (first), gt_tensor_data (second), gt_tensor_n_bytes (first)), !=, 0);
}

static void
test_plans_in_subgraphs (void)
{
  g_autoptr (GString) text =
      g_string_new ("in p,x; y = If p else_branch={ out x; } then_branch={ n0 = Size x;");

  for (int i = 0; i < 40; i++)
    g_string_append_printf (text, "n%d = Add n%d n0;", i + 1, i);
  g_autoptr (GtModel) model =
      ok (load_model (g_string_append (text, "out n40; }; out y;")->str, MUST));

  for (int round = 0; round < 2; round++)
    {
      assert_values (
          ok (run_model (model, VALUES (SCALAR (GT_BOOL, 1), VECTOR (GT_INT64, 7)), MUST))[0]
              .tensor,
          DOUBLES (41));
      assert_values (
          ok (run_model (model, VALUES (SCALAR (GT_BOOL, 1), VECTOR (GT_INT64, 7, 7)), MUST))[0]
              .tensor,
          DOUBLES (82));
    }
  g_assert_cmpuint (gt_model_get_counters (model).n_plans, ==, 2);
}

static gpointer
run_many (gpointer model)
{
  for (int i = 0; i < 500; i++)
    add_places (model, 1 + i / 2 % (2 * GT_MAX_PLANS));
  return NULL;
}

static void
test_threads (void)
{
  g_autoptr (GtModel) model = ok (load_model (ADD_PLACES, MUST));
  GThread *threads[8];

  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new (NULL, run_many, model);
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);

  GtModelCounters counters = gt_model_get_counters (model);
  g_assert_cmpuint (counters.n_nodes_run + counters.n_nodes_skipped, ==,
                    G_N_ELEMENTS (threads) * 500 * counters.n_nodes);
}

typedef struct
{
  GCancellable *cancellable;
  int reports_until_cancel;
  double latest;
} Watch;

static void
watch_progress (double fraction, gpointer data)
{
  Watch *watch = data;

  g_assert_true (fraction >= watch->latest && fraction <= 1);
  watch->latest = fraction;
  if (--watch->reports_until_cancel == 0)
    g_cancellable_cancel (watch->cancellable);
}

static void
test_progress_and_cancel (void)
{
  g_autoptr (GtModel) model = ok (load_model (
      "in n,x; a = Neg x; y = Loop n _ a body={ in i,c,v; out c,v; }; z = Abs y; out z;", MUST));
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;
  g_auto (GtValue) output = GT_NONE;
  Watch watch = { cancellable, 1000 };
  GtProgress progress = { cancellable, watch_progress, &watch };

  ok (gt_model_run (model, VALUES (SCALAR (GT_INT64, 100), SCALAR (GT_FLOAT32, 1)), &output,
                    &progress, NULL, MUST));
  g_assert_cmpfloat (watch.latest, ==, 1);
  g_assert_cmpint (watch.reports_until_cancel, <, 900);

  gt_value_clear (&output);
  watch.latest = 0;
  g_assert_false (gt_model_run (model, VALUES (SCALAR (GT_INT64, 1e18), SCALAR (GT_FLOAT32, 1)),
                                &output, &progress, NULL, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_assert_cmpint (watch.reports_until_cancel, ==, 0);
  g_assert_cmpint (output.tag, ==, GT_TAG_NONE);
}

static void
test_profile (void)
{
  g_autoptr (GtModel) model =
      ok (load_model ("in x; y = Concat x x axis=0; s = SequenceConstruct y; out s;", MUST));
  g_autoptr (GArray) profile = g_array_new (FALSE, FALSE, sizeof (GtProfileEntry));

  ok (gt_model_run (model, VALUES (VECTOR (GT_FLOAT32, 1, 2)), values_keep_memory (1), NULL,
                    profile, MUST));
  g_assert_cmpuint (profile->len, ==, 2);

  const GtProfileEntry *entries = (const GtProfileEntry *) profile->data;
  g_assert_cmpstr (entries[0].name, ==, "y");
  g_assert_cmpstr (entries[0].op, ==, "Concat");
  g_assert_true (gt_ints_equal (gt_shape_sizes (&entries[0].shape), GT_INTS (4)));
  g_assert_cmpint (entries[1].shape.rank, ==, -1);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/run/input-checks", test_input_checks);
  g_test_add_func ("/run/other-layouts", test_other_layouts);
  g_test_add_func ("/run/outputs-are-the-callers", test_outputs_are_the_callers);
  g_test_add_func ("/run/values-die-at-last-use", test_values_die_at_last_use);
  g_test_add_func ("/run/plans", test_plans);
  g_test_add_func ("/run/plans-are-bounded", test_plans_are_bounded);
  g_test_add_func ("/run/ever-new-shapes", test_ever_new_shapes);
  g_test_add_func ("/run/sizes-that-depend-on-data", test_sizes_that_depend_on_data);
  g_test_add_func ("/run/random-nodes-always-run", test_random_nodes_always_run);
  g_test_add_func ("/run/plans-in-subgraphs", test_plans_in_subgraphs);
  g_test_add_func ("/run/threads", test_threads);
  g_test_add_func ("/run/progress-and-cancel", test_progress_and_cancel);
  g_test_add_func ("/run/profile", test_profile);
  return g_test_run ();
}
