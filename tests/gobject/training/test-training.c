/* Modules, layers and optimisers. The expected values are worked out by hand. */
#include "tests/support/support.h"

#include <math.h>

static GTensor *
matrix (gint64 rows, const double *values, gsize n_values)
{
  return ok (g_tensor_new_from_doubles (values, n_values, LIST (rows, n_values / rows),
                                        G_TENSOR_DTYPE_FLOAT32, MUST));
}

static void
assert_close (GTensor *tensor, const double *values, gsize n_values)
{
  gsize length;
  g_autofree double *actual = ok (g_tensor_to_doubles (tensor, &length, MUST));

  g_assert_cmpuint (length, ==, n_values);
  for (gsize i = 0; i < length; i++)
    g_assert_cmpfloat_with_epsilon (actual[i], values[i], 1e-5);
}

static void
assert_names (char **taken, const char *expected)
{
  g_auto (GStrv) names = taken;
  g_autofree char *joined = g_strjoinv (" ", names);

  g_assert_cmpstr (joined, ==, expected);
}

/* It takes sizes (batch, 2, 4, 4), and has every layer but the embedding. */
static GTensorModule *
make_network (void)
{
  g_autoptr (GIValue) one = g_ivalue_new_int (1);
  gpointer layers[] = {
    ok (g_tensor_conv_new (2, 4, LIST (3, 3), NULL, 0, LIST (1), NULL, 0, 2, FALSE, MUST)),
    ok (g_tensor_batch_norm_new (4, 1e-5, 0.1, MUST)),
    ok (g_tensor_group_norm_new (2, 4, 1e-5, MUST)),
    ok (g_tensor_apply_new ("flatten", &one, 1, MUST)),
    ok (g_tensor_layer_norm_new (LIST (64), 1e-5, MUST)),
    ok (g_tensor_dropout_new (0.25, MUST)),
    ok (g_tensor_linear_new (64, 3, TRUE, MUST)),
  };
  gpointer network =
      ok (g_tensor_sequential_new ((GTensorModule **) layers, G_N_ELEMENTS (layers), MUST));

  for (gsize i = 0; i < G_N_ELEMENTS (layers); i++)
    g_object_unref (layers[i]);
  return network;
}

static void
test_names (void)
{
  g_autoptr (GTensorModule) network = make_network ();
  g_autoptr (GTensorModule) head = g_tensor_module_get_child (network, "6");
  g_autoptr (GTensor) weight = g_tensor_module_get_parameter (network, "6.weight");

  ok (g_tensor_module_set_parameter (network, "tied", weight, MUST));
  ok (g_tensor_module_set_child (network, "2", NULL, MUST));
  assert_names (ok (g_tensor_module_get_parameter_names (network, MUST)),
                "tied 0.weight 1.weight 1.bias 4.weight 4.bias 6.bias");
  assert_names (ok (g_tensor_module_get_buffer_names (network, MUST)),
                "1.running_mean 1.running_var 1.num_batches_tracked");
  ok (g_tensor_sequential_append (G_TENSOR_SEQUENTIAL (network), head, MUST));
  assert_names (g_tensor_module_get_child_names (network), "0 1 3 4 5 6 7");
  g_assert_null (g_tensor_module_get_buffer (network, "6.weight"));
  g_tensor_module_set_training (network, FALSE);
  g_assert_false (g_tensor_module_get_training (head));

  assert_fails (g_tensor_module_set_child (head, "loop", network, &error), ARGUMENT,
                "cannot contain itself");
  assert_fails (g_tensor_module_set_buffer (head, "a.b", weight, &error), ARGUMENT, "has a dot");
  assert_fails (g_tensor_module_set_buffer (head, NULL, weight, &error), ARGUMENT, "needs a name");
}

static void
test_bad_layers (void)
{
  g_autoptr (GTensor) x = matrix (1, DOUBLES (1, 2));
  GType types[] = { G_TYPE_TENSOR_LINEAR,     G_TYPE_TENSOR_CONV,       G_TYPE_TENSOR_BATCH_NORM,
                    G_TYPE_TENSOR_LAYER_NORM, G_TYPE_TENSOR_GROUP_NORM, G_TYPE_TENSOR_EMBEDDING,
                    G_TYPE_TENSOR_APPLY };

  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    {
      g_autoptr (GTensorModule) bare = g_object_new (types[i], NULL);

      assert_fails (g_tensor_module_forward (bare, x, &error), STATE, "not set up");
    }
  assert_fails (g_tensor_linear_new (0, 2, TRUE, &error), ARGUMENT, "in_features");
  assert_fails (g_tensor_linear_new (G_MAXINT64, G_MAXINT64, TRUE, &error), SHAPE, "");
  assert_fails (g_tensor_conv_new (3, 4, LIST (3), NULL, 0, NULL, 0, NULL, 0, 2, TRUE, &error),
                ARGUMENT, "3 channels into 2 groups");
  assert_fails (g_tensor_conv_new (1, 1, LIST (3), LIST (0), NULL, 0, NULL, 0, 1, TRUE, &error),
                ARGUMENT, "stride");
  assert_fails (g_tensor_dropout_new (NAN, &error), ARGUMENT, "from 0 to 1");
  assert_fails (g_tensor_apply_new ("zeros", NULL, 0, &error), ARGUMENT, "one tensor");
  assert_fails (g_tensor_sequential_new ((GTensorModule *[]){ NULL }, 1, &error), ARGUMENT,
                "missing");
}

/* Chains that are built from the top pass every check on the way. */
static void
test_limits (void)
{
  g_autoptr (GTensor) x = matrix (1, DOUBLES (1));
  g_autoptr (GTensorModule) deep = g_object_new (G_TYPE_TENSOR_SEQUENTIAL, NULL);
  g_autoptr (GTensorModule) wide = g_tensor_module_new ();
  GTensorModule *last = deep;

  for (int i = 0; i < 50000; i++)
    {
      g_autoptr (GTensorModule) next = g_object_new (G_TYPE_TENSOR_SEQUENTIAL, NULL);

      ok (g_tensor_module_set_child (last, "a", next, MUST));
      last = next;
    }
  assert_fails (g_tensor_module_forward (deep, x, &error), NOT_SUPPORTED, "256 deep");
  assert_fails (g_tensor_module_get_parameter_names (deep, &error), NOT_SUPPORTED, "256 deep");

  last = wide;
  for (int i = 0; i < 60; i++)
    {
      g_autoptr (GTensorModule) next = g_tensor_module_new ();

      ok (g_tensor_module_set_child (last, "a", next, MUST)
          && g_tensor_module_set_child (last, "b", next, MUST));
      last = next;
    }
  assert_fails (g_tensor_module_get_parameter_names (wide, &error), NOT_SUPPORTED, "names at most");
}

static void
test_batch_norm (void)
{
  g_autoptr (GTensorModule) norm = G_TENSOR_MODULE (ok (g_tensor_batch_norm_new (2, 0, 0.5, MUST)));
  g_autoptr (GTensor) x = matrix (2, DOUBLES (1, 10, 3, 30));
  g_autoptr (GTensor) row = matrix (1, DOUBLES (1, 10));
  g_autoptr (GTensor) y = ok (g_tensor_module_forward (norm, x, MUST));
  g_autoptr (GTensor) mean = g_tensor_module_get_buffer (norm, "running_mean");
  g_autoptr (GTensor) variance = g_tensor_module_get_buffer (norm, "running_var");
  g_autoptr (GTensor) count = g_tensor_module_get_buffer (norm, "num_batches_tracked");

  assert_close (y, DOUBLES (-1, -1, 1, 1));
  assert_fails (g_tensor_module_forward (norm, row, &error), SHAPE, "more than one value");
  g_tensor_module_set_training (norm, FALSE);

  g_autoptr (GTensor) centred = ok (g_tensor_module_forward (norm, row, MUST));
  assert_close (centred, DOUBLES (0, 0));
  assert_close (mean, DOUBLES (1, 10));
  assert_close (variance, DOUBLES (1.5, 100.5));
  assert_close (count, DOUBLES (1));
}

static void
test_losses (void)
{
  g_autoptr (GTensor) logits = matrix (2, DOUBLES (0, 0, 1000, 0));
  g_autoptr (GTensor) shares = matrix (2, DOUBLES (1, 0, 0, 0));
  g_autoptr (GTensor) classes =
      ok (g_tensor_new_from_doubles (DOUBLES (0, 1), LIST (2), G_TENSOR_DTYPE_INT32, MUST));
  g_autoptr (GTensor) wrong = ok (g_tensor_neg (classes, MUST));
  g_autoptr (GTensor) each =
      ok (g_tensor_cross_entropy (logits, classes, NULL, -100, G_TENSOR_REDUCTION_NONE, MUST));
  g_autoptr (GTensor) ignoring =
      ok (g_tensor_cross_entropy (logits, classes, NULL, 1, G_TENSOR_REDUCTION_MEAN, MUST));
  g_autoptr (GTensor) binary = ok (g_tensor_binary_cross_entropy_with_logits (
      logits, shares, NULL, G_TENSOR_REDUCTION_NONE, MUST));
  g_autoptr (GTensor) squares =
      ok (g_tensor_mse_loss (logits, shares, G_TENSOR_REDUCTION_SUM, MUST));

  assert_close (each, DOUBLES (G_LN2, 1000));
  assert_close (ignoring, DOUBLES (G_LN2));
  assert_close (binary, DOUBLES (G_LN2, G_LN2, 1000, G_LN2));
  assert_close (squares, DOUBLES (1000001));
  assert_fails (g_tensor_cross_entropy (logits, wrong, NULL, -100, 0, &error), INDEX,
                "class -1 is not among the 2");
  assert_fails (g_tensor_mse_loss (logits, classes, 0, &error), SHAPE, "[2, 2], not [2]");
}

static void
test_updates (void)
{
  g_autoptr (GTensorModule) holder = g_tensor_module_new ();
  g_autoptr (GTensor) p = matrix (1, DOUBLES (1, 2));
  g_autoptr (GTensor) gradient = matrix (1, DOUBLES (3, -4));
  g_autoptr (GTensor) broken = matrix (1, DOUBLES (NAN, 0));

  assert_fails (g_tensor_optimizer_new_sgd (holder, 1, 0, 0, &error), ARGUMENT, "no parameters");
  ok (g_tensor_module_set_parameter (holder, "p", p, MUST));
  assert_fails (g_tensor_optimizer_new_adamw (holder, 1, 0, 1, 0, 0, &error), ARGUMENT, "beta1");

  g_autoptr (GTensorOptimizer) sgd = ok (g_tensor_optimizer_new_sgd (holder, 0.1, 0.5, 0, MUST));
  g_autoptr (GTensorOptimizer) adamw =
      ok (g_tensor_optimizer_new_adamw (holder, 0.1, 1, 0.9, 0.999, 1e-8, MUST));
  ok (g_tensor_set_grad (p, gradient, MUST));
  ok (g_tensor_optimizer_step (sgd, MUST) && g_tensor_optimizer_step (sgd, MUST));
  assert_close (p, DOUBLES (0.25, 3));
  ok (g_tensor_optimizer_step (adamw, MUST));
  assert_close (p, DOUBLES (0.125, 2.8));

  g_assert_cmpfloat (ok (g_tensor_optimizer_clip_grad_norm (sgd, 1, MUST)), ==, 5);
  g_autoptr (GTensor) clipped = g_tensor_get_grad (p);
  assert_close (clipped, DOUBLES (0.6, -0.8));
  ok (g_tensor_set_grad (p, broken, MUST));
  assert_fails (g_tensor_optimizer_clip_grad_norm (sgd, 1, &error), STATE, "“p”");
  g_tensor_optimizer_zero_grad (sgd);
  ok (g_tensor_optimizer_step (sgd, MUST));
  assert_close (p, DOUBLES (0.125, 2.8));
}

static double
train (GTensorModule *network, GTensorOptimizer *optimizer, int n_steps)
{
  g_tensor_generator_reseed (g_tensor_generator_get_default (), 1);

  g_autoptr (GTensor) x = ok (g_tensor_randn (LIST (37, 2, 4, 4), 0, 0, NULL, MUST));
  g_autoptr (GTensor) classes = ok (g_tensor_randint (0, 3, LIST (37), 0, NULL, MUST));
  double value = 0;

  for (int i = 0; i < n_steps; i++)
    {
      g_autoptr (GTensor) logits = ok (g_tensor_module_forward (network, x, MUST));
      g_autoptr (GTensor) loss = ok (g_tensor_cross_entropy (logits, classes, NULL, -100, 0, MUST));

      g_tensor_optimizer_zero_grad (optimizer);
      ok (g_tensor_backward (loss, NULL, FALSE, MUST) && g_tensor_optimizer_step (optimizer, MUST));
      value = ok (g_tensor_to_double (loss, MUST));
    }
  return value;
}

static void
test_resuming (void)
{
  g_autoptr (GTensorModule) first = make_network ();
  g_autoptr (GTensorModule) second = make_network ();
  g_autoptr (GTensorOptimizer) original =
      ok (g_tensor_optimizer_new_adamw (first, 0.02, 0.1, 0.8, 0.9, 1e-7, MUST));
  g_autoptr (GTensorOptimizer) resumed =
      ok (g_tensor_optimizer_new_adamw (second, 1, 0, 0, 0, 1, MUST));
  g_autoptr (GTensorOptimizer) other = ok (g_tensor_optimizer_new_sgd (second, 1, 0, 0, MUST));
  g_autoptr (GTensorArchive) archive = g_tensor_archive_new ();
  double early = train (first, original, 2);

  assert_fails (g_tensor_module_load_state (second, archive, &error), NOT_FOUND,
                "lacks “0.weight”");
  assert_fails (g_tensor_optimizer_load_state (resumed, archive, &error), NOT_FOUND,
                "no optimiser");
  ok (g_tensor_module_save_state (first, archive, MUST)
      && g_tensor_optimizer_save_state (original, archive, MUST));

  double late = train (first, original, 10);
  assert_fails (g_tensor_optimizer_load_state (other, archive, &error), NOT_SUPPORTED, "“adamw”");
  ok (g_tensor_module_load_state (second, archive, MUST)
      && g_tensor_optimizer_load_state (resumed, archive, MUST));
  g_assert_cmpfloat (late, <, 0.75 * early);
  g_assert_cmpfloat (train (second, resumed, 10), ==, late);
}

static void
test_disowned_children (void)
{
  g_autoptr (GTensorModule) parent = g_tensor_module_new ();
  g_autoptr (GTensorModule) kept = g_tensor_module_new ();
  GTensorModule *holder = g_tensor_module_new ();
  GTensorModule *shared = g_tensor_module_new ();
  const char *names[] = { "a", "b", "c", "d", "e" };
  GTensorModule *children[] = { shared, holder, shared, kept, g_tensor_module_new () };

  ok (g_tensor_module_set_child (holder, "inner", shared, MUST));
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      ok (g_tensor_module_set_child (parent, names[i], children[i], MUST));
      if (children[i] != holder)
        g_tensor_module_disown_child (parent, names[i]);
    }
  g_object_unref (holder);
  g_object_unref (shared);
  g_object_unref (children[4]);
  assert_names (g_tensor_module_get_child_names (parent), "a b c d");

  /* The shared child dies while its parent is being finalized. */
  g_clear_object (&parent);
  g_assert_cmpuint (G_OBJECT (kept)->ref_count, ==, 1);
}

static void
count_notify (int *count)
{
  ++*count;
}

static void
watch (gpointer object, const char *signal, int *count)
{
  g_signal_connect_swapped (object, signal, G_CALLBACK (count_notify), count);
}

static void
test_training_property (void)
{
  g_autoptr (GTensorModule) parent = g_tensor_module_new ();
  g_autoptr (GTensorModule) child = g_tensor_module_new ();
  g_autoptr (GTensorModule) bound = g_object_new (G_TYPE_TENSOR_MODULE, "training", FALSE, NULL);
  int n_parent = 0, n_child = 0;

  ok (g_tensor_module_set_child (parent, "a", child, MUST));
  ok (g_tensor_module_set_child (parent, "b", child, MUST));
  watch (parent, "notify::training", &n_parent);
  watch (child, "notify::training", &n_child);
  g_assert_false (g_tensor_module_get_training (bound));
  g_object_bind_property (child, "training", bound, "training", G_BINDING_SYNC_CREATE);
  g_assert_true (g_tensor_module_get_training (bound));

  g_object_set (parent, "training", TRUE, NULL);
  g_tensor_module_set_training (parent, 2);
  g_assert_cmpint (n_parent + n_child, ==, 0);

  g_object_set (parent, "training", FALSE, NULL);
  g_assert_false (g_tensor_module_get_training (bound));
  g_assert_cmpint (n_parent, ==, 1);
  g_assert_cmpint (n_child, ==, 1);

  /* A parent that keeps its mode still sets that of its children. */
  g_tensor_module_set_training (child, TRUE);
  g_object_set (parent, "training", FALSE, NULL);
  g_assert_cmpint (n_parent, ==, 1);
  g_assert_cmpint (n_child, ==, 3);
}

static void
remove_children (GTensorModule *parent)
{
  g_auto (GStrv) names = g_tensor_module_get_child_names (parent);

  g_assert_false (g_tensor_module_get_training (parent));
  for (char **name = names; *name != NULL; name++)
    {
      g_autoptr (GTensorModule) child = g_tensor_module_get_child (parent, *name);

      g_assert_false (g_tensor_module_get_training (child));
      ok (g_tensor_module_set_child (parent, *name, NULL, MUST));
    }
}

static void
test_handler_changes_the_tree (void)
{
  g_autoptr (GTensorModule) parent = g_tensor_module_new ();
  int n_notified = 0;

  for (char name[] = "a"; *name <= 'h'; ++*name)
    {
      g_autoptr (GTensorModule) child = g_tensor_module_new ();

      ok (g_tensor_module_set_child (parent, name, child, MUST));
      g_signal_connect_swapped (child, "notify::training", G_CALLBACK (remove_children), parent);
      watch (child, "notify::training", &n_notified);
    }
  g_tensor_module_set_training (parent, FALSE);
  g_assert_cmpint (n_notified, ==, 8);
  assert_names (g_tensor_module_get_child_names (parent), "");
}

static void
test_learning_rate_property (void)
{
  g_autoptr (GTensorModule) layer = G_TENSOR_MODULE (ok (g_tensor_linear_new (1, 1, TRUE, MUST)));
  g_autoptr (GTensorOptimizer) optimizer = ok (g_tensor_optimizer_new_sgd (layer, 0.5, 0, 0, MUST));
  g_autoptr (GTensorOptimizer) bound = ok (g_tensor_optimizer_new_sgd (layer, 1, 0, 0, MUST));
  g_autoptr (GTensorArchive) archive = g_tensor_archive_new ();
  int n_notified = 0;

  watch (optimizer, "notify::learning-rate", &n_notified);
  g_object_bind_property (optimizer, "learning-rate", bound, "learning-rate", G_BINDING_DEFAULT);
  ok (g_tensor_optimizer_save_state (optimizer, archive, MUST));
  ok (g_tensor_optimizer_load_state (optimizer, archive, MUST));
  g_object_set (optimizer, "learning-rate", 0.5, NULL);
  assert_fails (g_tensor_optimizer_set_learning_rate (optimizer, NAN, &error), ARGUMENT, "rate");
  g_assert_cmpint (n_notified, ==, 0);

  ok (g_tensor_optimizer_set_learning_rate (optimizer, 0.25, MUST));
  g_assert_cmpfloat (g_tensor_optimizer_get_learning_rate (bound), ==, 0.25);
  ok (g_tensor_optimizer_load_state (optimizer, archive, MUST));
  g_assert_cmpfloat (g_tensor_optimizer_get_learning_rate (bound), ==, 0.5);
  g_assert_cmpint (n_notified, ==, 2);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_tensor_generator_reseed (g_tensor_generator_get_default (), 0);
  g_test_add_func ("/training/names", test_names);
  g_test_add_func ("/training/disowned-children", test_disowned_children);
  g_test_add_func ("/training/bad-layers", test_bad_layers);
  g_test_add_func ("/training/limits", test_limits);
  g_test_add_func ("/training/batch-norm", test_batch_norm);
  g_test_add_func ("/training/losses", test_losses);
  g_test_add_func ("/training/updates", test_updates);
  g_test_add_func ("/training/resuming", test_resuming);
  g_test_add_func ("/training/training-property", test_training_property);
  g_test_add_func ("/training/handler-changes-the-tree", test_handler_changes_the_tree);
  g_test_add_func ("/training/learning-rate-property", test_learning_rate_property);
  return g_test_run ();
}
