#include <gtensor/gtensor.h>

int
main (int argc, char **argv)
{
  g_autoptr (GTensorHub) hub = g_tensor_hub_new ();
  g_autoptr (GError) error = NULL;
  g_autofree char *folder = g_tensor_hub_fetch (hub, argv[1], NULL, &error);

  g_print ("%s\n", folder != NULL ? folder : error->message);
  return folder == NULL;
}
