/* Operators are found by domain and name. The library has only the standard domain, so this program
 * links its own list of tables in place of the one in model/onnx/families.c. */
#include "tests/model/builder.h"

/* Unlike any standard operator, it gives the opset that its node got. */
static gboolean
run_opset (GtStep *step, GError **error)
{
  return gt_step_give (step, 0, tensor_of (GT_FLOAT32, GT_NO_INTS, DOUBLES (step->node->opset)));
}

static const GtNodeOp example_ops[] = {
  { "Identity", .domain = "example", .n_inputs = 1, .run = run_opset },
  { "Relu", .domain = "example", .n_inputs = 1, .run = run_opset },
  { "Gelu", .domain = "example", .n_inputs = 1, .run = run_opset },
  { "Constant", .domain = "example", .run = run_opset },
  { "Late", .domain = "example", .since = 3, .n_inputs = 1, .run = run_opset },
  { NULL },
};

extern const GtNodeOp gt_onnx_elementwise[], gt_onnx_optional[], gt_onnx_product[];

const GtNodeOp *const gt_onnx_families[] = {
  example_ops, gt_onnx_elementwise, gt_onnx_optional, gt_onnx_product, NULL,
};

static GtProto__Opset *
example_opset (gint64 version)
{
  GtProto__Opset *opset = NEW_MESSAGE (opset);

  opset->domain = (char *) "example";
  opset->has_version = TRUE;
  opset->version = version;
  return opset;
}

static GtProto__Model *
parse_with_example (gint64 version, const char *text)
{
  GtProto__Model *proto = parse_model (text);

  APPEND (proto, opsets, example_opset (version));
  return proto;
}

/* The first output for an input of [-1, 2]. */
static GtTensor *
run_proto (const GtProto__Model *proto)
{
  g_autoptr (GtModel) model = ok (load_proto (proto, MUST));

  return ok (run_model (model, VALUES (VECTOR (GT_FLOAT32, -1, 2)), MUST))[0].tensor;
}

static void
test_same_name (void)
{
  assert_values (run_proto (parse_with_example (5, "in x; y = Relu x; out y;")), DOUBLES (0, 2));
  assert_values (run_proto (parse_with_example (5, "in x; y = ai.onnx:Relu x; out y;")),
                 DOUBLES (0, 2));
  assert_values (run_proto (parse_with_example (5, "in x; y = example:Relu x; out y;")),
                 DOUBLES (5));
  assert_values (run_proto (parse_with_example (5, "in x; y = example:Constant; out y;")),
                 DOUBLES (5));
}

/* The passes drop a standard Identity, and fuse the other two into the product. The opset is one at
 * which they match standard nodes, and is too new for the standard domain. */
static void
test_passes (void)
{
  for (char **name = split_words ("Identity Relu Gelu", " "); *name != NULL; name++)
    {
      g_autofree char *text = g_strdup_printf (
          "in x float32 [2]; const w float32 [2,16]; t = MatMul x w; y = example:%s t; out y;",
          *name);

      assert_values (run_proto (parse_with_example (40, text)), DOUBLES (40));
    }
}

static void
test_opset_of_function (void)
{
  GtProto__Model *proto =
      parse_with_example (3, "function F a b { b = example:Late a; }; in x; y = local:F x; out y;");

  assert_values (run_proto (proto), DOUBLES (3));
  APPEND (proto->functions[0], opsets, example_opset (4));
  assert_values (run_proto (proto), DOUBLES (4));
  proto->functions[0]->opsets[0]->version = 2;
  assert_fails (load_proto (proto, &error), NOT_SUPPORTED, "not supported: Late (example)");
}

static void
test_missing (void)
{
  const char *text =
      "in x; a = example:Neg x; b = other:Relu x; c = Late x; d = other:Constant value_int=1; out a;";

  assert_fails (load_proto (parse_with_example (3, text), &error), NOT_SUPPORTED,
                ": Constant (other), Late (ai.onnx, opset 29), Neg (example), Relu (other)");
  /* The model does not import the domain. */
  assert_fails (load_model ("in x; y = example:Relu x; out y;", &error), NOT_SUPPORTED,
                ": Relu (example)");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/domains/same-name", test_same_name);
  g_test_add_func ("/domains/passes", test_passes);
  g_test_add_func ("/domains/opset-of-function", test_opset_of_function);
  g_test_add_func ("/domains/missing", test_missing);
  return g_test_run ();
}
