/* Checks that the models of onnx-seeds.txt run and use every operator. Given a folder, it also
 * writes them there. */
#include "tests/fuzz/models.h"
#include "tests/model/builder.h"

static void
check_seed (const char *text, const char *folder)
{
  ProtobufCBinaryData packed = pack_message (parse_model (text));
  g_autoptr (GError) error = NULL;

  if (!fuzz_model (packed.data, packed.len, &error))
    g_test_fail_printf ("%s: %s", text, error->message);
  if (folder != NULL)
    {
      g_autofree char *name = g_compute_checksum_for_string (G_CHECKSUM_SHA1, text, -1);
      g_autofree char *path = g_build_filename (folder, name, NULL);

      ok (g_file_set_contents_full (path, (const char *) packed.data, (gssize) packed.len,
                                    G_FILE_SET_CONTENTS_NONE, 0666, MUST));
    }
}

static void
test_seeds (gconstpointer folder)
{
  g_autofree char *path =
      g_build_filename (g_getenv ("GTENSOR_SOURCE"), "tests", "fuzz", "onnx-seeds.txt", NULL);
  g_autoptr (GString) all = g_string_new (NULL);
  g_autofree char *contents = NULL;

  ok (g_file_get_contents (path, &contents, NULL, MUST));
  for (char **line = split_words (contents, "\n"); *line != NULL; line++)
    {
      char **parts = split_words (*line, "|");
      gboolean has_words = parts[1] != NULL;

      for (char **word = split_words (has_words ? parts[0] : "$", " ");
           **line != '#' && *word != NULL; word++)
        {
          g_autoptr (GString) text = g_string_new (parts[has_words]);

          g_string_replace (text, "$", *word, 0);
          g_string_append (all, text->str);
          check_seed (text->str, folder);
        }
    }

  g_string_replace (all, ";", " ", 0);
  g_string_replace (all, "com.microsoft:", "", 0);
  for (const GtNodeOp *const *family = gt_onnx_families; *family != NULL; family++)
    for (const GtNodeOp *op = *family; op->name != NULL; op++)
      if (strstr (all->str, keep_memory (g_strdup_printf ("= %s ", op->name))) == NULL)
        g_test_fail_printf ("No seed has the operator %s", op->name);
}

int
main (int argc, char **argv)
{
  const char *folder = argc > 1 && argv[1][0] != '-' ? argv[1] : NULL;

  test_init (&argc, &argv);
  g_test_add_data_func ("/onnx-seeds/run", folder, test_seeds);
  return g_test_run ();
}
