#include "gtensor/cli/tasks/task.h"

#include <stdio.h>

static char *output_option;

static const GOptionEntry options[] = {
  { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output_option,
    N_ ("Save the embeddings in a .npy, .npz or .safetensors file"), N_ ("FILE") },
  G_OPTION_ENTRY_NULL,
};

static gboolean
save (GTensor *rows, GError **error)
{
  g_autoptr (GTensorArchive) archive = g_tensor_archive_new ();

  return g_tensor_archive_set_tensor (archive, "embeddings", rows, error)
         && g_tensor_archive_save_to_file (archive, output_option, G_TENSOR_ARCHIVE_FORMAT_AUTO,
                                           error);
}

static gboolean
print_rows (GTensor *rows, gsize n_rows, GError **error)
{
  gsize n_values = 0;
  g_autofree double *values = g_tensor_to_doubles (rows, &n_values, error);
  g_autoptr (JsonBuilder) json = start_report ();

  if (values == NULL)
    return FALSE;
  for (gsize row = 0, width = n_values / MAX (n_rows, 1); row < n_rows; row++)
    {
      json_builder_begin_array (json);
      for (gsize i = 0; i < width; i++)
        if (json_option)
          add_real (json, NULL, values[row * width + i]);
        else
          printf ("%.9g%c", values[row * width + i], i + 1 < width ? ' ' : '\n');
      json_builder_end_array (json);
    }
  end_report (json);
  return TRUE;
}

static gboolean
run (const char *path, char **arguments, GError **error)
{
  g_autoptr (GTensorTextEmbedder) embedder = load_task (G_TYPE_TENSOR_TEXT_EMBEDDER, path, error);
  g_auto (GStrv) texts = embedder != NULL ? read_texts (arguments, error) : NULL;
  g_auto (Wait) wait = { _ ("Working") };

  if (texts == NULL)
    return FALSE;
  g_tensor_text_embedder_embed_async (embedder, (const char *const *) texts, g_strv_length (texts),
                                      WAITING (&wait));

  g_autoptr (GTensor) rows =
      g_tensor_text_embedder_embed_finish (embedder, wait_for (&wait), error);
  return rows != NULL && (output_option == NULL || save (rows, error))
         && ((output_option != NULL && !json_option)
             || print_rows (rows, g_strv_length (texts), error));
}

const Command embed_command = {
  .name = "embed",
  .parameters = N_ ("MODEL [TEXT...]"),
  .summary = N_ ("Prints a vector for each text. Without texts, it reads lines."),
  .options = options,
  .kind = COMMAND_RUNS_TASK,
  .run = run,
};
