/* Small files that ask for much. Each is loaded in a subprocess that has little memory. */
#include "gtensor/base/allocator.h"
#include "gtensor/base/quota.h"
#include "gtensor/cpu/product/packed-weights.h"
#include "tests/model/builder.h"

#include <sys/resource.h>
#include <unistd.h>

#define MIB ((gsize) 1 << 20)
#define ROOM (640 * MIB)
#define TOO_MUCH "more than the limit of 32 bytes for each byte"

static void
run_with_little_memory (gconstpointer test)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  g_test_skip ("a sanitizer cannot run under a limit on the address space");
#else
  g_autofree char *pages = NULL;

  skip_if_emulated ("ignores a limit on the address space");
  if (!g_test_subprocess ())
    {
      g_test_trap_subprocess (NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
      g_test_trap_assert_passed ();
      return;
    }
  ok (gtensor_set_num_threads (1, MUST));
  ok (g_file_get_contents ("/proc/self/statm", &pages, NULL, MUST));

  rlim_t most = g_ascii_strtoull (pages, NULL, 10) * sysconf (_SC_PAGESIZE) + ROOM;
  g_assert_no_errno (setrlimit (RLIMIT_AS, &(struct rlimit){ most, most }));
  (*(const GTestFunc *) test) ();
#endif
}

/* In @middle, “#” stands for the number of the repetition and “+” for the next. */
static const char *
repeat (const char *start, const char *middle, int count, const char *end)
{
  GString *text = g_string_new (start);

  for (int i = 0; i < count; i++)
    for (const char *c = middle; *c != '\0'; c++)
      if (*c == '#' || *c == '+')
        g_string_append_printf (text, "%d", i + (*c == '+'));
      else
        g_string_append_c (text, *c);
  return keep_memory (g_string_free (g_string_append (text, end), FALSE));
}

/* The model loads, and @min_nodes are left for its runs. */
static void
assert_cheap (const char *text, guint min_nodes, gsize max_bytes)
{
  g_autoptr (GtModel) model = ok (load_model (text, MUST));

  g_assert_cmpuint (model->graph->nodes->len, >=, min_nodes);
  g_assert_cmpuint (gt_allocator_get_used_bytes (), <, max_bytes);
}

static void
test_large_constants (void)
{
  static const char *const nodes[] = {
    "y = Range zero n one;",
    "y = Tile one_list n_list;",
    "y = HannWindow n;",
    "y = OneHot one n pair;",
    "y = Pad one_list pads;",
    "y = CenterCropPad one_list n_list;",
    "y = Resize one_list _ _ n_list;",
    "e = Expand one n_list; y = Neg e;",
    "e = ConstantOfShape n_list; y = CumSum e zero;",
    "e = ConstantOfShape square; y = Conv e e pads=[499,499,499,499];",
    "e = ConstantOfShape n_list; y = SplitToSequence e;",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (nodes); i++)
    assert_cheap (
        keep_memory (g_strconcat (
            "const zero int64 [] 0; const one int64 [] 1; const n int64 [] 5e7; const one_list int64 [1] 1; const n_list int64 [1] 5e7; const pair int64 [2] 0 1; const pads int64 [2] 0 5e7; const square int64 [4] 1 1 500 500;",
            nodes[i], "out y;", NULL)),
        1, MIB);

  /* None of those was computed and then dropped. */
  struct rusage usage;
  g_assert_no_errno (getrusage (RUSAGE_SELF, &usage));
  g_assert_cmpuint (usage.ru_maxrss, <, 300 * MIB / 1024);
}

static void
test_many_constants (void)
{
  assert_cheap (repeat ("const v0 float32 [1000];", "v+ = Concat v# v# v# axis=0;", 30, "out v30;"),
                15, GT_SPARE_LOAD_BYTES);
  assert_cheap (repeat ("const a int64 [] 0; const b int64 [] 1e5; const c int64 [] 1;",
                        "v# = Range a b c; out v#;", 5000, ""),
                4000, GT_SPARE_LOAD_BYTES);
  assert_cheap (repeat ("const w float32 [1000000];", "v# = ReduceSum w; out v#;", 5000, ""), 4000,
                8 * MIB);
  assert_cheap (repeat ("in x; const w float32 [1000,1000]; const c float32 [] 1; v0 = MatMul x w;",
                        "v+ = Mul v# c;", 5000, "out v5000;"),
                4000, 8 * MIB);
}

static void
test_many_layers (void)
{
  assert_fails (
      load_model (repeat ("in x; const w float32 [1000,1000];",
                          "v# = Slice w starts=[#] ends=[1000]; y# = MatMul x v#; out y#;", 500,
                          ""),
                  &error),
      NOT_SUPPORTED, TOO_MUCH);
  assert_cheap (repeat ("in x; const w float32 [1000,1000];", "y# = MatMul x w; out y#;", 500, ""),
                500, 8 * MIB);
}

/* The passes and the tables of names must not take quadratic time, which would be minutes. */
static void
test_wide_graphs (void)
{
  GString *colliding = g_string_new ("in x; out x;");
  const char *split = repeat ("in x;", "v#,", 150000, " = Split x;");

  assert_cheap (repeat (keep_memory (g_strconcat (split, "y = Sum", NULL)), " v#", 150000,
                        "; z = Identity y; out z;"),
                2, MIB);
  /* “Ab” and “BA” are the same to g_str_hash(). */
  for (int i = 0; i < 1 << 17; i++)
    {
      g_string_append (colliding, "in ");
      for (int bit = 0; bit < 17; bit++)
        g_string_append (colliding, i >> bit & 1 ? "Ab" : "BA");
      g_string_append_c (colliding, ';');
    }
  assert_cheap (keep_memory (g_string_free (colliding, FALSE)), 0, MIB);
}

static void
test_declared_sizes (void)
{
  GtProto__Model *proto = parse_model ("const w float32 [1]; out w;");
  GtProto__Tensor *weight = proto->graph->initializers[0];

  weight->dims[0] = (gint64) 1 << 40;
  assert_fails (load_proto (proto, &error), INVALID_FILE, "take 4398046511104 bytes, not 4");
  weight->dims[0] = G_MAXINT64;
  assert_fails (load_proto (proto, &error), SHAPE, "too large");

  GtProto__SparseTensor *sparse =
      APPEND (proto->graph, sparse_initializers, NEW_MESSAGE (sparse_tensor));
  proto->graph->n_initializers = 0;
  weight->dims[0] = 0;
  weight->raw_data.len = 0;
  sparse->values = weight;
  APPEND (sparse, dims, GT_MAX_MODEL_SPARSE_BYTES / 4 + 1);
  assert_fails (load_proto (proto, &error), NOT_SUPPORTED, "sparse constants take more");
  sparse->dims[0]--;
  assert_fails (load_proto (proto, &error), NO_MEMORY, "cannot allocate");
  assert_cheap ("in x float32 [1000000000000,1000000000000]; out x;", 0, MIB);
}

/* A file that is @count times the @length bytes at @piece. */
static GtModel *
load_repeated (const char *piece, gsize length, gsize count, GError **error)
{
  char *data = g_malloc (length * count);
  g_autoptr (GBytes) bytes = g_bytes_new_take (data, length * count);

  for (gsize i = 0; i < count; i++)
    memcpy (data + i * length, piece, length);
  return gt_model_new_from_bytes (bytes, NULL, error);
}

static GtModel *
load_empty_functions (GError **error)
{
  return load_repeated ("\xca\x01\x00", 3, 2000000, error);
}

static void
test_repeated_messages (void)
{
  /* Graphs of one node each, which protobuf-c merges by copying all nodes so far. */
  assert_fails (load_repeated ("\x3a\x02\x0a\x00", 4, 1000000, &error), NOT_SUPPORTED, TOO_MUCH);
  /* There is no room for the graph that these would make. */
  assert_fails (load_empty_functions (&error), NO_MEMORY, "cannot allocate");
}

static void
test_large_structure (void)
{
  assert_fails (load_empty_functions (&error), INVALID_FILE, "structure takes more");
}

/* Puts field @number around the bytes from @start to @end, and returns their new start. */
static guint8 *
wrap (guint8 *start, const guint8 *end, int number)
{
  gsize length = end - start;

  start -= 5;
  start[0] = number << 3 | 2;
  for (int i = 0; i < 4; i++)
    start[1 + i] = (length >> 7 * i & 0x7f) | (i < 3) << 7;
  return start;
}

/* Nests fields by the numbers in @cycle from the inside out, then by those in @outside. */
static GtModel *
load_nested (GtInts cycle, GtInts outside, GError **error)
{
  static const guint8 opset[] = { 0x42, 2, 0x10, GT_NEWEST_OPSET };
  const gsize depth = 300000, room = 5 * (depth + outside.length);
  guint8 *end = (guint8 *) keep_memory (g_malloc (room + sizeof opset)) + room, *start = end;

  memcpy (end, opset, sizeof opset);
  for (gsize i = 0; i < depth + outside.length; i++)
    start = wrap (start, end,
                  (int) (i < depth ? cycle.values[i % cycle.length] : outside.values[i - depth]));

  g_autoptr (GBytes) bytes = g_bytes_new_static (start, room + sizeof opset);
  return gt_model_new_from_bytes (bytes, NULL, error);
}

static void
test_deep_nesting (void)
{
  /* A graph in an attribute of a node of a graph. */
  assert_fails (load_nested (GT_INTS (6, 5, 1), GT_INTS (7), &error), NOT_SUPPORTED,
                "more than 32 deep");
  /* An input that is a sequence of sequences. It has no name. */
  assert_fails (load_nested (GT_INTS (1, 4), GT_INTS (2, 11, 7), &error), INVALID_FILE,
                "has no name");
}

static void
test_one_external_file (void)
{
  const char *data = write_file ("w", keep_memory (g_malloc0 (4 * MIB)), 4 * MIB);
  GtProto__Model *proto = parse_model (repeat ("", "const v# uint8 [1]; out v#;", 1000, ""));
  g_autoptr (GFile) beside = g_file_new_for_path (data);
  g_autoptr (GFile) file = g_file_resolve_relative_path (beside, "../model.onnx");

  for (gsize i = 0; i < proto->graph->n_initializers; i++)
    {
      GtProto__Tensor *weight = proto->graph->initializers[i];
      GtProto__Entry *entry = APPEND (weight, external_data, NEW_MESSAGE (entry));

      weight->dims[0] = 4 * MIB;
      weight->has_data_location = weight->data_location = 1;
      entry->key = (char *) "location";
      entry->value = (char *) repeat ("", "./", (int) i, "w");
    }

  /* Bytes are read once, and bools are copied. */
  for (int has_bools = 0; has_bools < 2; has_bools++)
    {
      for (gsize i = 0; i < proto->graph->n_initializers && has_bools; i++)
        proto->graph->initializers[i]->data_type = parse_data_type ("bool");

      ProtobufCBinaryData packed = pack_message (proto);
      ok (g_file_set_contents (g_file_peek_path (file), (char *) packed.data, (gssize) packed.len,
                               MUST));
      if (has_bools)
        assert_fails (gt_model_new_from_file (file, NULL, &error), NOT_SUPPORTED, TOO_MUCH);
      else
        gt_unref (ok (gt_model_new_from_file (file, NULL, MUST)));
    }
  ok (g_file_delete (file, NULL, MUST));
}

static void
test_quota (void)
{
  g_assert_cmpuint (gt_quota_exchange (100), ==, GT_NO_QUOTA);
  gt_free (ok (gt_alloc (60, MUST)));
  gt_quota_add (10);
  g_assert_cmpuint (gt_quota_get_left (), ==, 50);
  assert_fails (gt_alloc (51, &error), NO_MEMORY, "51 bytes");
  g_assert_cmpuint (gt_quota_exchange (GT_NO_QUOTA), ==, 0);
  gt_free (ok (gt_alloc (1000, MUST)));

  /* A load leaves none behind. */
  assert_fails (load_model ("out y;", &error), INVALID_FILE, "not defined");
  g_assert_cmpuint (gt_quota_get_left (), ==, GT_NO_QUOTA);
}

static void
test_cancelled_packing (void)
{
  g_autoptr (GtTensor) weight = tensor_random (GT_FLOAT32, GT_INTS (100, 100));
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;

  g_cancellable_cancel (cancellable);
  g_assert_null (gt_packed_weights_obtain (weight, weight, 1, cancellable, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_assert_null (weight->storage->derived);
}

#define ADD_LIMITED(path, test)                                                                    \
  g_test_add_data_func (path, &(const GTestFunc){ test }, run_with_little_memory)

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  ADD_LIMITED ("/limits/large-constants", test_large_constants);
  ADD_LIMITED ("/limits/many-constants", test_many_constants);
  ADD_LIMITED ("/limits/many-layers", test_many_layers);
  ADD_LIMITED ("/limits/wide-graphs", test_wide_graphs);
  ADD_LIMITED ("/limits/declared-sizes", test_declared_sizes);
  ADD_LIMITED ("/limits/repeated-messages", test_repeated_messages);
  ADD_LIMITED ("/limits/one-external-file", test_one_external_file);
  g_test_add_func ("/limits/large-structure", test_large_structure);
  g_test_add_func ("/limits/deep-nesting", test_deep_nesting);
  g_test_add_func ("/limits/quota", test_quota);
  g_test_add_func ("/limits/cancelled-packing", test_cancelled_packing);
  return g_test_run ();
}
