#include "gtensor/base/error.h"

#include <stdlib.h>

G_DEFINE_QUARK (g_tensor_error, gt_error)

/* The library has no init function, and any call may be the first to need a message. */
__attribute__ ((constructor)) static void
bind_translations (void)
{
  /* Catalogues hold format strings, so a privileged process takes none from its caller. */
  const char *folder = secure_getenv ("GTENSOR_LOCALEDIR");

  bindtextdomain (GETTEXT_PACKAGE, folder != NULL && *folder != '\0' ? folder : LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
}

void
gt_error_name_operation (GError **error, const char *operation)
{
  g_prefix_error (error, "%s: ", operation);
}
