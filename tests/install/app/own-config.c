/* Prints whose config.h it got. */
#include "config.h"

#include <gtensor/gtensor.h>

int
main (void)
{
  g_print ("%s\n", GETTEXT_PACKAGE);
  return 0;
}
