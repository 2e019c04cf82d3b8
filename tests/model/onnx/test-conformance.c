/* ONNX's backend tests: each is a folder with a model, inputs and the outputs to expect.
 *
 * A list in conformance/ names each test that does not pass. Any other that fails, and any listed
 * one that does not fail as the list says, is an error.
 *
 * With no arguments it checks those of libonnx-testdata. “model-conformance LIST FOLDER [PATTERN…]”
 * instead checks the tests in FOLDER whose names match, such as 'test_conv*'. */
#include "gtensor/core/value/container.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/model/onnx/import/import.h"
#include "gtensor/model/run.h"
#include "tests/support/support.h"

#include <json-glib/json-glib.h>
#include <locale.h>
#include <math.h>

#define DATA "/usr/share/libonnx-testdata/data"
/* Each release has other tests and answers. This many are in the one that debian-12.txt is for. */
#define N_DEBIAN_NODE_TESTS 932

/* The fields of the format's SequenceProto and OptionalProto that hold their contents. */
#define FIELD_TENSOR 3
#define FIELD_SEQUENCE 5

typedef enum
{
  PASSED,
  REFUSED,
  DISPUTED,
  RANDOM,
  WRONG,
  N_OUTCOMES,
} Outcome;

static const char *const outcome_names[] = { "passed", "refused", "disputed", "random", "wrong" };

typedef struct
{
  double relative, absolute;
} Tolerance;

/* A list has lines of “OUTCOME: REASON”, each followed by indented names. The table gives that line
 * for each name. The reason for a refusal is a part of its message. */
static GHashTable *
read_list (const char *path)
{
  GHashTable *list = g_hash_table_new (g_str_hash, g_str_equal);
  g_autofree char *text = NULL;
  const char *heading = NULL;

  ok (g_file_get_contents (path, &text, NULL, MUST));
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  for (char **line = lines; *line != NULL; line++)
    if (g_ascii_isalpha (**line))
      heading = g_intern_string (*line);
    else if (**line == ' ')
      {
        g_auto (GStrv) names = g_strsplit (g_strstrip (*line), " ", -1);

        for (char **name = names; *name != NULL; name++)
          g_assert_true (
              g_hash_table_insert (list, (char *) g_intern_string (*name), (char *) heading));
      }
  return list;
}

/* Those of ONNX's own runner, which a test's data.json may replace. */
static Tolerance
read_tolerance (const char *folder)
{
  g_autofree char *path = g_build_filename (folder, "data.json", NULL);
  g_autoptr (JsonParser) parser = json_parser_new ();

  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return (Tolerance){ 1e-3, 1e-7 };
  ok (json_parser_load_from_file (parser, path, MUST));

  JsonObject *data = json_node_get_object (json_parser_get_root (parser));
  return (Tolerance){ json_object_get_double_member (data, "rtol"),
                      json_object_get_double_member (data, "atol") };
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
  for (guint i = 0, n_files = 0; i < ports->len; i++)
    {
      if (gt_port_at (ports, i)->default_value != NULL)
        continue;

      g_autofree char *path = g_strdup_printf ("%s/%s_%u.pb", folder, kind, n_files++);
      g_autoptr (GFile) file = g_file_new_for_path (path);
      g_autoptr (GBytes) bytes = g_file_load_bytes (file, NULL, NULL, error);
      if (bytes == NULL)
        return FALSE;

      g_autoptr (GtReader) reader = gt_reader_new (bytes, NULL, NULL);
      ProtobufCBinaryData data = { g_bytes_get_size (bytes),
                                   (guint8 *) g_bytes_get_data (bytes, NULL) };
      if (!parse_value (&(GtImport){ .reader = reader }, data, *gt_port_at (ports, i),
                        &values->items[i], error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
is_close (double actual, double expected, Tolerance tolerance)
{
  return actual == expected || (isnan (actual) && isnan (expected))
         || (isfinite (expected)
             && fabs (actual - expected)
                    <= tolerance.absolute + tolerance.relative * fabs (expected));
}

static gboolean
compare_tensors (GtTensor *actual, GtTensor *expected, Tolerance tolerance, GError **error)
{
  if (actual->dtype != expected->dtype
      || !gt_ints_equal (gt_tensor_sizes (actual), gt_tensor_sizes (expected)))
    return gt_fail (error, GT_ERROR_SHAPE, "%s %s, not %s %s", gt_dtype_name (actual->dtype),
                    GT_SIZES_TEXT (actual), gt_dtype_name (expected->dtype),
                    GT_SIZES_TEXT (expected));
  g_assert_true (actual->is_contiguous && gt_tensor_is_private (actual));

  gboolean is_exact = gt_dtype_category (actual->dtype) < GT_CATEGORY_FLOAT;
  /* ONNX allows bfloat16 two units in its last place. */
  if (actual->dtype == GT_BFLOAT16)
    tolerance.relative = MAX (tolerance.relative, 1.0 / 64);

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
compare (const GtValue *actual, const GtValue *expected, Tolerance tolerance, GError **error)
{
  if (actual->tag != expected->tag)
    return gt_fail (error, GT_ERROR_TYPE, "%s, not %s", gt_tag_name (actual->tag),
                    gt_tag_name (expected->tag));
  if (actual->tag != GT_TAG_LIST)
    return actual->tag == GT_TAG_NONE
           || compare_tensors (actual->tensor, expected->tensor, tolerance, error);
  if (actual->container->n_items != expected->container->n_items)
    return gt_fail (error, GT_ERROR_SHAPE, "%zu items, not %zu", actual->container->n_items,
                    expected->container->n_items);
  for (gsize i = 0; i < actual->container->n_items; i++)
    if (!compare (&actual->container->items[i], &expected->container->items[i], tolerance, error))
      return FALSE;
  return TRUE;
}

static Outcome
run_data_set (GtModel *model, const char *folder, Tolerance tolerance, GError **error)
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
        if (!compare (&outputs.items[i], &expected.items[i], tolerance, error))
          {
            g_prefix_error (error, "run %d, output %zu: ", round + 1, i);
            return WRONG;
          }
    }
  return PASSED;
}

static Outcome
run_case (const char *folder, GError **error)
{
  g_autoptr (GFile) file = g_file_new_build_filename (folder, "model.onnx", NULL);
  g_autoptr (GtModel) model = gt_model_new_from_file (file, NULL, error);
  Outcome outcome = model != NULL ? PASSED : REFUSED;

  for (int i = 0; outcome == PASSED; i++)
    {
      g_autofree char *set = g_strdup_printf ("%s/test_data_set_%d", folder, i);

      if (i > 0 && !g_file_test (set, G_FILE_TEST_IS_DIR))
        break;
      outcome = run_data_set (model, set, read_tolerance (folder), error);
    }
  return outcome;
}

/* The outcome that @heading, which may be NULL, foretold; or WRONG if it came otherwise. */
static Outcome
judge (Outcome outcome, const GError *error, const char *heading)
{
  if (heading == NULL)
    return outcome == PASSED ? PASSED : WRONG;
  if (g_str_has_prefix (heading, "refused: "))
    return outcome == REFUSED && strstr (error->message, heading + strlen ("refused: ")) != NULL
               ? REFUSED
               : WRONG;
  if (g_str_has_prefix (heading, "disputed: "))
    return outcome == WRONG ? DISPUTED : WRONG;
  return g_str_has_prefix (heading, "random: ") && outcome != REFUSED ? RANDOM : WRONG;
}

static gboolean
matches (const char *name, char **patterns)
{
  for (char **pattern = patterns; *pattern != NULL; pattern++)
    if (g_pattern_match_simple (*pattern, name))
      return TRUE;
  return patterns[0] == NULL;
}

/* Adds the path of each test in @folder that matches. */
static void
find_cases (GList **paths, const char *folder, char **patterns)
{
  g_autoptr (GDir) directory = ok (g_dir_open (folder, 0, MUST));

  for (const char *name; (name = g_dir_read_name (directory)) != NULL;)
    if (matches (name, patterns))
      *paths = g_list_insert_sorted (*paths, g_build_filename (folder, name, NULL),
                                     (GCompareFunc) strcmp);
}

/* Takes @paths. Prints each that does not go as the list says, then the counts; and gives how many
 * were wrong. If the tests @are_all, so is a name in the list that is not among them. */
static int
run_cases (GList *paths, const char *list_path, gboolean are_all)
{
  g_autoptr (GHashTable) list = read_list (list_path);
  int counts[N_OUTCOMES] = { 0 };

  for (const GList *link = paths; link != NULL; link = link->next)
    {
      g_autofree char *name = g_path_get_basename (link->data);
      const char *heading = g_hash_table_lookup (list, name);
      g_autoptr (GError) error = NULL;
      Outcome outcome = run_case (link->data, &error), verdict = judge (outcome, error, heading);

      counts[verdict]++;
      if (verdict == WRONG)
        g_print ("# %s %s (%s): %s\n", outcome_names[outcome], name, heading ?: "not listed",
                 error != NULL ? error->message : "no error");
      g_hash_table_remove (list, name);
    }
  g_list_free_full (paths, g_free);

  g_autoptr (GList) unknown = are_all ? g_hash_table_get_keys (list) : NULL;
  for (const GList *link = unknown; link != NULL; link = link->next, counts[WRONG]++)
    g_print ("# %s is listed, but is no test\n", (char *) link->data);
  for (int i = 0; i < N_OUTCOMES; i++)
    g_print ("%s %d %s", i == 0 ? "#" : ",", counts[i], outcome_names[i]);
  g_print ("\n");
  return counts[WRONG];
}

static void
test_packaged (void)
{
  g_autofree char *list = g_build_filename (g_getenv ("GTENSOR_SOURCE"), "tests", "model", "onnx",
                                            "conformance", "debian-12.txt", NULL);
  char *all[] = { NULL };
  GList *paths = NULL;

  if (g_file_test (DATA "/node", G_FILE_TEST_IS_DIR))
    find_cases (&paths, DATA "/node", all);
  if (g_list_length (paths) != N_DEBIAN_NODE_TESTS)
    {
      g_list_free_full (paths, g_free);
      g_test_skip ("Debian 12's release of libonnx-testdata is not installed");
      return;
    }
  find_cases (&paths, DATA "/pytorch-converted", all);
  find_cases (&paths, DATA "/pytorch-operator", all);
  find_cases (&paths, DATA "/simple", all);
  g_assert_cmpint (run_cases (paths, list, TRUE), ==, 0);
}

int
main (int argc, char **argv)
{
  if (argc > 2 && argv[1][0] != '-')
    {
      GList *paths = NULL;

      setlocale (LC_ALL, "");
      find_cases (&paths, argv[2], argv + 3);
      return run_cases (paths, argv[1], argc == 3) > 0;
    }

  test_init (&argc, &argv);
  g_test_add_func ("/conformance/libonnx-testdata", test_packaged);
  return g_test_run ();
}
