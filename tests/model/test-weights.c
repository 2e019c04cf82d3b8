/* The ways in which a file can hold a tensor. */
#include "tests/model/builder.h"

#include <glib/gstdio.h>
#include <unistd.h>

/* A model that gives its one constant, which has no data yet. */
static GtProto__Model *
make_model (const char *type, GtProto__Tensor **constant)
{
  g_autofree char *text = g_strdup_printf ("const w %s; out w;", type);
  GtProto__Model *proto = parse_model (text);

  *constant = proto->graph->initializers[0];
  (*constant)->has_raw_data = FALSE;
  return proto;
}

/* Takes @loaded. */
static void
assert_gives (GtModel *loaded, const double *values, gsize n_values)
{
  g_autoptr (GtModel) model = ok (loaded);

  assert_values (ok (run_model (model, NULL, MUST))[0].tensor, values, n_values);
}

#define assert_field(type, field, first, second, ...)                                              \
  G_STMT_START                                                                                     \
  {                                                                                                \
    GtProto__Tensor *constant;                                                                     \
    GtProto__Model *proto = make_model (type, &constant);                                          \
    APPEND (constant, field, first);                                                               \
    assert_fails (load_proto (proto, &error), INVALID_FILE, "2 numbers, not 1");                   \
    APPEND (constant, field, second);                                                              \
    assert_gives (load_proto (proto, MUST), DOUBLES (__VA_ARGS__));                                \
  }                                                                                                \
  G_STMT_END

static void
test_typed_fields (void)
{
  assert_field ("float32 [2]", float_data, 0.5f, -2, 0.5, -2);
  assert_field ("float64 [2]", double_data, 0.1, -2, 0.1, -2);
  assert_field ("int64 [2]", int64_data, -5000000000, 1, -5e9, 1);
  assert_field ("int32 [2]", int32_data, -70000, 1, -70000, 1);
  assert_field ("int8 [2]", int32_data, -128, 127, -128, 127);
  assert_field ("uint16 [2]", int32_data, 65535, 1, 65535, 1);
  assert_field ("uint32 [2]", uint64_data, 4000000000, 1, 4e9, 1);
  assert_field ("uint64 [2]", uint64_data, 5000000000, 1, 5e9, 1);
  assert_field ("float16 [2]", int32_data, 0x3c00, 0xc100, 1, -2.5);
  assert_field ("bfloat16 [2]", int32_data, 0x3f80, 0xc020, 1, -2.5);
  assert_field ("bool [2]", int32_data, 0, 2, 0, 1);
}

static void
test_wrong_sizes (void)
{
  GtProto__Model *proto = parse_model ("const w float32 [2]; out w;");
  GtProto__Tensor *constant = proto->graph->initializers[0];

  constant->dims[0] = (gint64) 1 << 40;
  assert_fails (load_proto (proto, &error), INVALID_FILE,
                "tensor “w”: sizes [1099511627776] of float32 take 4398046511104 bytes, not 8");
  constant->dims[0] = -2;
  assert_fails (load_proto (proto, &error), SHAPE, "tensor “w”");
  constant->data_type = 22;
  assert_fails (load_proto (proto, &error), NOT_SUPPORTED, "int4");
}

static GtModel *
load_sparse (const char *indices, GtInts sizes, GError **error)
{
  g_autofree char *text =
      g_strdup_printf ("const w float32 [2] 5 7; const i int64 %s; out w;", indices);
  GtProto__Model *proto = parse_model (text);
  GtProto__SparseTensor *sparse =
      APPEND (proto->graph, sparse_initializers, NEW_MESSAGE (sparse_tensor));

  sparse->values = proto->graph->initializers[0];
  sparse->indices = proto->graph->initializers[1];
  sparse->dims = (gint64 *) sizes.values;
  sparse->n_dims = sizes.length;
  proto->graph->n_initializers = 0;
  return load_proto (proto, error);
}

static void
test_sparse (void)
{
  assert_gives (load_sparse ("[2] 1 5", GT_INTS (2, 3), MUST), DOUBLES (0, 5, 0, 0, 0, 7));
  assert_gives (load_sparse ("[2,2] 0 2 1 0", GT_INTS (2, 3), MUST), DOUBLES (0, 0, 5, 7, 0, 0));
  assert_fails (load_sparse ("[2] 1 6", GT_INTS (2, 3), &error), INVALID_FILE,
                "index 6 is outside");
  assert_fails (load_sparse ("[2,2] 0 3 1 0", GT_INTS (2, 3), &error), INVALID_FILE,
                "index 3 is outside");
  assert_fails (load_sparse ("[3] 0 1 2", GT_INTS (2, 3), &error), INVALID_FILE,
                "do not fit 2 values");
  assert_fails (load_sparse ("[2] 0 1", GT_INTS (1 << 20, 1 << 20), &error), NOT_SUPPORTED,
                "limit");
}

/* A model whose two int16 are elsewhere. @entries is a list such as "location=a offset=2". */
static GtProto__Model *
make_external (const char *entries)
{
  GtProto__Tensor *constant;
  GtProto__Model *proto = make_model ("int16 [2]", &constant);

  constant->has_data_location = constant->data_location = 1;
  for (char **word = split_words (entries, " ="); *word != NULL; word += 2)
    {
      GtProto__Entry *entry = APPEND (constant, external_data, NEW_MESSAGE (entry));

      entry->key = word[0];
      entry->value = word[1];
    }
  return proto;
}

static void
remove_path (gpointer path)
{
  g_assert_no_errno (g_remove (path));
}

/* Makes the folders on the way. All goes when the test ends. */
static char *
make_path (const char *root, const char *relative)
{
  char *path = (char *) root;

  for (char **part = split_words (relative, "/"); *part != NULL; part++)
    {
      path = keep_memory (g_build_filename (path, *part, NULL));
      if (g_file_test (path, G_FILE_TEST_EXISTS))
        continue;
      g_test_queue_destroy (remove_path, path);
      if (part[1] != NULL)
        g_assert_no_errno (g_mkdir (path, 0700));
    }
  return path;
}

static const char *
make_root (void)
{
  char *root = keep_memory (ok (g_dir_make_tmp (NULL, MUST)));

  g_test_queue_destroy (remove_path, root);
  return root;
}

static void
write_data (const char *root, const char *relative)
{
  ok (g_file_set_contents (make_path (root, relative), "\1\0\2\0\3\0", 6, MUST));
}

static void
write_model (const char *root, const char *relative, const char *entries)
{
  ProtobufCBinaryData packed = pack_message (make_external (entries));

  ok (g_file_set_contents (make_path (root, relative), (const char *) packed.data,
                           (gssize) packed.len, MUST));
}

static GtModel *
load_path (const char *root, const char *relative, GError **error)
{
  g_autoptr (GFile) file = g_file_new_build_filename (root, relative, NULL);

  return gt_model_new_from_file (file, NULL, error);
}

static GtModel *
load_external (const char *root, const char *entries, GError **error)
{
  write_model (root, "model/model.onnx", entries);
  return load_path (root, "model/model.onnx", error);
}

static void
test_external (void)
{
  const char *root = make_root ();
  g_autoptr (GError) absent = NULL;

  write_data (root, "model/données/w");
  assert_gives (load_external (root, "location=données/w", MUST), DOUBLES (1, 2));
  assert_gives (load_external (root, "offset=2 length=4 location=./données/w", MUST),
                DOUBLES (2, 3));
  assert_gives (load_external (root, "location=données/w offset=1", MUST), DOUBLES (512, 768));

  assert_fails (load_external (root, "location=données/w offset=3", &error), INVALID_FILE,
                "ends at byte 7, but the file has only 6");
  assert_fails (load_external (root, "location=données/w offset=-1", &error), INVALID_FILE,
                "“offset” is “-1”");
  assert_fails (load_external (root, "location=données/w length=6", &error), INVALID_FILE,
                "6 bytes, but the tensor takes 4");
  assert_fails (load_proto (make_external ("location=w"), &error), NOT_SUPPORTED,
                "loaded from its file");
  g_assert_null (load_external (root, "location=absent", &absent));
  g_assert_error (absent, G_IO_ERROR, G_IO_ERROR_NOT_FOUND);
  assert_contains (absent->message, "tensor “w”: external data “absent”");
}

static void
test_external_stays_in_folder (void)
{
  const char *root = make_root ();
  g_autofree char *absolute = g_strdup_printf ("location=%s/model/w", root);

  write_data (root, "model/w");
  write_data (root, "model-other/w");
  g_assert_no_errno (symlink ("w", make_path (root, "model/near")));
  g_assert_no_errno (symlink ("../model-other/w", make_path (root, "model/far")));
  g_assert_no_errno (symlink ("../model-other", make_path (root, "model/folder")));
  g_assert_no_errno (symlink ("model", make_path (root, "alias")));

  assert_gives (load_external (root, "location=near", MUST), DOUBLES (1, 2));
  assert_gives (load_path (root, "alias/model.onnx", MUST), DOUBLES (1, 2));
  assert_fails (load_external (root, absolute, &error), INVALID_FILE, "must be relative");
  assert_fails (load_external (root, "location=../model-other/w", &error), INVALID_FILE,
                "within the model's folder");
  assert_fails (load_external (root, "location=far", &error), INVALID_FILE, "leads out");
  assert_fails (load_external (root, "location=folder/w", &error), INVALID_FILE, "leads out");
}

static void
test_download_cache (void)
{
  const char *root = make_root ();

  write_model (root, "blobs/1111", "location=model.data");
  write_data (root, "blobs/2222");
  g_assert_no_errno (symlink ("../../blobs/1111", make_path (root, "snapshots/main/model.onnx")));
  g_assert_no_errno (symlink ("../../blobs/2222", make_path (root, "snapshots/main/model.data")));
  assert_gives (load_path (root, "snapshots/main/model.onnx", MUST), DOUBLES (1, 2));
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/weights/typed-fields", test_typed_fields);
  g_test_add_func ("/weights/wrong-sizes", test_wrong_sizes);
  g_test_add_func ("/weights/sparse", test_sparse);
  g_test_add_func ("/weights/external", test_external);
  g_test_add_func ("/weights/external-stays-in-folder", test_external_stays_in_folder);
  g_test_add_func ("/weights/download-cache", test_download_cache);
  return g_test_run ();
}
