#include "gtensor/cli/tasks/task.h"

#include "gtensor/cli/text.h"

#include <unistd.h>

#define MAX_NUMBERS 3
#define QUOTED_CHARACTERS 30

static char **set_option;

const GOptionEntry task_options[] = {
  { "set", 's', 0, G_OPTION_ARG_FILENAME_ARRAY, &set_option,
    N_ ("Set a property of the task, as in max-length=128 or mean=0.5,0.5,0.5"),
    N_ ("NAME=VALUE") },
  JSON_OPTION,
  G_OPTION_ENTRY_NULL,
};

static gboolean
parse_numbers (const char *name, const char *text, GValue *value, GError **error)
{
  g_auto (GStrv) words = g_strsplit (text, ",", MAX_NUMBERS);
  double numbers[MAX_NUMBERS];
  gsize count = 0;

  for (; words[count] != NULL; count++)
    if (!parse_real (name, words[count], &numbers[count], error))
      return FALSE;
  g_value_set_variant (
      value, g_variant_new_fixed_array (G_VARIANT_TYPE_DOUBLE, numbers, count, sizeof *numbers));
  return TRUE;
}

static gboolean
parse_choice (GParamSpec *spec, const char *text, GValue *value, GError **error)
{
  const GEnumClass *choices = G_PARAM_SPEC_ENUM (spec)->enum_class;
  g_autoptr (GString) all = g_string_new (NULL);

  for (guint i = 0; i < choices->n_values; i++)
    {
      g_value_set_enum (value, choices->values[i].value);
      if (g_ascii_strcasecmp (text, choices->values[i].value_nick) == 0)
        return TRUE;
      g_string_append_printf (all, "%s%s", i > 0 ? ", " : "", choices->values[i].value_nick);
    }
  return fail_usage (error, _ ("%s: “%s” is none of %s"), spec->name, text, all->str);
}

static gboolean
parse_value (GParamSpec *spec, const char *text, GValue *value, GError **error)
{
  gint64 integer = 0;
  double real = 0;
  gboolean ok = TRUE;

  if (G_IS_PARAM_SPEC_ENUM (spec))
    return parse_choice (spec, text, value, error);
  if (G_IS_PARAM_SPEC_VARIANT (spec))
    return parse_numbers (spec->name, text, value, error);

  if (G_IS_PARAM_SPEC_INT (spec))
    {
      ok = parse_integer (spec->name, text, G_PARAM_SPEC_INT (spec)->minimum,
                          G_PARAM_SPEC_INT (spec)->maximum, &integer, error);
      g_value_set_int (value, (int) integer);
    }
  else if (G_IS_PARAM_SPEC_DOUBLE (spec))
    {
      ok = parse_real (spec->name, text, &real, error);
      g_value_set_double (value, real);
      if (ok && g_param_value_validate (spec, value))
        return fail_usage (error, _ ("%s: %s is not from %g to %g"), spec->name, text,
                           G_PARAM_SPEC_DOUBLE (spec)->minimum,
                           G_PARAM_SPEC_DOUBLE (spec)->maximum);
    }
  else if (G_IS_PARAM_SPEC_BOOLEAN (spec))
    {
      g_value_set_boolean (value, g_str_equal (text, "true"));
      ok = g_str_equal (text, "true") || g_str_equal (text, "false")
           || fail_usage (error, _ ("%s: “%s” is none of %s"), spec->name, text, "true, false");
    }
  else if (G_IS_PARAM_SPEC_STRING (spec))
    g_value_set_string (value, text);
  else if (G_IS_PARAM_SPEC_OBJECT (spec))
    {
      g_value_take_object (value, g_tensor_tokenizer_new_from_file (text, error));
      ok = g_value_get_object (value) != NULL;
    }
  else
    g_value_take_boxed (value, g_strsplit (text, ",", -1));
  return ok;
}

gboolean
set_property (gpointer task, const char *name, const char *text, GError **error)
{
  GParamSpec *spec = g_object_class_find_property (G_OBJECT_GET_CLASS (task), name);
  g_auto (GValue) value = G_VALUE_INIT;

  if (spec == NULL || (spec->flags & G_PARAM_WRITABLE) == 0)
    return fail_usage (error, _ ("this task has no property “%s”"), name);
  if (!parse_value (spec, text, g_value_init (&value, spec->value_type), error))
    return FALSE;
  g_object_set_property (task, spec->name, &value);
  return TRUE;
}

gboolean
set_properties (gpointer task, GError **error)
{
  for (char **each = set_option; each != NULL && *each != NULL; each++)
    {
      g_autofree char *name = g_strndup (*each, strcspn (*each, "="));
      const char *value = strchr (*each, '=');

      if (!set_property (task, name, value != NULL ? value + 1 : "true", error))
        return FALSE;
    }
  return TRUE;
}

static void
on_truncated (GObject *task, guint index, const char *text, gpointer data)
{
  int limit;

  g_object_get (task, "max-length", &limit, NULL);

  g_autofree char *start =
      g_utf8_substring (text, 0, MIN (g_utf8_strlen (text, -1), QUOTED_CHARACTERS));
  g_autofree char *message =
      g_strdup_printf (_ ("“%s…” was cut to the limit of %d tokens"), start, limit);
  print_error (message);
}

#define LOAD_IF(TYPE, prefix)                                                                      \
  if (type == (TYPE))                                                                              \
    {                                                                                              \
      prefix##_new_from_gfile_async (file, WAITING (&wait));                                       \
      task = G_OBJECT (prefix##_new_from_gfile_finish (wait_for (&wait), error));                  \
    }

gpointer
load_task (GType type, const char *path, GError **error)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_auto (Wait) wait = { _ ("Loading") };
  g_autoptr (GObject) task = NULL;

  LOAD_IF (G_TYPE_TENSOR_TEXT_EMBEDDER, g_tensor_text_embedder)
  LOAD_IF (G_TYPE_TENSOR_TEXT_CLASSIFIER, g_tensor_text_classifier)
  LOAD_IF (G_TYPE_TENSOR_TEXT_GENERATOR, g_tensor_text_generator)
  LOAD_IF (G_TYPE_TENSOR_IMAGE_CLASSIFIER, g_tensor_image_classifier)
  LOAD_IF (G_TYPE_TENSOR_OBJECT_DETECTOR, g_tensor_object_detector)
  LOAD_IF (G_TYPE_TENSOR_IMAGE_FILTER, g_tensor_image_filter)
  LOAD_IF (G_TYPE_TENSOR_SYNTHESIZER, g_tensor_synthesizer)

  if (task == NULL)
    return NULL;
  g_object_set (task, "precision", precision_option, NULL);
  if (!set_properties (task, error))
    return NULL;
  if (G_IS_TENSOR_TEXT_TASK (task))
    g_signal_connect (task, "truncated", G_CALLBACK (on_truncated), NULL);
  return g_steal_pointer (&task);
}

static gboolean
check_input (const char *text, gsize length, GError **error)
{
  if (g_utf8_validate_len (text, length, NULL))
    return TRUE;
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                       _ ("the standard input is not text in UTF-8"));
  return FALSE;
}

char *
read_input (GError **error)
{
  g_autoptr (GIOChannel) input = g_io_channel_unix_new (STDIN_FILENO);
  g_autofree char *text = NULL;
  gsize length;

  g_io_channel_set_encoding (input, NULL, NULL);
  return g_io_channel_read_to_end (input, &text, &length, error) == G_IO_STATUS_NORMAL
                 && check_input (text, length, error)
             ? g_steal_pointer (&text)
             : NULL;
}

gboolean
read_line (char **line, GError **error)
{
  static GIOChannel *input;
  gboolean is_first = input == NULL;
  g_autofree char *text = NULL;
  gsize length, end;

  if (is_first)
    {
      input = g_io_channel_unix_new (STDIN_FILENO);
      g_io_channel_set_encoding (input, NULL, NULL);
      g_io_channel_set_line_term (input, "\n", 1);
    }

  GIOStatus status = g_io_channel_read_line (input, &text, &length, &end, error);
  *line = NULL;
  if (status != G_IO_STATUS_NORMAL)
    return status != G_IO_STATUS_ERROR;
  if (!check_input (text, length, error))
    return FALSE;
  text[end - (end > 0 && text[end - 1] == '\r')] = '\0';
  *line = g_strdup (is_first && g_str_has_prefix (text, "\ufeff") ? g_utf8_next_char (text) : text);
  return TRUE;
}

GStrv
read_texts (char **arguments, GError **error)
{
  if (arguments[0] != NULL)
    return g_strdupv (arguments);

  g_autoptr (GStrvBuilder) texts = g_strv_builder_new ();
  for (;;)
    {
      g_autofree char *line = NULL;

      if (!read_line (&line, error))
        return NULL;
      if (line == NULL)
        return g_strv_builder_end (texts);
      g_strv_builder_add (texts, line);
    }
}

static void
report_prediction (JsonBuilder *json, GTensorPrediction *prediction)
{
  static const char *const sides[] = { "x", "y", "width", "height" };
  const char *label = g_tensor_prediction_get_label (prediction);
  double score = g_tensor_prediction_get_score (prediction), box[G_N_ELEMENTS (sides)] = { 0 };
  gboolean has_box = G_IS_TENSOR_DETECTION (prediction);

  json_builder_begin_object (json);
  add_text (json, "label", label);
  add_real (json, "score", score);
  add_int (json, "index", g_tensor_prediction_get_index (prediction));
  for (gsize i = 0; has_box && i < G_N_ELEMENTS (sides); i++)
    {
      g_object_get (prediction, sides[i], &box[i], NULL);
      add_real (json, sides[i], box[i]);
    }
  json_builder_end_object (json);

  if (!json_option && has_box)
    print_line ("  %.4f  %.0fx%.0f+%.0f+%.0f  %s", score, box[2], box[3], box[0], box[1], label);
  else if (!json_option)
    print_line ("  %.4f  %s", score, label);
}

gboolean
report_predictions (JsonBuilder *json, const char *input, GPtrArray *predictions, guint limit)
{
  if (predictions == NULL)
    return FALSE;
  if (!json_option)
    print_line ("%s", input);
  add_text (json_builder_begin_object (json), "input", input);
  json_builder_begin_array (json_builder_set_member_name (json, "predictions"));
  for (guint i = 0; i < MIN (predictions->len, limit); i++)
    report_prediction (json, predictions->pdata[i]);
  json_builder_end_object (json_builder_end_array (json));
  g_ptr_array_unref (predictions);
  return TRUE;
}

JsonBuilder *
start_report (void)
{
  return json_builder_begin_array (json_builder_new ());
}

void
end_report (JsonBuilder *json)
{
  if (json_option)
    print_json (json_builder_end_array (json));
}
