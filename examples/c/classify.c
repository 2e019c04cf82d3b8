/* Prints the likeliest classes of images: classify-c MODEL_FOLDER IMAGE... */
#include "resnet.h"

#include <locale.h>
#include <math.h>

#define TOP 5

static GTensor *
per_channel (GKeyFile *settings, const char *key, GError **error)
{
  gsize length;
  g_autofree double *values = g_key_file_get_double_list (settings, "input", key, &length, error);

  if (values == NULL)
    return NULL;
  return g_tensor_new_from_doubles (values, length, (gint64[]){ (gint64) length, 1, 1 }, 3,
                                    G_TENSOR_DTYPE_FLOAT32, error);
}

/* Scales an image's shorter side, crops its centre and normalises it, as a batch of one. */
static GTensor *
read_input (const char *path, GKeyFile *settings, GError **error)
{
  g_autoptr (GTensor) mean = per_channel (settings, "mean", error);
  g_autoptr (GTensor) std = mean != NULL ? per_channel (settings, "std", error) : NULL;
  if (std == NULL)
    return NULL;

  GTensorImageMode mode =
      g_tensor_get_numel (mean) == 1 ? G_TENSOR_IMAGE_MODE_GRAY : G_TENSOR_IMAGE_MODE_RGB;
  g_autoptr (GTensor) x = g_tensor_new_from_image_file (path, mode, error);
  if (x == NULL)
    return NULL;

  gint64 side = g_key_file_get_integer (settings, "input", "shorter-side", NULL);
  gint64 crop = g_key_file_get_integer (settings, "input", "crop", NULL);
  gint64 height = g_tensor_get_size (x, 0, NULL);
  gint64 width = g_tensor_get_size (x, 1, NULL);
  gint64 sizes[] = { height * side / MIN (height, width), width * side / MIN (height, width) };
  g_autoptr (GTensor) white = g_tensor_new_scalar (255);

  gboolean is_ok =
      step (&x, g_tensor_permute (x, (gint64[]){ 2, 0, 1 }, 3, error))
      && step (&x,
               g_tensor_interpolate (x, sizes, 2, G_TENSOR_INTERPOLATION_CUBIC, TRUE, FALSE, error))
      && step (&x, g_tensor_narrow (x, 1, lrint ((double) (sizes[0] - crop) / 2), crop, error))
      && step (&x, g_tensor_narrow (x, 2, lrint ((double) (sizes[1] - crop) / 2), crop, error))
      && step (&x, g_tensor_cast (x, G_TENSOR_DTYPE_FLOAT32, error))
      && step (&x, g_tensor_div (x, white, error)) && step (&x, g_tensor_sub (x, mean, error))
      && step (&x, g_tensor_div (x, std, error));
  return is_ok ? g_tensor_unsqueeze (x, 0, error) : NULL;
}

static gboolean
classify (const char *path, GTensorArchive *weights, GKeyFile *settings, char **labels,
          GError **error)
{
  g_autoptr (GTimer) timer = g_timer_new ();
  g_autoptr (GTensor) x = read_input (path, settings, error);
  g_autoptr (GTensor) classes = NULL;
  gsize length;

  if (x == NULL || !step (&x, resnet_run (weights, x, error))
      || !step (&x, g_tensor_softmax (x, -1, error))
      || !step (&x, g_tensor_topk (x, TOP, -1, TRUE, &classes, error)))
    return FALSE;

  g_autofree char *name = g_filename_display_basename (path);
  g_autofree double *scores = g_tensor_to_doubles (x, &length, NULL);
  g_autofree gint64 *indices = g_tensor_to_ints (classes, &length, NULL);
  g_print ("%s (%.1f ms)\n", name, g_timer_elapsed (timer, NULL) * 1000);
  for (gsize i = 0; i < length; i++)
    g_print ("  %5.1f%%  %s\n", scores[i] * 100,
             indices[i] < g_strv_length (labels) ? labels[indices[i]] : "?");
  return TRUE;
}

static gboolean
classify_all (const char *folder, char **paths, GError **error)
{
  g_autofree char *weights_path = g_build_filename (folder, "model.safetensors", NULL);
  g_autofree char *labels_path = g_build_filename (folder, "labels.txt", NULL);
  g_autofree char *settings_path = g_build_filename (folder, "input.ini", NULL);
  g_autoptr (GTensorArchive) weights = g_tensor_archive_new_from_file (weights_path, error);
  g_autoptr (GKeyFile) settings = g_key_file_new ();
  g_autofree char *text = NULL;

  if (weights == NULL || !g_file_get_contents (labels_path, &text, NULL, error)
      || !g_key_file_load_from_file (settings, settings_path, G_KEY_FILE_NONE, error))
    return FALSE;

  g_auto (GStrv) labels = g_strsplit (text, "\n", -1);
  for (; *paths != NULL; paths++)
    if (!classify (*paths, weights, settings, labels, error))
      return FALSE;
  return TRUE;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  setlocale (LC_ALL, "");
  if (argc < 3)
    g_printerr ("Usage: %s MODEL_FOLDER IMAGE...\n", argv[0]);
  else if (classify_all (argv[1], argv + 2, &error))
    return EXIT_SUCCESS;
  else
    g_printerr ("%s\n", error->message);
  return EXIT_FAILURE;
}
