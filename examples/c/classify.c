/* Prints the likeliest classes of images: classify-c MODEL IMAGE...
 *
 * MODEL is an image classifier's folder, or its ONNX file. */
#include <gtensor/gtensor.h>
#include <locale.h>

static gboolean
classify (GTensorImageClassifier *classifier, const char *path, GError **error)
{
  g_autoptr (GTimer) timer = g_timer_new ();
  g_autoptr (GPtrArray) best = g_tensor_image_classifier_classify_file (classifier, path, error);
  if (best == NULL)
    return FALSE;

  g_autofree char *name = g_filename_display_basename (path);
  g_print ("%s (%.1f ms)\n", name, g_timer_elapsed (timer, NULL) * 1000);
  for (guint i = 0; i < best->len; i++)
    g_print ("  %5.1f%%  %s\n", g_tensor_prediction_get_score (best->pdata[i]) * 100,
             g_tensor_prediction_get_label (best->pdata[i]));
  return TRUE;
}

int
main (int argc, char **argv)
{
  setlocale (LC_ALL, "");
  if (argc < 3)
    {
      g_printerr ("Usage: %s MODEL IMAGE...\n", argv[0]);
      return EXIT_FAILURE;
    }

  g_autoptr (GError) error = NULL;
  g_autoptr (GTensorImageClassifier) classifier =
      g_tensor_image_classifier_new_from_file (argv[1], &error);
  gboolean is_ok = classifier != NULL;

  for (int i = 2; is_ok && i < argc; i++)
    is_ok = classify (classifier, argv[i], &error);
  if (!is_ok)
    g_printerr ("%s\n", error->message);
  return is_ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
