#include "gtensor/base/allocator.h"
#include "gtensor/io/files/bytes.h"
#include "tests/model/builder.h"

#define assert_refused(text, code, message) assert_fails (load_model (text, &error), code, message)

static void
assert_result (const char *text, GtValue input, const double *values, gsize n_values)
{
  assert_values (ok (run_text (text, &input, MUST))[0].tensor, values, n_values);
}

static void
test_ports_and_metadata (void)
{
  GtProto__Model *proto = parse_model (
      "opset 13; in a float32 [batch,3,?,-1]; in w float32 [1]; in b optional sequence int64; in c;"
      "const w float32 [1] 2; y = Mul a w; out y float32; out w float32 [];");
  GtProto__Entry *entry = APPEND (proto, metadata, NEW_MESSAGE (entry));
  const char *expected[] = { "float32 [batch, 3, ?, ?]", "optional sequence of int64", "any" };

  proto->producer_name = (char *) "caf\xe9";
  entry->key = (char *) "labels";
  entry->value = (char *) "cat,dog";
  g_autoptr (GtModel) model = ok (load_proto (proto, MUST));

  g_assert_cmpuint (model->inputs->len, ==, G_N_ELEMENTS (expected));
  for (guint i = 0; i < G_N_ELEMENTS (expected); i++)
    g_assert_cmpstr (keep_memory (gt_port_describe (gt_port_at (model->inputs, i))), ==,
                     expected[i]);
  g_assert_cmpstr (gt_port_at (model->outputs, 1)->name, ==, "w");
  g_assert_cmpint (model->opset, ==, 13);
  g_assert_cmpstr (model->producer_name, ==, "caf\uFFFD");
  g_assert_cmpstrv (model->metadata, ((const char *[]){ "labels", "cat,dog", NULL }));
  g_assert_cmpint (ok (gt_model_find_input (model, "c", MUST)), ==, 2);
  assert_fails (gt_model_find_input (model, "w", &error), NOT_FOUND,
                "no input “w”; it takes “a”, “b”, “c”");
}

static void
test_any_order (void)
{
  assert_result (
      "in x; z = ai.onnx:Mul y y; y = Add x k; k = Constant value_floats=[1.0,2.0]; out z;",
      VECTOR (GT_FLOAT32, 1, 1), DOUBLES (4, 9));
  assert_result (
      "in p; z = If p then_branch={ out late; } else_branch={ out late; }; late = Not p; out z;",
      SCALAR (GT_BOOL, 0), DOUBLES (1));
}

static void
test_broken_graphs (void)
{
  assert_refused ("in x; y = Add x z; z = Neg y; out z;", INVALID_FILE, "depends on itself");
  assert_refused ("in p; y = If p then_branch={ out y; } else_branch={ out p; }; out y;",
                  INVALID_FILE, "“y” depends on itself");
  assert_refused ("in x; y = Neg x; y = Abs x; out y;", INVALID_FILE, "“y” is defined twice");
  assert_refused ("in x,x; out x;", INVALID_FILE, "“x” is defined twice");
  assert_refused ("in _;", INVALID_FILE, "has no name");
  assert_refused ("in x; y = Neg q; out y;", INVALID_FILE,
                  "Neg node “y”: the value “q” is not defined");
  assert_refused ("in x; y = Neg caf\xe9; out y;", INVALID_FILE, "“caf\uFFFD”");
  assert_refused ("in x; out y;", INVALID_FILE, "“y” is not defined");
  assert_refused ("in x; out _;", INVALID_FILE, "has no value");
  assert_refused ("in x; y = Neg x x; out y;", INVALID_FILE, "2 inputs, but takes at most 1");
  assert_refused ("in x; y,z = Neg x; out y;", NOT_SUPPORTED, "2 outputs, but gives at most 1");
  assert_refused ("in x; y = Add _ x; out y;", INVALID_FILE, "input 0 is missing");
  assert_refused ("in x; y = Concat x _ x axis=0; out y;", INVALID_FILE, "input 1 is missing");
  assert_refused ("in x; y = Cast x; out y;", INVALID_FILE, "“to” is missing");
  assert_refused ("in x; y = Concat x axis=0.5; out y;", NOT_SUPPORTED,
                  "“axis” has the wrong type");
  assert_refused ("in x; y = Concat x axis=0 axis=1; out y;", INVALID_FILE,
                  "“axis” is given twice");
  assert_refused ("in x; y = Neg x colour=red; out y;", NOT_SUPPORTED, "“colour” is not supported");
  assert_refused ("in x; y = Elu x alpha=@a; out y;", INVALID_FILE, "outside a function");
  assert_refused ("y = Constant; out y;", INVALID_FILE, "needs one value");
  assert_refused ("y = Constant value_string=a; out y;", NOT_SUPPORTED, "“value_string”");
  assert_refused ("in x string; out x;", NOT_SUPPORTED, "“x”: the element type string");
}

static void
test_opsets (void)
{
  assert_result ("opset 1; in x; y = Relu x consumed_inputs=[0] __note=a; out y;",
                 VECTOR (GT_FLOAT32, -1, 2), DOUBLES (0, 2));
  assert_refused ("in x; y = Relu x consumed_inputs=[0]; out y;", NOT_SUPPORTED,
                  "“consumed_inputs”");
  assert_refused ("opset 19; in x; y = Gelu x; out y;", NOT_SUPPORTED, "Gelu (ai.onnx, opset 19)");
  assert_refused ("opset 30; in x; out x;", NOT_SUPPORTED, "opset 30, but opsets 7 to 29");
}

static void
test_names_all_that_is_missing (void)
{
  assert_refused (
      "in x string; function F a b { b = c.d:InFunction a; }; function Unused a b { b = Never a; };"
      "y = Zebra x; z = Zebra y; u = local:F z; v = If u then_branch={ w = a.b:InBranch x; out w; } else_branch={ out x; }; out v;",
      NOT_SUPPORTED, ": InBranch (a.b), InFunction (c.d), Zebra (ai.onnx, opset 29)");
}

static void
test_functions (void)
{
  const char *leak =
      "function Leak a b slope=0.5 { t = LeakyRelu a alpha=@slope; b = Identity t; };";

#define WITH_LEAK(text) keep_memory (g_strconcat (leak, text, NULL))
  assert_result (WITH_LEAK ("in x; t = local:Leak x; y = local:Leak t slope=3.0; out y;"),
                 VECTOR (GT_FLOAT32, -4, 1), DOUBLES (-6, 1));
  assert_result (
      WITH_LEAK (
          "function Outer a b { b = local:Leak a slope=@s; }; in x; t = local:Outer x; y = local:Outer t s=0.25; out y;"),
      VECTOR (GT_FLOAT32, -8), DOUBLES (-1));
  assert_result (
      "function Bound a,low,high b,a { b = Clip a low high; }; const top float32 [] 1; in x; y,same = local:Bound x _ top; z = Add y same; out z;",
      VECTOR (GT_FLOAT32, -3, 5), DOUBLES (-6, 6));
  assert_result (
      "function Shift a b { k = Constant value_int=@by; b = Add a k; }; in x; y = local:Shift x by=7; out y;",
      VECTOR (GT_INT64, 1), DOUBLES (8));
  /* The names in a graph that is passed belong to the caller. */
  assert_result (
      "function When p r { x = Not p; r = If p then_branch=@action else_branch={ out x; }; }; in x; y = local:When x action={ out x; }; out y;",
      SCALAR (GT_BOOL, 1), DOUBLES (1));

  assert_refused ("function F a b { b = Add a x; }; in x; y = local:F x; out y;", INVALID_FILE,
                  "“x” is not defined");
  assert_refused (WITH_LEAK ("in x; y = local:Leak x x; out y;"), INVALID_FILE,
                  "its function has 1 and 1");
  assert_refused (WITH_LEAK (leak), INVALID_FILE, "“Leak” is defined twice");
}

static void
test_overloads_and_own_opsets (void)
{
  GtProto__Model *proto = parse_model (
      "function F a b { b = Neg a; }; function F a b { b = Unsqueeze a axes=[0]; }; in x; t = local:F x; y = local:F t; out y;");
  GtProto__Opset *opset = APPEND (proto->functions[1], opsets, NEW_MESSAGE (opset));

  opset->has_version = TRUE;
  opset->version = 11;
  proto->functions[1]->overload = proto->graph->nodes[1]->overload = (char *) "old";
  g_autoptr (GtModel) model = ok (load_proto (proto, MUST));
  GtTensor *y = ok (run_model (model, VALUES (VECTOR (GT_FLOAT32, 2)), MUST))[0].tensor;

  assert_sizes (y, GT_INTS (1, 1));
  assert_values (y, DOUBLES (-2));
  opset->version = GT_NEWEST_OPSET + 1;
  assert_fails (load_proto (proto, &error), NOT_SUPPORTED, "opset 30");
}

static char *
nest_branches (int depth)
{
  GString *text = g_string_new ("in p;");

  for (int i = 0; i < depth; i++)
    g_string_append (text, "y = If p else_branch={ out p; } then_branch={ ");
  g_string_append (text, "y = Not p;");
  for (int i = 0; i < depth; i++)
    g_string_append (text, "out y; };");
  return keep_memory (g_string_free (g_string_append (text, "out y;"), FALSE));
}

/* Each function calls the one before it twice. */
static char *
double_calls (const char *innermost)
{
  GString *text = g_string_new (NULL);

  g_string_printf (text, "function F0 a b { %s };", innermost);
  for (int i = 0; i < 30; i++)
    g_string_append_printf (text, "function F%d a b { t = local:F%d a; b = local:F%d t; };", i + 1,
                            i, i);
  return keep_memory (
      g_string_free (g_string_append (text, "in x; y = local:F30 x; out y;"), FALSE));
}

static void
test_limits (void)
{
  g_autofree char *long_name = g_strnfill (1 << 20, 'n');
  g_autofree char *long_node = g_strdup_printf ("%s = Neg a; b = Neg a;", long_name);

  assert_result (nest_branches (GT_MAX_MODEL_DEPTH), SCALAR (GT_BOOL, 1), DOUBLES (0));
  assert_refused (nest_branches (GT_MAX_MODEL_DEPTH + 1), NOT_SUPPORTED, "more than 32 deep");
  assert_refused ("function F a b { b = local:F a; }; in x; y = local:F x; out y;", NOT_SUPPORTED,
                  "calls itself");
  assert_refused (double_calls ("b = Neg a;"), NOT_SUPPORTED, "limit of 1000000 nodes");
  assert_refused (double_calls (long_node), NOT_SUPPORTED, "functions expand");
}

static void
assert_not_a_model (gconstpointer data, gsize length, const char *message)
{
  g_autoptr (GBytes) bytes = g_bytes_new (data, length);

  assert_fails (gt_model_new_from_bytes (bytes, NULL, &error), INVALID_FILE, message);
}

static void
test_other_files (void)
{
  ProtobufCBinaryData whole =
      pack_message (parse_model ("in x; const w float32 [3]; y = Add x w; out y;"));

  assert_not_a_model ("", 0, "empty");
  assert_not_a_model ("version https://git-lfs.github.com/spec/v1\n", 43, "Git LFS pointer");
  assert_not_a_model ("\x08\0\0\0\0\0\0\0{}      ", 16, "safetensors");
  assert_not_a_model ("PK\3\4", 4, "ZIP");
  assert_not_a_model ("<!DOCTYPE html>", 15, "web page");
  for (gsize length = 1; length < whole.len; length++)
    assert_not_a_model (whole.data, length, "truncated");
}

static void
test_damaged_files (void)
{
  ProtobufCBinaryData whole = pack_message (parse_model (
      "function F a b alpha=0.5 { b = Elu a alpha=@alpha; }; in x float32 [n]; const w float32 [2]; const n int64 [] 2;"
      "t = local:F x; y,all = Loop n _ t body={ in i,c,v; u = Add v w; out c,u,v; }; s = SequenceConstruct y; out s sequence float32; out all;"));
  int n_refused = 0;

  for (int round = 0; round < 3000; round++)
    {
      guint8 *data = g_memdup2 (whole.data, whole.len);
      g_autoptr (GBytes) bytes = g_bytes_new_take (data, whole.len);
      g_autoptr (GError) error = NULL;

      data[g_test_rand_int_range (0, (int) whole.len)] ^= 1 << g_test_rand_int_range (0, 8);
      g_autoptr (GtModel) model = gt_model_new_from_bytes (bytes, NULL, &error);
      g_assert_true (model != NULL ? error == NULL : g_utf8_validate (error->message, -1, NULL));
      n_refused += model == NULL;
    }
  g_assert_cmpint (n_refused, >, 0);
}

typedef struct
{
  GCancellable *cancellable;
  double cancel_at;
  double latest;
  gsize most_bytes;
} Watch;

static void
watch_progress (double fraction, gpointer data)
{
  Watch *watch = data;

  g_assert_cmpfloat (fraction, >=, watch->latest);
  watch->latest = fraction;
  watch->most_bytes = MAX (watch->most_bytes, gt_allocator_get_used_bytes ());
  if (fraction >= watch->cancel_at)
    g_cancellable_cancel (watch->cancellable);
}

static void
test_large_weight (void)
{
  GtProto__Model *proto = parse_model ("in i; const w uint8 [1]; y = Gather w i; out y;");
  GtProto__Tensor *weight = proto->graph->initializers[0];
  gsize n_bytes = 4 * GT_IO_STEP_BYTES, before = gt_allocator_get_used_bytes ();

  weight->dims[0] = (gint64) n_bytes;
  weight->raw_data = (ProtobufCBinaryData){ n_bytes, keep_memory (g_malloc0 (n_bytes)) };
  weight->raw_data.data[n_bytes - 1] = 9;
  ProtobufCBinaryData packed = pack_message (proto);
  g_autoptr (GFile) file =
      g_file_new_for_path (write_file ("un modèle.onnx", packed.data, packed.len));
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;
  Watch watch = { cancellable, 2 };
  GtProgress progress = { cancellable, watch_progress, &watch };

  g_autoptr (GtModel) model = ok (gt_model_new_from_file (file, &progress, MUST));
  g_assert_cmpfloat (watch.latest, ==, 1);
  g_assert_cmpuint (watch.most_bytes - before, <, n_bytes + n_bytes / 4);
  assert_values (ok (run_model (model, VALUES (VECTOR (GT_INT64, 0, -1)), MUST))[0].tensor,
                 DOUBLES (0, 9));

  /* A cancel is heard in the middle of the one tensor. */
  before = gt_allocator_get_used_bytes ();
  watch = (Watch){ cancellable, 0.1 };
  g_assert_null (gt_model_new_from_file (file, &progress, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_assert_cmpfloat (watch.latest, <, 0.3);
  g_assert_cmpuint (gt_allocator_get_used_bytes (), ==, before);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/import/ports-and-metadata", test_ports_and_metadata);
  g_test_add_func ("/import/any-order", test_any_order);
  g_test_add_func ("/import/broken-graphs", test_broken_graphs);
  g_test_add_func ("/import/opsets", test_opsets);
  g_test_add_func ("/import/names-all-that-is-missing", test_names_all_that_is_missing);
  g_test_add_func ("/import/functions", test_functions);
  g_test_add_func ("/import/overloads-and-own-opsets", test_overloads_and_own_opsets);
  g_test_add_func ("/import/limits", test_limits);
  g_test_add_func ("/import/other-files", test_other_files);
  g_test_add_func ("/import/damaged-files", test_damaged_files);
  g_test_add_func ("/import/large-weight", test_large_weight);
  return g_test_run ();
}
