/* The ways in which a file can hold a tensor. */
#include "gtensor/base/allocator.h"
#include "tests/model/builder.h"

#include <glib/gstdio.h>
#include <malloc.h>
#include <stdio.h>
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

#define N_LARGE 3000

/* Takes @loaded, whose output must count from 0 to 99 over and over. */
static void
assert_counts (GtModel *loaded)
{
  double values[N_LARGE];

  for (int i = 0; i < N_LARGE; i++)
    values[i] = i % 100;
  assert_gives (loaded, values, N_LARGE);
}

#define assert_large_field(dtype, field)                                                           \
  G_STMT_START                                                                                     \
  {                                                                                                \
    GtProto__Tensor *constant;                                                                     \
    GtProto__Model *proto = make_model (dtype " [" G_STRINGIFY (N_LARGE) "]", &constant);          \
    for (int i = 0; i < N_LARGE; i++)                                                              \
      APPEND (constant, field, i % 100);                                                           \
    assert_counts (load_proto (proto, MUST));                                                      \
    assert_counts (load_in_runs (proto, #field, N_LARGE, MUST));                                   \
    assert_counts (load_in_runs (proto, #field, N_LARGE / 2, MUST));                               \
    assert_counts (load_in_runs (proto, #field, N_LARGE - 1, MUST));                               \
    constant->dims[0]++;                                                                           \
    assert_fails (load_in_runs (proto, #field, N_LARGE, &error), INVALID_FILE, "take");            \
  }                                                                                                \
  G_STMT_END

/* Gives the constant's numbers as ONNX does, packed, in runs of up to @length. */
static GtModel *
load_in_runs (GtProto__Model *proto, const char *name, gsize length, GError **error)
{
  GtProto__Tensor *constant = proto->graph->initializers[0];
  ProtobufCFieldDescriptor field =
      *protobuf_c_message_descriptor_get_field_by_name (constant->base.descriptor, name);
  ProtobufCMessageDescriptor only_field = *constant->base.descriptor;
  GtProto__Tensor run = *constant, rest = *constant;
  gsize width = g_str_has_prefix (name, "float") || g_str_has_prefix (name, "int32") ? 4 : 8;

  field.flags |= PROTOBUF_C_FIELD_FLAG_PACKED;
  only_field.fields = &field;
  only_field.n_fields = 1;
  run.base.descriptor = &only_field;
  G_STRUCT_MEMBER (gsize, &rest, field.quantifier_offset) = 0;
  for (gsize start = 0; start < N_LARGE; start += length)
    {
      G_STRUCT_MEMBER (gsize, &run, field.quantifier_offset) = MIN (length, N_LARGE - start);

      /* The packer takes an unknown field as it is, after its key of one byte. */
      ProtobufCBinaryData packed = pack_message (&run);
      APPEND (&rest.base, unknown_fields,
              ((ProtobufCMessageUnknownField){ field.id, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
                                               packed.len - 1, packed.data + 1 }));
      G_STRUCT_MEMBER (char *, &run, field.offset) += length * width;
    }

  proto->graph->initializers[0] = &rest;
  GtModel *model = load_proto (proto, error);
  proto->graph->initializers[0] = constant;
  return model;
}

/* These are read apart from the rest of the file. */
static void
test_large_fields (void)
{
  assert_large_field ("float32", float_data);
  assert_large_field ("float64", double_data);
  assert_large_field ("int64", int64_data);
  assert_large_field ("int8", int32_data);
  assert_large_field ("uint32", uint64_data);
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
  constant->data_type = 17;
  assert_fails (load_proto (proto, &error), NOT_SUPPORTED, "float8");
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
make_link (const char *root, const char *relative, const char *target)
{
  g_assert_no_errno (symlink (target, make_path (root, relative)));
}

static void
test_download_cache (void)
{
  const char *root = make_root ();

  write_model (root, "blobs/1111", "location=model.data");
  write_data (root, "blobs/2222");
  make_link (root, "snapshots/main/model.onnx", "../../blobs/1111");
  make_link (root, "snapshots/main/model.data", "../../blobs/2222");
  assert_gives (load_path (root, "snapshots/main/model.onnx", MUST), DOUBLES (1, 2));
}

#define REPOSITORY "hub/models--org--name/"

/* As huggingface_hub 2.8 lays it out: a blob of a repository is a file, or a link to a shared one.
 */
static void
test_hub_cache (void)
{
  static const char *const blobs[][2] = {
    { "model", "data" },        { "model", "shared-data" },
    { "shared-model", "data" }, { "shared-model", "shared-data" },
    { "model", "to-token" },    { "shared-model", "to-other-hub" },
  };
  const char *root = make_root ();

  write_data (root, "hub/blobs/.huggingface-shared-blobs");
  write_model (root, "hub/blobs/11/1111", "location=m.data");
  write_data (root, "hub/blobs/22/2222");
  write_model (root, REPOSITORY "blobs/model", "location=m.data");
  write_data (root, REPOSITORY "blobs/data");
  write_data (root, "hub/some/private/token");
  write_data (root, "other/models--org--name/blobs/data");
  make_link (root, REPOSITORY "blobs/shared-model", "../../blobs/11/1111");
  make_link (root, REPOSITORY "blobs/shared-data", "../../blobs/22/2222");
  make_link (root, REPOSITORY "blobs/to-token", "../../some/private/token");
  make_link (root, REPOSITORY "blobs/to-other-hub", "../../../other/models--org--name/blobs/data");

  for (gsize i = 0; i < G_N_ELEMENTS (blobs); i++)
    {
      g_autofree char *model = g_strdup_printf (REPOSITORY "snapshots/%zu/m.onnx", i);
      g_autofree char *data = g_strdup_printf (REPOSITORY "snapshots/%zu/m.data", i);

      make_link (root, model, keep_memory (g_strconcat ("../../blobs/", blobs[i][0], NULL)));
      make_link (root, data, keep_memory (g_strconcat ("../../blobs/", blobs[i][1], NULL)));
      if (g_str_has_prefix (blobs[i][1], "to-"))
        assert_fails (load_path (root, model, &error), INVALID_FILE, "leads out");
      else
        assert_gives (load_path (root, model, MUST), DOUBLES (1, 2));
    }

  /* A model from elsewhere may not read the cache. */
  make_link (root, "model/w", "../hub/blobs/22/2222");
  assert_fails (load_external (root, "location=w", &error), INVALID_FILE, "leads out");
}

/* In place, as numpy.save() and cp do. */
static void
overwrite (const char *path, gconstpointer data, gsize n_bytes)
{
  FILE *file = fopen (path, "w");

  g_assert_cmpuint (fwrite (data, 1, n_bytes, file), ==, n_bytes);
  g_assert_no_errno (fclose (file));
}

/* Writes m.onnx, with its initializers in m.data if @is_external. Returns the file that has them.
 */
static const char *
write_weights (const char *root, const char *text, gboolean is_external)
{
  GtProto__Model *proto = parse_model (text);
  g_autoptr (GByteArray) data = g_byte_array_new ();

  for (gsize i = 0; is_external && i < proto->graph->n_initializers; i++)
    {
      GtProto__Tensor *weight = proto->graph->initializers[i];
      char *entries[] = { "location", "m.data", "offset",
                          keep_memory (g_strdup_printf ("%u", data->len)) };

      for (gsize k = 0; k < G_N_ELEMENTS (entries); k += 2)
        {
          GtProto__Entry *entry = APPEND (weight, external_data, NEW_MESSAGE (entry));

          entry->key = entries[k];
          entry->value = entries[k + 1];
        }
      g_byte_array_append (data, weight->raw_data.data, weight->raw_data.len);
      weight->has_raw_data = FALSE;
      weight->has_data_location = weight->data_location = 1;
    }

  ProtobufCBinaryData packed = pack_message (proto);
  overwrite (make_path (root, "m.onnx"), packed.data, packed.len);
  if (is_external)
    overwrite (make_path (root, "m.data"), data->data, data->len);
  return make_path (root, is_external ? "m.data" : "m.onnx");
}

static void
test_rewritten_after_load (gconstpointer is_external)
{
  const char *root = make_root ();
  g_autoptr (GString) text = g_string_new (NULL);

  g_string_printf (text, "out w; const w float32 [%d]", N_LARGE);
  for (int i = 0; i < N_LARGE; i++)
    g_string_append_printf (text, " %d", i % 100);

  const char *path = write_weights (root, g_string_append_c (text, ';')->str, is_external != NULL);
  g_autoptr (GtModel) model = ok (load_path (root, "m.onnx", MUST));
  overwrite (path, keep_memory (g_malloc0 (8 * N_LARGE)), 8 * N_LARGE);
  assert_counts (gt_ref (model));
  overwrite (path, "", 0);
  assert_counts (gt_ref (model));
}

typedef struct
{
  const char *path;
  gsize n_bytes;
} Rewrite;

static void
rewrite_once_begun (double fraction, gpointer data)
{
  Rewrite *rewrite = data;

  if (fraction > 0 && rewrite->path != NULL)
    overwrite (g_steal_pointer (&rewrite->path), keep_memory (g_malloc0 (rewrite->n_bytes + 1)),
               rewrite->n_bytes);
}

static void
test_rewritten_during_load (gconstpointer is_external)
{
  const char *root = make_root ();
  g_autoptr (GFile) file = g_file_new_build_filename (root, "m.onnx", NULL);

  for (int is_cut = 0; is_cut < 2; is_cut++)
    {
      const char *path = write_weights (
          root, "const a float32 [5000]; const b float32 [5000]; out a,b;", is_external != NULL);
      GStatBuf status;

      g_assert_no_errno (g_stat (path, &status));
      Rewrite rewrite = { path, is_cut ? 0 : status.st_size };
      assert_fails (gt_model_new_from_file (
                        file, &(GtProgress){ NULL, rewrite_once_begun, &rewrite }, &error),
                    INVALID_FILE, "the file has changed");
    }
}

static gsize
read_memory_status (const char *key)
{
  g_autofree char *status = NULL;

  ok (g_file_get_contents ("/proc/self/status", &status, NULL, MUST));
  return g_ascii_strtoull (strstr (status, key) + strlen (key), NULL, 10) * 1024;
}

static void
assert_held_once (const char *text, gboolean is_external)
{
  const char *root = make_root ();
  GStatBuf status;

  g_assert_no_errno (g_stat (write_weights (root, text, is_external), &status));
  gt_allocator_trim ();
  /* This resets the peak. */
  overwrite ("/proc/self/clear_refs", "5", 1);

  gsize before = read_memory_status ("VmRSS:");
  gt_unref (ok (load_path (root, "m.onnx", MUST)));
  g_assert_cmpuint (read_memory_status ("VmHWM:") - before, <, status.st_size * 13 / 10);
}

static void
test_held_once (gconstpointer is_external)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  g_test_skip ("a sanitizer holds on to freed memory");
  return;
#endif
  g_autoptr (GString) layers = g_string_new ("in x;");

  /* Meson has free() write to every page. */
  mallopt (M_PERTURB, 0);
  /* In sizes that differ, so that few freed blocks can be used again. */
  for (int i = 0; i < 24; i++)
    g_string_append_printf (layers, "const w%d float32 [%d,256]; y%d = MatMul x w%d; out y%d;", i,
                            500 + 150 * i, i, i, i);
  assert_held_once (layers->str, is_external != NULL);
  assert_held_once ("in i; const w float32 [8000000]; y = Gather w i; out y;", is_external != NULL);
  if (is_external == NULL)
    assert_held_once (
        "in p; y = If p then_branch={ const w float32 [8000000]; out w; } else_branch={ out p; }; out y;",
        FALSE);
}

static void
add_for_both_places (const char *name, GTestDataFunc test)
{
  g_autofree char *inside = g_strdup_printf ("/weights/%s/inside", name);
  g_autofree char *external = g_strdup_printf ("/weights/%s/external", name);

  g_test_add_data_func (inside, NULL, test);
  g_test_add_data_func (external, GINT_TO_POINTER (TRUE), test);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/weights/typed-fields", test_typed_fields);
  g_test_add_func ("/weights/large-fields", test_large_fields);
  g_test_add_func ("/weights/wrong-sizes", test_wrong_sizes);
  g_test_add_func ("/weights/sparse", test_sparse);
  g_test_add_func ("/weights/external", test_external);
  g_test_add_func ("/weights/external-stays-in-folder", test_external_stays_in_folder);
  g_test_add_func ("/weights/download-cache", test_download_cache);
  g_test_add_func ("/weights/hub-cache", test_hub_cache);
  add_for_both_places ("rewritten-after-load", test_rewritten_after_load);
  add_for_both_places ("rewritten-during-load", test_rewritten_during_load);
  add_for_both_places ("held-once", test_held_once);
  return g_test_run ();
}
