#include "tests/model/builder.h"

#include <glib/gstdio.h>

#define N_THREADS 4
#define ONNX_EXTERNAL 1

#define SHIFT "opset 17; in x float32 [rows,2]; const w float32 [2] 10 20; y = Add x w; out y;"
#define PASS_LIST                                                                                  \
  " in list optional sequence float32; same = Identity list; out same optional sequence float32;"
#define ENDLESS                                                                                    \
  "in x; const on bool [] 1; e = Exp x; y = Loop _ on e body={ in i,go,a; b = Neg a; out go,b; }; out y;"

static GtProto__Entry *
entry_new (char *key, char *value)
{
  GtProto__Entry *entry = NEW_MESSAGE (entry);

  entry->key = key;
  entry->value = value;
  return entry;
}

static GBytes *
make_model (const char *text)
{
  GtProto__Model *proto = parse_model (text);

  proto->producer_name = "test";
  proto->producer_version = "1.2";
  proto->description = "Shifts rows";
  proto->graph->nodes[0]->name = "shift";
  APPEND (proto, metadata, entry_new ("licence", "MIT"));
  return pack_model (proto);
}

/* SHIFT, with its constant in a file called "weights". */
static GBytes *
make_external_model (void)
{
  GtProto__Model *proto = parse_model (SHIFT);
  GtProto__Tensor *w = proto->graph->initializers[0];

  w->has_raw_data = FALSE;
  w->has_data_location = TRUE;
  w->data_location = ONNX_EXTERNAL;
  APPEND (w, external_data, entry_new ("location", "weights"));
  return pack_model (proto);
}

static GTensorModel *
load (const char *text)
{
  g_autoptr (GBytes) bytes = make_model (text);

  return ok (g_tensor_model_new_from_bytes (bytes, MUST));
}

/* Takes @object. */
static GHashTable *
named (const char *name, gpointer object)
{
  GHashTable *inputs = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_object_unref);

  g_hash_table_insert (inputs, (char *) name, object);
  return inputs;
}

static GTensor *
ones (gint64 rows, gint64 columns, GTensorDType dtype)
{
  return g_tensor_ones (LIST (rows, columns), dtype, G_TENSOR_LAYOUT_STRIDED, NULL);
}

static GHashTable *
one_row (void)
{
  return named ("x", ones (1, 2, G_TENSOR_DTYPE_FLOAT32));
}

static void
assert_works (GTensorModel *model)
{
  g_autoptr (GHashTable) inputs = one_row ();
  g_autoptr (GPtrArray) outputs = ok (g_tensor_model_run (model, inputs, NULL, MUST));

  g_assert_cmpuint (outputs->len, ==, 1);
  assert_elements (outputs->pdata[0], DOUBLES (11, 21));
}

static void
test_description (void)
{
  g_autoptr (GTensorModel) model = load (SHIFT PASS_LIST);
  g_autoptr (GPtrArray) inputs = g_tensor_model_get_inputs (model);
  g_autoptr (GPtrArray) outputs = g_tensor_model_get_outputs (model);
  GHashTable *metadata = g_tensor_model_get_metadata (model);
  g_autofree char *producer = g_tensor_model_get_producer (model);

  g_assert_cmpstr (producer, ==, "test 1.2");
  g_assert_cmpstr (g_tensor_model_get_description (model), ==, "Shifts rows");
  g_assert_cmpint (g_tensor_model_get_opset (model), ==, 17);
  g_assert_cmpstr (g_hash_table_lookup (metadata, "licence"), ==, "MIT");

  /* Ports outlive their model. */
  g_clear_object (&model);
  gsize rank;
  GTensorPort *x = inputs->pdata[0];
  const gint64 *sizes = g_tensor_port_get_sizes (x, &rank);
  g_auto (GStrv) symbols = g_tensor_port_get_symbols (x);
  g_autofree char *text = g_tensor_port_to_string (x);
  g_assert_cmpstr (g_tensor_port_get_name (x), ==, "x");
  g_assert_cmpstr (text, ==, "float32 [rows, 2]");
  g_assert_cmpint (g_tensor_port_get_dtype (x), ==, G_TENSOR_DTYPE_FLOAT32);
  g_assert_cmpint (g_tensor_port_get_rank (x), ==, 2);
  g_assert_true (gt_ints_equal ((GtInts){ sizes, rank }, GT_INTS (-1, 2)));
  g_assert_true (
      g_strv_equal ((const char *const *) symbols, (const char *[]){ "rows", "", NULL }));
  g_assert_false (g_tensor_port_is_optional (x));
  g_assert_true (g_tensor_port_is_optional (outputs->pdata[1]));
  g_assert_cmpint (g_tensor_port_get_tag (outputs->pdata[1]), ==, G_TENSOR_TAG_LIST);
}

static void
test_wrong_inputs (void)
{
  g_autoptr (GTensorModel) model = load (SHIFT);
  g_autoptr (GHashTable) unknown = named ("z", ones (1, 2, G_TENSOR_DTYPE_FLOAT32));
  g_autoptr (GHashTable) wide = named ("x", ones (1, 3, G_TENSOR_DTYPE_FLOAT32));
  g_autoptr (GHashTable) integers = named ("x", ones (1, 2, G_TENSOR_DTYPE_INT64));
  g_autoptr (GHashTable) undefined = named ("x", g_object_new (G_TYPE_TENSOR, NULL));
  g_autoptr (GHashTable) foreign = named ("x", g_cancellable_new ());
  g_autoptr (GHashTable) null = g_hash_table_new (g_str_hash, g_str_equal);

  g_hash_table_insert (null, "x", NULL);
  assert_fails (g_tensor_model_run (model, unknown, NULL, &error), NOT_FOUND, "“z”; it takes “x”");
  assert_fails (g_tensor_model_run (model, wide, NULL, &error), SHAPE,
                "[rows, 2], not float32 [1, 3]");
  assert_fails (g_tensor_model_run (model, integers, NULL, &error), DTYPE,
                "float32 [rows, 2], not int64");
  assert_fails (g_tensor_model_run (model, undefined, NULL, &error), UNDEFINED, "“x”");
  assert_fails (g_tensor_model_run_values (model, foreign, NULL, &error), TYPE, "GCancellable");
  assert_fails (g_tensor_model_run (model, null, NULL, &error), ARGUMENT, "“x” is missing");
  assert_fails (g_tensor_model_profile (model, NULL, NULL, &error), ARGUMENT, "“x” is missing");
  assert_works (model);
}

typedef struct
{
  GAsyncResult *result;
  double fraction;
  gboolean is_destroyed;
} Pending;

static void
on_progress (double fraction, gpointer data)
{
  g_assert_true (g_main_context_is_owner (NULL));
  g_assert_cmpfloat (fraction, >, ((Pending *) data)->fraction);
  ((Pending *) data)->fraction = fraction;
}

static void
on_destroy (gpointer data)
{
  ((Pending *) data)->is_destroyed = TRUE;
}

static void
on_done (GObject *source, GAsyncResult *result, gpointer data)
{
  ((Pending *) data)->result = g_object_ref (result);
}

#define CALLBACKS(pending) on_progress, pending, on_destroy, on_done, pending

static Pending *
pending_new (void)
{
  Pending *pending = g_new0 (Pending, 1);

  g_test_queue_free (pending);
  return pending;
}

/* The result lasts until the test ends. */
static GAsyncResult *
wait_for (Pending *pending)
{
  while (pending->result == NULL)
    g_main_context_iteration (NULL, TRUE);
  g_test_queue_unref (pending->result);
  return pending->result;
}

static void
test_bare (void)
{
  g_autoptr (GTensorModel) model = g_object_new (G_TYPE_TENSOR_MODEL, NULL);
  g_autoptr (GPtrArray) inputs = g_tensor_model_get_inputs (model);
  GHashTable *metadata = g_tensor_model_get_metadata (model);
  g_autofree char *producer = g_tensor_model_get_producer (model);
  Pending *pending = pending_new ();

  g_assert_cmpuint (inputs->len + g_hash_table_size (metadata) + strlen (producer), ==, 0);
  assert_fails (g_tensor_model_run (model, NULL, NULL, &error), UNDEFINED, "not loaded");
  g_tensor_model_run_async (model, NULL, NULL, CALLBACKS (pending));
  assert_fails (g_tensor_model_run_finish (model, wait_for (pending), &error), UNDEFINED,
                "not loaded");
}

static void
test_async (void)
{
  g_autoptr (GBytes) bytes = make_model (SHIFT);
  Pending *loading = pending_new ();
  Pending *running = pending_new ();

  g_tensor_model_new_from_bytes_async (bytes, NULL, CALLBACKS (loading));
  g_autoptr (GTensorModel) model =
      ok (g_tensor_model_new_from_bytes_finish (wait_for (loading), MUST));
  g_autoptr (GHashTable) inputs = one_row ();
  g_tensor_model_run_async (model, inputs, NULL, CALLBACKS (running));
  /* The run does not see this. */
  ok (g_tensor_zero (g_hash_table_lookup (inputs, "x"), MUST));

  g_autoptr (GPtrArray) outputs = ok (g_tensor_model_run_finish (model, wait_for (running), MUST));
  assert_elements (outputs->pdata[0], DOUBLES (11, 21));
  g_assert_true (loading->is_destroyed && running->is_destroyed);
  g_assert_cmpfloat (loading->fraction, ==, 1);
  g_assert_cmpfloat (running->fraction, ==, 1);
  assert_fails (g_tensor_model_run_finish (model, running->result, &error), ARGUMENT,
                "taken before");
}

static void
test_sequences (void)
{
  g_autoptr (GTensorModel) model = load (SHIFT PASS_LIST);
  g_autoptr (GHashTable) inputs = one_row ();
  g_autoptr (GPtrArray) without = ok (g_tensor_model_run_values (model, inputs, NULL, MUST));

  g_assert_true (g_ivalue_is_none (without->pdata[1]));
  assert_fails (g_tensor_model_run (model, inputs, NULL, &error), TYPE, "“same”");

  g_autoptr (GIValue) item = g_ivalue_new_tensor (g_hash_table_lookup (inputs, "x"));
  GIValue *list = ok (g_ivalue_new_list (G_TENSOR_TAG_TENSOR, &item, 1, MUST));
  Pending *pending = pending_new ();
  g_hash_table_insert (inputs, "list", list);
  g_tensor_model_run_values_async (model, inputs, NULL, CALLBACKS (pending));
  ok (g_ivalue_remove_all (list, MUST));

  g_autoptr (GPtrArray) with =
      ok (g_tensor_model_run_values_finish (model, wait_for (pending), MUST));
  g_autoptr (GIValue) first = ok (g_ivalue_get_item (with->pdata[1], 0, MUST));
  g_autoptr (GTensor) tensor = ok (g_ivalue_get_tensor (first, MUST));
  assert_elements (tensor, DOUBLES (1, 1));
  g_assert_false (g_ivalue_overlaps (first, item));
}

#define assert_cancelled(call)                                                                     \
  G_STMT_START                                                                                     \
  {                                                                                                \
    g_autoptr (GError) error = NULL;                                                               \
    g_assert_null (call);                                                                          \
    g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);                                      \
  }                                                                                                \
  G_STMT_END

static void
test_cancel (void)
{
  g_autoptr (GBytes) bytes = make_model (SHIFT);
  g_autoptr (GFile) file = g_file_new_for_path (
      write_file ("model.onnx", g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes)));
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GTensorModel) model = ok (g_tensor_model_new_from_gfile (file, cancellable, MUST));
  g_autoptr (GHashTable) inputs = one_row ();
  Pending *loading = pending_new ();
  Pending *running = pending_new ();

  g_tensor_model_new_from_gfile_async (file, cancellable, CALLBACKS (loading));
  g_tensor_model_run_async (model, inputs, cancellable, CALLBACKS (running));
  g_cancellable_cancel (cancellable);
  assert_cancelled (g_tensor_model_new_from_gfile_finish (wait_for (loading), &error));
  assert_cancelled (g_tensor_model_run_finish (model, wait_for (running), &error));
  assert_cancelled (g_tensor_model_new_from_gfile (file, cancellable, &error));
  assert_cancelled (g_tensor_model_run (model, inputs, cancellable, &error));
  assert_works (model);
}

static void
cancel_on_progress (double fraction, gpointer cancellable)
{
  g_cancellable_cancel (cancellable);
}

/* Only the cancel can end it, and that comes once the run has reported progress. */
static void
test_cancel_under_way (void)
{
  g_autoptr (GTensorModel) model = load (ENDLESS);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GHashTable) inputs = one_row ();
  Pending *pending = pending_new ();

  g_tensor_model_run_async (model, inputs, cancellable, cancel_on_progress, cancellable, NULL,
                            on_done, pending);
  assert_cancelled (g_tensor_model_run_finish (model, wait_for (pending), &error));
}

static void
cancel_inside_node (double fraction, gpointer cancellable)
{
  g_assert_cmpfloat (fraction, <, 0.9);
  g_cancellable_cancel (cancellable);
}

/* Each model is one node that takes seconds or hours, on a constant that is expanded. */
static void
test_cancel_inside_node (void)
{
  static const char *const nodes[][2] = {
    { "[4] 1 8 900 900", "const w float32 [64,8,41,41]; y = Conv e w;" },
    { "[4] 1 16 1200 1200", "const w float32 [16,1,151,151]; y = Conv e w group=16;" },
    { "[4] 1 16 120 120", "y = Conv e e pads=[1000,1000,1000,1000];" },
    { "[4] 1 512 3000 1000", "const w float32 [512,8,7,7]; y = ConvTranspose e w;" },
    { "[2] 2048 1000000", "y = Gemm e e transB=1;" },
    { "[4] 1 1 200000 16", "y = Attention e e e;" },
    { "[2] 100000 170000", "const a int64 [1] 1; y = ReduceSum e a;" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (nodes); i++)
    {
      if (IS_EMULATED && strstr (nodes[i][1], "ConvTranspose") != NULL)
        {
          g_test_skip ("an emulator takes minutes over ConvTranspose; the other nodes ran");
          continue;
        }

      g_autofree char *text = g_strdup_printf (
          "opset 23; in x; const s int64 %s; const o float32 [] 1; e = Expand o s; %s out y;",
          nodes[i][0], nodes[i][1]);
      g_autoptr (GTensorModel) model = load (text);
      g_autoptr (GCancellable) cancellable = g_cancellable_new ();
      g_autoptr (GHashTable) inputs = one_row ();
      Pending *pending = pending_new ();

      g_tensor_model_run_async (model, inputs, cancellable, cancel_inside_node, cancellable, NULL,
                                on_done, pending);
      assert_cancelled (g_tensor_model_run_finish (model, wait_for (pending), &error));
    }
}

static gpointer
run_many_sizes (gpointer model)
{
  for (gint64 rows = 1; rows <= 100; rows++)
    {
      g_autoptr (GHashTable) inputs = named ("x", ones (rows, 2, G_TENSOR_DTYPE_FLOAT32));
      g_autoptr (GPtrArray) outputs = g_tensor_model_run (model, inputs, NULL, NULL);
      g_autoptr (GTensor) sum = g_tensor_sum (outputs->pdata[0], NULL, 0, FALSE, NULL);

      g_assert_cmpint (g_tensor_to_int (sum, NULL), ==, rows * (11 + 21));
    }
  return NULL;
}

static void
test_threads (void)
{
  g_autoptr (GTensorModel) model = load (SHIFT);
  GThread *threads[N_THREADS];

  for (int i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new (NULL, run_many_sizes, model);
  for (int i = 0; i < N_THREADS; i++)
    g_thread_join (threads[i]);
}

static void
test_profile (void)
{
  g_autoptr (GTensorModel) model = load (SHIFT);
  g_autoptr (GHashTable) inputs = named ("x", ones (5, 2, G_TENSOR_DTYPE_FLOAT32));
  g_autoptr (GPtrArray) profile = ok (g_tensor_model_profile (model, inputs, NULL, MUST));
  gsize rank;

  g_clear_object (&model);
  g_assert_cmpuint (profile->len, ==, 1);
  const gint64 *sizes = g_tensor_node_timing_get_sizes (profile->pdata[0], &rank);
  g_assert_true (gt_ints_equal ((GtInts){ sizes, rank }, GT_INTS (5, 2)));
  g_assert_cmpstr (g_tensor_node_timing_get_name (profile->pdata[0]), ==, "shift");
  g_assert_cmpstr (g_tensor_node_timing_get_operator (profile->pdata[0]), ==, "Add");
  g_assert_cmpfloat (g_tensor_node_timing_get_seconds (profile->pdata[0]), >=, 0);
}

static GResource *
compile_resource (const char *model_path, const char *weights_path)
{
  g_autofree char *xml = g_markup_printf_escaped (
      "<gresources><gresource prefix='/my models'><file alias='50%%.onnx' compressed='true'>%s</file><file alias='weights'>%s</file></gresource></gresources>",
      model_path, weights_path);
  const char *target = write_file ("models.gresource", "", 0);
  g_autoptr (GSubprocess) compiler =
      ok (g_subprocess_new (G_SUBPROCESS_FLAGS_NONE, MUST, "glib-compile-resources", "--target",
                            target, write_file ("models.xml", xml, strlen (xml)), NULL));

  ok (g_subprocess_wait_check (compiler, NULL, MUST));
  return ok (g_resource_load (target, MUST));
}

static void
test_external_data (void)
{
  const float weights[] = { 10, 20 };
  g_autoptr (GBytes) bytes = make_external_model ();
  const char *path =
      write_file ("model.onnx", g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *weights_path = g_build_filename (folder, "weights", NULL);

  ok (g_file_set_contents (weights_path, (const char *) weights, sizeof weights, MUST));
  g_autoptr (GResource) resource = compile_resource (path, weights_path);
  g_resources_register (resource);
  g_autoptr (GTensorModel) from_file = ok (g_tensor_model_new_from_file (path, MUST));
  g_autoptr (GTensorModel) from_resource =
      ok (g_tensor_model_new_from_resource ("/my models/50%.onnx", MUST));
  g_resources_unregister (resource);
  g_clear_pointer (&resource, g_resource_unref);
  g_unlink (weights_path);
  assert_works (from_file);
  assert_works (from_resource);

  g_autoptr (GError) missing = NULL;
  g_assert_null (g_tensor_model_new_from_file (path, &missing));
  g_assert_error (missing, G_IO_ERROR, G_IO_ERROR_NOT_FOUND);
  assert_contains (missing->message, "model.onnx: ");
  assert_contains (missing->message, "“weights”");
  assert_fails (g_tensor_model_new_from_bytes (bytes, &error), NOT_SUPPORTED, "external data");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/model/description", test_description);
  g_test_add_func ("/model/wrong-inputs", test_wrong_inputs);
  g_test_add_func ("/model/bare", test_bare);
  g_test_add_func ("/model/async", test_async);
  g_test_add_func ("/model/sequences", test_sequences);
  g_test_add_func ("/model/cancel", test_cancel);
  g_test_add_func ("/model/cancel-under-way", test_cancel_under_way);
  g_test_add_func ("/model/cancel-inside-node", test_cancel_inside_node);
  g_test_add_func ("/model/threads", test_threads);
  g_test_add_func ("/model/profile", test_profile);
  g_test_add_func ("/model/external-data", test_external_data);
  return g_test_run ();
}
