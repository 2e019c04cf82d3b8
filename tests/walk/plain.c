/* Samples of numbers, strings, files and GLib's types. */
#include "tests/walk/walk.h"

#include <glib/gstdio.h>
#include <math.h>

static void
add_numbers (void)
{
  enum
  {
    N_TAME_INTEGERS = 6,
    N_TAME_REALS = 2
  };
  static const gint64 integers[] = {
    1,
    0,
    3,
    2,
    -1,
    /* The lowest sample rate. */
    1000,
    -2,
    4,
    9,
    16,
    17,
    -17,
    65536,
    G_MAXINT,
    G_MININT,
    G_MAXINT + 1LL,
    1LL << 32,
    1LL << 40,
    1LL << 58,
    1LL << 62,
    G_MAXINT64 - 1,
    G_MAXINT64,
    G_MININT64 + 1,
    G_MININT64,
  };
  static const double reals[] = {
    0.5,  1,    0,           -0.0,         -1,       3,         5e-324, 1e-40,
    1e19, 1e39, G_MAXDOUBLE, -G_MAXDOUBLE, INFINITY, -INFINITY, NAN,
  };

  for (guint i = 0; i < G_N_ELEMENTS (integers); i++)
    sample_add ((Sample){ g_strdup_printf ("%" G_GINT64_FORMAT, integers[i]), G_TYPE_INT64,
                          i < N_TAME_INTEGERS ? TAME : 0, .constant.v_int64 = integers[i] });
  for (guint i = 0; i < G_N_ELEMENTS (reals); i++)
    sample_add ((Sample){ g_strdup_printf ("%g", reals[i]), G_TYPE_DOUBLE,
                          i < N_TAME_REALS ? TAME : 0, .constant.v_double = reals[i] });
  sample_add ((Sample){ "FALSE", G_TYPE_BOOLEAN, TAME, .constant.v_boolean = FALSE });
  sample_add ((Sample){ "TRUE", G_TYPE_BOOLEAN, TAME, .constant.v_boolean = TRUE });
  /* C and Vala take any other number as true. */
  sample_add ((Sample){ "-2", G_TYPE_BOOLEAN, 0, .constant.v_boolean = -2 });
}

static void
add_string (const char *text, Traits traits)
{
  g_autofree char *escaped = g_strescape (text, NULL);

  sample_add ((Sample){ g_strdup_printf ("\"%.60s\"", escaped), G_TYPE_STRING,
                        g_utf8_validate (text, -1, NULL) ? traits : MALFORMED,
                        .constant.v_pointer = (gpointer) text });
}

static void
add_strings (void)
{
  /* Names, operators, subscripts and equations. */
  static const char *const tame[] = { "x", "weight", "neg", "0", "ij", "/walk/relu.onnx" };
  static const char *const odd[] = {
    "",
    " ",
    ".",
    "x.",
    "0.weight",
    "__metadata__",
    "../x",
    "%s%n",
    "\n\"\\",
    "größe 名",
    "\xff\xfe",
    "x\xc3",
    "add",
    "cat",
    "sum",
    "zeros",
    "reshape",
    "unstack",
    "topk",
    "fill",
    "einsum",
    "randperm",
    "cast",
    "gelu",
    "bernoulli",
    "leaky_relu",
    "index",
    ":",
    "...",
    "..., ...",
    "::0",
    "::-1",
    "None",
    "?",
    "?, ?",
    ":, ?",
    "?, None, ?",
    "..., ?",
    ",",
    "-",
    "9223372036854775807",
    "-9223372036854775808",
    "99999999999999999999",
    "::-9223372036854775808",
    "-9223372036854775808:9223372036854775807:9223372036854775807",
    "None, None, None, None, None, None, None, None, None, None, None, None, None, None, None, None",
    "->",
    "ii",
    "ii->i",
    "ij,jk",
    "ij,jk->ik",
    "i,j,k",
    "ij,ij,ij->",
    "...i,...i",
    "ij->ijj",
    "...->...",
    "ab,cd,ef",
    "abcdefghijklmnop,qrstuvwxyzABCDEF",
  };

  for (guint i = 0; i < G_N_ELEMENTS (tame); i++)
    add_string (tame[i], TAME);
  for (guint i = 0; i < G_N_ELEMENTS (odd); i++)
    add_string (odd[i], 0);
  add_string (g_strnfill (70000, 'i'), 0);
}

static GTensorArchive *
make_filled_archive (void)
{
  GTensorArchive *archive = keep_object (g_tensor_archive_new ());

  g_assert_true (g_tensor_archive_set_tensor (
      archive, "x", sample_make (sample_find_tame (G_TYPE_TENSOR)).v_pointer, NULL));
  return archive;
}

static gpointer
make_archive (const Sample *sample)
{
  return make_filled_archive ();
}

/* One that has taken a step, and so has averages. */
static gpointer
make_optimizer (const Sample *sample)
{
  GTensorModule *layer = keep_object (g_tensor_linear_new (3, 3, TRUE, NULL));
  GTensorOptimizer *optimizer =
      keep_object (g_tensor_optimizer_new_adamw (layer, 0.1, 0, 0.9, 0.9, 1e-8, NULL));
  GTensor *weight = keep_object (g_tensor_module_get_parameter (layer, "weight"));

  g_assert_true (
      g_tensor_set_grad (weight, sample_make (sample_find_tame (G_TYPE_TENSOR)).v_pointer, NULL));
  g_assert_true (g_tensor_optimizer_step (optimizer, NULL));
  return optimizer;
}

static gpointer
make_checkpoint (const Sample *sample)
{
  GTensorArchive *archive = keep_object (g_tensor_archive_new ());

  g_assert_true (g_tensor_optimizer_save_state (make_optimizer (NULL), archive, NULL));
  return archive;
}

static gpointer
make_gguf_archive (const Sample *sample)
{
  static const char block[34];
  GTensorArchive *archive = keep_object (g_tensor_archive_new ());
  g_autoptr (GBytes) blocks = g_bytes_new_static (block, sizeof block);
  g_autoptr (GTensor) row = g_quantized_tensor_new_from_blocks (blocks, (gint64[]){ 1, 32 }, 2,
                                                                G_TENSOR_QUANTIZATION_Q8_0, NULL);

  g_assert_true (g_tensor_archive_set_tensor (archive, "x", row, NULL));
  g_assert_true (g_tensor_archive_set_metadata_value (
      archive, "x", g_variant_new_parsed ("[<['x']>, <[0.5]>]"), NULL));
  return archive;
}

/* Half a second at 8 kHz, which swells and fades, so that it passes for a voice. */
GBytes *
new_wav (void)
{
  static const char header[44] =
      "RIFF\xc4\x0f\0\0WAVEfmt \x10\0\0\0\1\0\1\0\x40\x1f\0\0\x40\x1f\0\0\1\0\x08\0"
      "data\xa0\x0f\0";
  guint8 file[sizeof header + 4000];

  memcpy (file, header, sizeof header);
  for (int i = 0; i < 4000; i++)
    file[sizeof header + i] = 128 + (i % 64 - 32) * MAX (1500 - ABS (i - 2000), 0) / 1500;
  return g_bytes_new (file, sizeof file);
}

/* The content that suits a file of that name. */
static gpointer
make_bytes (const Sample *sample)
{
  static const char zeros[36];
  const char *name = sample->data;
  GBytes *bytes;

  if (g_str_has_suffix (name, ".onnx"))
    bytes = g_resources_lookup_data ("/walk/relu.onnx", 0, NULL);
  else if (g_str_has_suffix (name, ".png"))
    bytes = g_resources_lookup_data ("/walk/bag.png", 0, NULL);
  else if (g_str_has_suffix (name, ".wav"))
    bytes = new_wav ();
  else if (g_str_has_suffix (name, ".gguf"))
    bytes =
        g_tensor_archive_to_bytes (make_gguf_archive (NULL), G_TENSOR_ARCHIVE_FORMAT_GGUF, NULL);
  else if (g_str_has_suffix (name, ".safetensors"))
    bytes = g_tensor_archive_to_bytes (make_filled_archive (), G_TENSOR_ARCHIVE_FORMAT_SAFETENSORS,
                                       NULL);
  else if (g_str_has_suffix (name, ".npz"))
    bytes = g_tensor_archive_to_bytes (make_filled_archive (), G_TENSOR_ARCHIVE_FORMAT_NPZ, NULL);
  else if (g_str_equal (name, "unaligned"))
    bytes = g_bytes_new_static (zeros + 1, 4);
  else
    bytes = g_bytes_new (zeros, g_str_equal (name, "zeros") ? sizeof zeros : 0);
  return keep (bytes, (GDestroyNotify) g_bytes_unref);
}

/* An earlier call may have saved over the file. */
static gpointer
make_path (const Sample *sample)
{
  GBytes *bytes = make_bytes (sample);

  g_unlink (sample->data);
  g_assert_true (g_file_set_contents_full (sample->data, g_bytes_get_data (bytes, NULL),
                                           g_bytes_get_size (bytes), G_FILE_SET_CONTENTS_NONE, 0600,
                                           NULL));
  return (gpointer) sample->data;
}

static gpointer
make_file (const Sample *sample)
{
  return keep_object (g_file_new_for_path (sample_make (sample->inner).v_pointer));
}

static gpointer
make_file_without_path (const Sample *sample)
{
  return keep_object (g_file_new_for_uri (sample->label));
}

void
add_path (Sample sample)
{
  const Sample *path = sample_add (sample);

  sample_add ((Sample){ path->label, G_TYPE_FILE, path->traits, make_file, .inner = path });
}

/* Every path is inside the scratch folder, which is the current one. */
static void
add_files (void)
{
  static const char *const present[] = { "a.safetensors", "a.onnx",    "a.png",
                                         "a.npz",         "a.wav",     "a.gguf",
                                         "zeros",         "empty.npy", "unaligned" };
  const char *const others[] = { "",
                                 ".",
                                 "missing/a.npy",
                                 "zeros/a.png",
                                 "new.jpg",
                                 "a b %s é.safetensors.index.json",
                                 "\xff.npz",
                                 "\xff/a.onnx",
                                 g_strnfill (5000, 'n') };

  for (guint i = 0; i < G_N_ELEMENTS (present); i++)
    {
      sample_add ((Sample){ present[i], G_TYPE_BYTES, TAME, make_bytes, .data = present[i] });
      add_path ((Sample){ present[i], TYPE_PATH, TAME, make_path, .data = present[i] });
    }
  for (guint i = 0; i < G_N_ELEMENTS (others); i++)
    {
      g_autofree char *escaped = g_strescape (others[i], NULL);

      add_path ((Sample){ g_strdup_printf ("\"%.60s\"", escaped), TYPE_PATH,
                          .constant.v_pointer = (gpointer) others[i] });
    }
  sample_add ((Sample){ "resource:///walk/bag.png", G_TYPE_FILE, 0, make_file_without_path });
  sample_add ((Sample){ "unknown:a.npy", G_TYPE_FILE, 0, make_file_without_path });
  sample_add ((Sample){ "an archive with x", G_TYPE_TENSOR_ARCHIVE, TAME, make_archive });
  sample_add ((Sample){ "a quantized archive", G_TYPE_TENSOR_ARCHIVE, TAME, make_gguf_archive });
  sample_add ((Sample){ "a checkpoint", G_TYPE_TENSOR_ARCHIVE, TAME, make_checkpoint });
  sample_add ((Sample){ "AdamW", G_TYPE_TENSOR_OPTIMIZER, TAME, make_optimizer });
}

static gpointer
make_variant (const Sample *sample)
{
  return keep (g_variant_parse (NULL, sample->label, NULL, NULL, NULL),
               (GDestroyNotify) g_variant_unref);
}

/* Holds the inner sample, or else the default of its type, which for most is NULL. */
static gpointer
make_gvalue (const Sample *sample)
{
  GValue *value = g_new0 (GValue, 1);

  if (sample->constant.v_size != 0)
    g_value_init (value, sample->constant.v_size);
  if (sample->inner != NULL)
    value->data[0].v_pointer =
        type_copy (sample->inner->gtype, sample_make (sample->inner).v_pointer);
  type_keep (G_TYPE_VALUE, value);
  return value;
}

static void
add_dynamic_values (void)
{
  static const char *const variants[] = {
    "1",
    "uint64 18446744073709551615",
    "nan",
    "'x'",
    "()",
    "@mi nothing",
    "@av []",
    "[1, 2]",
    "b'x'",
    "<<(1, 'x')>>",
    "handle 1",
    "{'x': <1>}",
    "{1.5: 1, nan: 2}",
    "{1, 2}",
    "@a{sv} {}",
    "{'x': 1, 'x': 2}",
    "objectpath '/x'",
  };
  const GType gtypes[] = {
    G_TYPE_INT64,        0,
    G_TYPE_CHAR,         G_TYPE_UINT64,
    G_TYPE_FLOAT,        G_TYPE_STRING,
    G_TYPE_POINTER,      G_TYPE_GTYPE,
    G_TYPE_PARAM,        G_TYPE_OBJECT,
    G_TYPE_VARIANT,      G_TYPE_STRV,
    G_TYPE_BYTES,        G_TYPE_VALUE,
    G_TYPE_ERROR,        G_TYPE_FILE,
    G_TYPE_FILE_TYPE,    G_TYPE_FILE_COPY_FLAGS,
    G_TYPE_TENSOR,       G_TYPE_IVALUE,
    G_TYPE_STORAGE,      G_TYPE_TENSOR_FUTURE,
    G_TYPE_TENSOR_DTYPE,
  };

  for (guint i = 0; i < G_N_ELEMENTS (variants); i++)
    sample_add ((Sample){ variants[i], G_TYPE_VARIANT, i == 0 ? TAME : 0, make_variant });
  for (guint i = 0; i < G_N_ELEMENTS (gtypes); i++)
    {
      const char *name = gtypes[i] != 0 ? g_type_name (gtypes[i]) : "no type";
      const Sample *inner =
          gtypes[i] != 0 && gtypes[i] != G_TYPE_POINTER ? sample_find_tame (gtypes[i]) : NULL;

      sample_add ((Sample){ g_strdup_printf ("an unset %s", name), G_TYPE_VALUE, i == 0 ? TAME : 0,
                            make_gvalue, .constant.v_size = gtypes[i] });
      if (inner != NULL)
        sample_add ((Sample){ g_strdup_printf ("a %s", name), G_TYPE_VALUE, 0, make_gvalue,
                              .constant.v_size = gtypes[i], .inner = inner });
    }
}

static gpointer
make_cancellable (const Sample *sample)
{
  GCancellable *cancellable = keep_object (g_cancellable_new ());

  if (!(sample->traits & TAME))
    g_cancellable_cancel (cancellable);
  return cancellable;
}

static gpointer
make_error (const Sample *sample)
{
  return keep (g_error_new_literal (G_IO_ERROR, sample->constant.v_int, sample->data),
               (GDestroyNotify) g_error_free);
}

/* The result of somebody else's call, on the instance or on nothing. */
static gpointer
make_foreign_result (const Sample *sample)
{
  gboolean has_source = sample->constant.v_boolean && passed_objects->len > 0;
  GTask *task = g_task_new (has_source ? passed_objects->pdata[0] : NULL, NULL, NULL, NULL);

  g_task_return_int (task, 1);
  return keep_object (task);
}

void
add_plain_samples (void)
{
  add_numbers ();
  add_strings ();
  add_files ();
  sample_add ((Sample){ "a pointer", G_TYPE_POINTER, TAME, .constant.v_pointer = &samples });
  sample_add ((Sample){ "a cancellable", G_TYPE_CANCELLABLE, TAME, make_cancellable });
  sample_add ((Sample){ "a cancelled one", G_TYPE_CANCELLABLE, 0, make_cancellable });
  sample_add ((Sample){ "an error", G_TYPE_ERROR, TAME, make_error, .data = "%s%n" });
  sample_add ((Sample){ "an odd error", G_TYPE_ERROR, 0, make_error, .constant.v_int = G_MININT,
                        .data = "" });
  sample_add ((Sample){ "a foreign task", G_TYPE_TASK, TAME, make_foreign_result });
  sample_add ((Sample){ "a foreign task of the instance", G_TYPE_TASK, TAME, make_foreign_result,
                        .constant.v_boolean = TRUE });
  add_dynamic_values ();
}
