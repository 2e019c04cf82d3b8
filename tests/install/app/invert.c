#include <gtensor/gtensor.h>

int
main (void)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GTensor) matrix = g_tensor_eye (2, 2, 0, G_TENSOR_DTYPE_FLOAT32, NULL);
  g_autoptr (GTensor) inverse = g_tensor_inv (matrix, &error);

  if (inverse == NULL)
    g_printerr ("%s\n", error->message);
  return inverse == NULL;
}
