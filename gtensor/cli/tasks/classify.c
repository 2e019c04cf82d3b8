#include "gtensor/cli/tasks/task.h"

static int top_option = -1;
static char *query_option;

static const GOptionEntry options[] = {
  { "top-k", 'k', 0, G_OPTION_ARG_INT, &top_option,
    N_ ("Print only the N best, or all for 0 (default: 5 for an image, and all for text)"), "N" },
  { "query", 'q', 0, G_OPTION_ARG_FILENAME, &query_option,
    N_ ("Rank the texts by how well each goes with this one"), N_ ("TEXT") },
  G_OPTION_ENTRY_NULL,
};

static gboolean
has_file (const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);

  return g_file_test (path, G_FILE_TEST_EXISTS);
}

static gboolean
has_tokenizer (const char *path)
{
  g_autofree char *folder =
      g_file_test (path, G_FILE_TEST_IS_DIR) ? g_strdup (path) : g_path_get_dirname (path);

  return has_file (folder, "tokenizer.json") || has_file (folder, "vocab.txt")
         || (g_str_has_suffix (folder, "onnx") && has_file (folder, "../tokenizer.json"));
}

/* The files tell which kind is likely, and a network of the other kind says so. */
static GObject *
load_classifier (const char *path, GError **error)
{
  const GType types[] = { G_TYPE_TENSOR_IMAGE_CLASSIFIER, G_TYPE_TENSOR_TEXT_CLASSIFIER };
  gboolean is_text = has_tokenizer (path);
  g_autoptr (GError) cause = NULL;
  GObject *task = load_task (types[is_text], path, &cause);

  if (!is_text && g_error_matches (cause, G_TENSOR_ERROR, G_TENSOR_ERROR_TYPE))
    return load_task (types[TRUE], path, error);
  if (task == NULL)
    g_propagate_error (error, g_steal_pointer (&cause));
  return task;
}

static gboolean
classify_images (GTensorImageClassifier *classifier, char **paths, JsonBuilder *json,
                 GError **error)
{
  if (paths[0] == NULL || query_option != NULL)
    return fail_usage (error, _ ("this model takes images, and no text"));
  if (top_option >= 0)
    g_object_set (classifier, "top-k", top_option, NULL);
  for (; *paths != NULL; paths++)
    {
      g_autoptr (GFile) file = g_file_new_for_path (*paths);
      g_auto (Wait) wait = { _ ("Working") };

      g_tensor_image_classifier_classify_gfile_async (classifier, file, WAITING (&wait));
      if (!report_predictions (
              json, *paths,
              g_tensor_image_classifier_classify_gfile_finish (classifier, wait_for (&wait), error),
              G_MAXUINT))
        return FALSE;
    }
  return TRUE;
}

static gboolean
classify_texts (GTensorTextClassifier *classifier, char **arguments, JsonBuilder *json,
                GError **error)
{
  g_auto (GStrv) texts = read_texts (arguments, error);
  guint limit = top_option > 0 ? (guint) top_option : G_MAXUINT;

  if (texts == NULL)
    return FALSE;
  if (query_option != NULL)
    {
      g_auto (Wait) wait = { _ ("Working") };

      g_tensor_text_classifier_rank_async (classifier, query_option, (const char *const *) texts,
                                           g_strv_length (texts), WAITING (&wait));
      return report_predictions (
          json, query_option,
          g_tensor_text_classifier_rank_finish (classifier, wait_for (&wait), error), limit);
    }
  for (char **text = texts; *text != NULL; text++)
    {
      g_auto (Wait) wait = { _ ("Working") };

      g_tensor_text_classifier_classify_async (classifier, *text, NULL, WAITING (&wait));
      if (!report_predictions (
              json, *text,
              g_tensor_text_classifier_classify_finish (classifier, wait_for (&wait), error),
              limit))
        return FALSE;
    }
  return TRUE;
}

static gboolean
run (const char *path, char **inputs, GError **error)
{
  g_autoptr (GObject) task = load_classifier (path, error);
  g_autoptr (JsonBuilder) json = start_report ();

  if (task == NULL
      || !(G_IS_TENSOR_TEXT_CLASSIFIER (task)
               ? classify_texts (G_TENSOR_TEXT_CLASSIFIER (task), inputs, json, error)
               : classify_images (G_TENSOR_IMAGE_CLASSIFIER (task), inputs, json, error)))
    return FALSE;
  end_report (json);
  return TRUE;
}

const Command classify_command = {
  .name = "classify",
  .parameters = N_ ("MODEL [IMAGE...|TEXT...]"),
  .summary = N_ ("Prints the likeliest classes of each image or text."),
  .options = options,
  .kind = COMMAND_RUNS_TASK,
  .run = run,
};
