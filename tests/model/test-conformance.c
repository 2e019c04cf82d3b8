/* ONNX's backend tests: each is a folder with a model, inputs and the outputs to expect.
 *
 * With no arguments it checks those of libonnx-testdata. “model-conformance FOLDER [PATTERN…]”
 * instead reports on the tests in FOLDER whose names match, such as 'test_conv*'. */
#include "gtensor/core/container.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/model/import/import.h"
#include "gtensor/model/run.h"
#include "tests/support/support.h"

#include <locale.h>
#include <math.h>

#define DATA "/usr/share/libonnx-testdata/data"

/* The tolerances of ONNX's own runner. */
#define RELATIVE_TOLERANCE 1e-3
#define ABSOLUTE_TOLERANCE 1e-7

/* The fields of the format's SequenceProto and OptionalProto that hold their contents. */
#define FIELD_TENSOR 3
#define FIELD_SEQUENCE 5

typedef enum
{
  PASSED,
  REFUSED,
  EXCUSED,
  WRONG,
  N_OUTCOMES,
} Outcome;

static const char *const outcome_names[] = { "passed", "refused", "excused", "wrong" };

/* Why a test's stored answer need not be met, or NULL. */
static const char *
find_excuse (const char *name)
{
  static GKeyFile *excuses;
  static char *reason;

  if (excuses == NULL)
    {
      g_autofree char *path =
          g_build_filename (g_getenv ("GTENSOR_SOURCE"), "tests", "model", "excused.ini", NULL);

      excuses = g_key_file_new ();
      ok (g_key_file_load_from_file (excuses, path, G_KEY_FILE_NONE, MUST));
    }
  g_free (reason);
  return reason = g_key_file_get_string (excuses, "excused", name, NULL);
}

/* Messages of sequences and optionals start as that of an opset does, with a text and a number.
 * Their contents are then its unknown fields. */
static GArray *
find_fields (GtImport *import, ProtobufCBinaryData bytes, guint number)
{
  const ProtobufCMessage *message =
      ok (gt_reader_unpack (import->reader, &gt_proto__opset__descriptor, bytes, MUST));
  GArray *fields = g_array_new (FALSE, FALSE, sizeof (ProtobufCBinaryData));

  for (guint i = 0; i < message->n_unknown_fields; i++)
    if (message->unknown_fields[i].tag == number)
      {
        const ProtobufCMessageUnknownField *field = &message->unknown_fields[i];
        gsize prefix = 1;

        while (field->data[prefix - 1] & 0x80)
          prefix++;
        g_array_append_vals (
            fields, &(ProtobufCBinaryData){ field->len - prefix, field->data + prefix }, 1);
      }
  return fields;
}

static gboolean
parse_value (GtImport *import, ProtobufCBinaryData bytes, GtPort port, GtValue *value,
             GError **error)
{
  if (!port.is_optional && port.tag != GT_TAG_LIST)
    {
      GtProto__Tensor *proto =
          gt_reader_unpack (import->reader, &gt_proto__tensor__descriptor, bytes, error);

      /* NumPy had no bfloat16, so older tests store its bits as uint16. */
      if (proto != NULL && port.dtype == GT_BFLOAT16
          && gt_onnx_dtype (proto->data_type, NULL) == GT_UINT16)
        proto->data_type = 16;
      *value = gt_value_take (GT_TAG_TENSOR,
                              proto != NULL ? gt_import_tensor (import, proto, error) : NULL);
      return !gt_value_is_null (value);
    }

  g_autoptr (GArray) fields = find_fields (
      import, bytes, port.is_optional && port.tag == GT_TAG_LIST ? FIELD_SEQUENCE : FIELD_TENSOR);
  if (port.is_optional)
    {
      port.is_optional = FALSE;
      return fields->len == 0
             || parse_value (import, g_array_index (fields, ProtobufCBinaryData, 0), port, value,
                             error);
    }

  port.tag = GT_TAG_TENSOR;
  ok (gt_value_new_list (GT_TAG_TENSOR, NULL, 0, value, MUST));
  for (guint i = 0; i < fields->len; i++)
    {
      g_auto (GtValue) item = GT_NONE;

      if (!parse_value (import, g_array_index (fields, ProtobufCBinaryData, i), port, &item, error))
        return FALSE;
      ok (gt_list_append (value->list, &item, MUST));
    }
  return TRUE;
}

static gboolean
read_values (const char *folder, const char *kind, const GArray *ports, GtValues *values,
             GError **error)
{
  ok (gt_values_init (values, ports->len, MUST));
  for (guint i = 0; i < ports->len; i++)
    {
      g_autofree char *path = g_strdup_printf ("%s/%s_%u.pb", folder, kind, i);
      g_autoptr (GFile) file = g_file_new_for_path (path);
      g_autoptr (GBytes) bytes = g_file_load_bytes (file, NULL, NULL, error);
      if (bytes == NULL)
        return FALSE;

      g_autoptr (GtReader) reader = gt_reader_new (bytes, FALSE, NULL);
      ProtobufCBinaryData data = { g_bytes_get_size (bytes),
                                   (guint8 *) g_bytes_get_data (bytes, NULL) };
      if (!parse_value (&(GtImport){ .reader = reader }, data, *gt_port_at (ports, i),
                        &values->items[i], error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
is_close (double actual, double expected, double tolerance)
{
  return actual == expected || (isnan (actual) && isnan (expected))
         || (isfinite (expected)
             && fabs (actual - expected) <= ABSOLUTE_TOLERANCE + tolerance * fabs (expected));
}

static gboolean
compare_tensors (GtTensor *actual, GtTensor *expected, GError **error)
{
  if (actual->dtype != expected->dtype
      || !gt_ints_equal (gt_tensor_sizes (actual), gt_tensor_sizes (expected)))
    return gt_fail (error, GT_ERROR_SHAPE, "%s %s, not %s %s", gt_dtype_name (actual->dtype),
                    GT_SIZES_TEXT (actual), gt_dtype_name (expected->dtype),
                    GT_SIZES_TEXT (expected));
  g_assert_true (actual->is_contiguous && gt_tensor_is_private (actual));

  gboolean is_exact = gt_dtype_category (actual->dtype) < GT_CATEGORY_FLOAT;
  /* ONNX allows bfloat16 two units in its last place. */
  double tolerance = actual->dtype == GT_BFLOAT16 ? 1.0 / 64 : RELATIVE_TOLERANCE;
  g_autoptr (GtTensor) wide_actual = ok (gt_cpu_clone (actual, GT_COMPLEX128, MUST));
  g_autoptr (GtTensor) wide_expected = ok (gt_cpu_clone (expected, GT_COMPLEX128, MUST));
  const double *a = gt_tensor_data (wide_actual), *e = gt_tensor_data (wide_expected);

  for (gint64 i = 0; i < 2 * actual->numel; i++)
    if (is_exact ? a[i] != e[i] : !is_close (a[i], e[i], tolerance))
      return gt_fail (error, GT_ERROR_ARGUMENT, "element %" PRId64 " is %.9g, not %.9g", i / 2,
                      a[i], e[i]);
  if (is_exact
      && memcmp (gt_tensor_data (actual), gt_tensor_data (expected), gt_tensor_n_bytes (actual))
             != 0)
    return gt_fail (error, GT_ERROR_ARGUMENT, "the low bits differ");
  return TRUE;
}

static gboolean
compare (const GtValue *actual, const GtValue *expected, GError **error)
{
  if (actual->tag != expected->tag)
    return gt_fail (error, GT_ERROR_TYPE, "%s, not %s", gt_tag_name (actual->tag),
                    gt_tag_name (expected->tag));
  if (actual->tag != GT_TAG_LIST)
    return actual->tag == GT_TAG_NONE || compare_tensors (actual->tensor, expected->tensor, error);
  if (actual->container->n_items != expected->container->n_items)
    return gt_fail (error, GT_ERROR_SHAPE, "%zu items, not %zu", actual->container->n_items,
                    expected->container->n_items);
  for (gsize i = 0; i < actual->container->n_items; i++)
    if (!compare (&actual->container->items[i], &expected->container->items[i], error))
      return FALSE;
  return TRUE;
}

static Outcome
run_data_set (GtModel *model, const char *folder, GError **error)
{
  g_auto (GtValues) inputs = { 0 };
  g_auto (GtValues) expected = { 0 };

  if (!read_values (folder, "input", model->inputs, &inputs, error)
      || !read_values (folder, "output", model->outputs, &expected, error))
    return WRONG;

  /* The second run follows a plan, and shows whether the first wrote to an input or a constant. */
  for (int round = 0; round < 2; round++)
    {
      g_auto (GtValues) outputs = { 0 };

      ok (gt_values_init (&outputs, expected.length, MUST));
      if (!gt_model_run (model, inputs.items, outputs.items, NULL, NULL, error))
        return round == 0 ? REFUSED : WRONG;
      for (gsize i = 0; i < outputs.length; i++)
        if (!compare (&outputs.items[i], &expected.items[i], error))
          {
            g_prefix_error (error, "run %d, output %zu: ", round + 1, i);
            return WRONG;
          }
    }
  return PASSED;
}

static Outcome
run_case (const char *folder, const char *name, GError **error)
{
  g_autoptr (GFile) file = g_file_new_build_filename (folder, name, "model.onnx", NULL);
  g_autoptr (GtModel) model = gt_model_new_from_file (file, NULL, error);
  Outcome outcome = model != NULL ? PASSED : REFUSED;

  for (int i = 0; outcome == PASSED; i++)
    {
      g_autofree char *set = g_strdup_printf ("%s/%s/test_data_set_%d", folder, name, i);

      if (i > 0 && !g_file_test (set, G_FILE_TEST_IS_DIR))
        break;
      outcome = run_data_set (model, set, error);
    }
  return outcome == WRONG && find_excuse (name) != NULL ? EXCUSED : outcome;
}

static gboolean
matches (const char *name, char **patterns)
{
  for (char **pattern = patterns; *pattern != NULL; pattern++)
    if (g_pattern_match_simple (*pattern, name))
      return TRUE;
  return patterns[0] == NULL;
}

/* Prints each test that does not pass, then the counts. Gives the share that passed. */
static double
run_folder (const char *folder, char **patterns, int counts[N_OUTCOMES])
{
  g_autoptr (GDir) directory = ok (g_dir_open (folder, 0, MUST));
  g_autoptr (GList) names = NULL;

  for (const char *name; (name = g_dir_read_name (directory)) != NULL;)
    if (matches (name, patterns))
      names = g_list_prepend (names, (char *) g_intern_string (name));
  names = g_list_sort (names, (GCompareFunc) strcmp);

  for (const GList *link = names; link != NULL; link = link->next)
    {
      g_autoptr (GError) error = NULL;
      Outcome outcome = run_case (folder, link->data, &error);

      counts[outcome]++;
      if (outcome != PASSED)
        g_print ("# %s %s: %s\n", outcome_names[outcome], (char *) link->data, error->message);
    }
  g_print ("# %d passed, %d refused, %d excused, %d wrong\n", counts[PASSED], counts[REFUSED],
           counts[EXCUSED], counts[WRONG]);
  return (double) counts[PASSED] / MAX (g_list_length (names), 1);
}

typedef struct
{
  const char *name;
  double least_share;
} Suite;

static void
test_suite (gconstpointer data)
{
  const Suite *suite = data;
  g_autofree char *folder = g_build_filename (DATA, suite->name, NULL);
  int counts[N_OUTCOMES] = { 0 };

  if (!g_file_test (folder, G_FILE_TEST_IS_DIR))
    {
      g_test_skip ("libonnx-testdata is not installed");
      return;
    }
  g_assert_cmpfloat (run_folder (folder, (char *[]){ NULL }, counts), >=, suite->least_share);
  g_assert_cmpint (counts[WRONG], ==, 0);
}

int
main (int argc, char **argv)
{
  static const Suite suites[] = {
    { "node", 0.92 }, { "pytorch-converted", 1 }, { "pytorch-operator", 1 }, { "simple", 0.6 }
  };

  if (argc > 1 && argv[1][0] != '-')
    {
      int counts[N_OUTCOMES] = { 0 };

      setlocale (LC_ALL, "");
      run_folder (argv[1], argv + 2, counts);
      return counts[WRONG] > 0;
    }

  test_init (&argc, &argv);
  for (gsize i = 0; i < G_N_ELEMENTS (suites); i++)
    {
      g_autofree char *path = g_strconcat ("/conformance/", suites[i].name, NULL);

      g_test_add_data_func (path, &suites[i], test_suite);
    }
  return g_test_run ();
}
