/* Prints the C example's logits: logits-c WEIGHTS INPUT */
#include "examples/c/resnet.h"

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GTensorArchive) weights = g_tensor_archive_new_from_file (argv[1], &error);
  g_autoptr (GTensorArchive) input = g_tensor_archive_new_from_file (argv[2], &error);
  g_autoptr (GTensor) images = g_tensor_archive_get_tensor (input, "images", &error);
  g_autoptr (GTensor) logits = resnet_run (weights, images, &error);
  gsize length;

  g_assert_no_error (error);
  g_autofree double *values = g_tensor_to_doubles (logits, &length, NULL);
  for (gsize i = 0; i < length; i++)
    g_print ("%.9g\n", values[i]);
  return 0;
}
