/* language-logits MODEL OUTPUT TURN...
 *
 * Runs a language model on turns of ids, such as "5 9 2", that share a cache. It writes the logits
 * after every token as raw float32. A turn such as "-3" forgets the last three tokens instead. */
#include "gtensor/tasks/generation/text-generator.h"

#include <stdio.h>

static gboolean
run_turn (GtKvCache *cache, const char *turn, GByteArray *output, GError **error)
{
  g_auto (GStrv) words = g_strsplit (turn, " ", 0);
  guint count = g_strv_length (words);
  g_autofree gint32 *ids = g_new0 (gint32, count + 1);

  for (guint i = 0; i < count; i++)
    ids[i] = (gint32) g_ascii_strtoll (words[i], NULL, 10);
  if (ids[0] < 0)
    {
      gt_kv_cache_truncate (cache, gt_kv_cache_get_length (cache) + ids[0]);
      return TRUE;
    }

  g_autoptr (GtTensor) logits = gt_language_model_run (cache, ids, count, count, NULL, error);
  if (logits != NULL)
    g_byte_array_append (output, gt_tensor_data (logits), gt_tensor_n_bytes (logits));
  return logits != NULL;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GFile) file = g_file_new_for_path (argv[1]);
  g_autoptr (GtTextGenerator) generator = gt_text_generator_load (file, NULL, &error);
  g_autoptr (GtKvCache) cache = generator != NULL ? gt_kv_cache_new (generator->model) : NULL;
  g_autoptr (GByteArray) output = g_byte_array_new ();

  for (int i = 3; i < argc && error == NULL; i++)
    run_turn (cache, argv[i], output, &error);
  if (error == NULL && g_file_set_contents (argv[2], (char *) output->data, output->len, &error))
    return EXIT_SUCCESS;
  fprintf (stderr, "%s\n", error->message);
  return EXIT_FAILURE;
}
