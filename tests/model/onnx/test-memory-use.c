/* What a model's outputs cannot show: which operators copy, overwrite and keep a memory order. */
#include "gtensor/model/onnx/apply.h"
#include "tests/support/support.h"

#define MAX_INPUTS 3
#define IMAGE GT_INTS (2, 3, 4, 5)
#define INTS(...)                                                                                  \
  tensor_of (GT_INT64, GT_INTS (sizeof ((double[]){ __VA_ARGS__ }) / sizeof (double)),             \
             DOUBLES (__VA_ARGS__))
#define RUN(name, ...) run_node (name, (GtTensor * [MAX_INPUTS + 1]){ __VA_ARGS__ })

/* Takes @inputs, which end with NULL, as the executor hands over a last use. The axis is 1. */
static GtTensor *
run_node (const char *name, GtTensor *const *inputs)
{
  g_autoptr (GtGraph) graph = gt_graph_new ();
  GtValue values[MAX_INPUTS];
  GtValue output = { .tag = GT_TAG_NONE };
  int n_inputs = 0;

  while (inputs[n_inputs] != NULL)
    n_inputs++;

  GtNode *node = gt_graph_add_node (graph, gt_onnx_find_op ("", name), name, 21, n_inputs, 1);
  gt_node_add_attribute (node, "axis", (GtAttribute){ .type = GT_ATTRIBUTE_INT, .integer = 1 });
  gt_node_set_output (node, 0, gt_graph_add_edge (graph, "output"));
  for (int i = 0; i < n_inputs; i++)
    {
      node->inputs[i] = gt_graph_add_edge (graph, "input");
      values[i] = gt_value_take (GT_TAG_TENSOR, inputs[i]);
    }
  ok (gt_step_run (&(GtStep){ node, values, &output }, MUST));
  for (int i = 0; i < n_inputs; i++)
    gt_value_clear (&values[i]);
  return output.tensor;
}

static GtTensor *
image (void)
{
  return tensor_range (GT_FLOAT32, IMAGE);
}

static GtTensor *
channels_last_image (void)
{
  g_autoptr (GtTensor) plain = image ();

  return ok (gt_to_channels_last (plain, MUST));
}

static void
test_views (void)
{
  g_autoptr (GtTensor) x = image ();
  GtTensor *views[] = {
    RUN ("Reshape", gt_ref (x), INTS (0, -1)),
    RUN ("Flatten", gt_ref (x)),
    RUN ("Squeeze", gt_ref (x)),
    RUN ("Unsqueeze", gt_ref (x), INTS (2)),
    RUN ("Transpose", gt_ref (x)),
    RUN ("Expand", gt_ref (x), INTS (2, 1, 1, 1, 1)),
    RUN ("Slice", gt_ref (x), INTS (1, 1), INTS (2, 3)),
    RUN ("Split", gt_ref (x)),
    RUN ("Gather", gt_ref (x), INTS (-1)),
    RUN ("Dropout", gt_ref (x)),
  };

  for (gsize i = 0; i < G_N_ELEMENTS (views); i++)
    {
      g_assert_true (views[i]->storage == x->storage);
      gt_unref (views[i]);
    }
}

static void
test_in_place (void)
{
  GtTensor *x = RUN ("Transpose", image ());
  gconstpointer data = gt_tensor_data (x);

  x = RUN ("Sub", tensor_of (GT_FLOAT32, GT_INTS (2), DOUBLES (100, 200)), x);
  x = RUN ("LeakyRelu", RUN ("Neg", x));
  x = RUN ("Sum", x, RUN ("Transpose", image ()), tensor_of (GT_FLOAT32, GT_NO_INTS, DOUBLES (2)));
  g_assert_true (gt_tensor_data (x) == data);
  g_assert_cmpfloat_with_epsilon (tensor_at (x, gt_tensor_sizes (x), 1), (60 - 200) * 0.01 + 60 + 2,
                                  1e-4);
  gt_unref (x);
}

static void
test_shared_input_stays (void)
{
  g_autoptr (GtTensor) x = tensor_range (GT_FLOAT32, GT_INTS (3));
  g_autoptr (GtTensor) direct = RUN ("Neg", gt_ref (x));
  g_autoptr (GtTensor) through_view = RUN ("Neg", RUN ("Transpose", gt_ref (x)));
  g_autoptr (GtTensor) scattered =
      RUN ("ScatterND", gt_ref (x), INTS (1), tensor_of (GT_FLOAT32, GT_NO_INTS, DOUBLES (7)));

  assert_values (direct, DOUBLES (0, -1, -2));
  assert_values (through_view, DOUBLES (0, -1, -2));
  assert_values (scattered, DOUBLES (0, 7, 2));
  assert_values (x, DOUBLES (0, 1, 2));
}

static void
test_expanded_input_stays (void)
{
  g_autoptr (GtTensor) sum = RUN ("Add", RUN ("Expand", INTS (5), INTS (3)), INTS (1, 2, 3));

  assert_values (sum, DOUBLES (6, 7, 8));
}

static void
test_channels_stay_last (void)
{
  g_autoptr (GtTensor) x = channels_last_image ();
  GtTensor *results[] = {
    RUN ("Relu", gt_ref (x)),
    RUN ("Softsign", gt_ref (x)),
    RUN ("CastLike", gt_ref (x), INTS (0)),
    RUN ("Mul", tensor_range (GT_FLOAT32, GT_INTS (3, 1, 1)), gt_ref (x)),
    RUN ("Concat", gt_ref (x), image ()),
    RUN ("Concat", RUN ("Slice", gt_ref (x), INTS (0, 1), INTS (2, 3))),
    RUN ("Pad", gt_ref (x), INTS (0, 0, 1, 1, 0, 0, 1, 1)),
  };

  for (gsize i = 0; i < G_N_ELEMENTS (results); i++)
    {
      g_assert_true (results[i]->is_channels_last && !results[i]->is_contiguous);
      gt_unref (results[i]);
    }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/memory-use/views", test_views);
  g_test_add_func ("/memory-use/in-place", test_in_place);
  g_test_add_func ("/memory-use/shared-input-stays", test_shared_input_stays);
  g_test_add_func ("/memory-use/expanded-input-stays", test_expanded_input_stays);
  g_test_add_func ("/memory-use/channels-stay-last", test_channels_stay_last);
  return g_test_run ();
}
