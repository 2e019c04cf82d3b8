#include "gtensor/base/error.h"

#include "gtensor/base/modules.h"
#include "gtensor/folders.h"

#include <stdlib.h>

/* G_DEFINE_QUARK() would race when two threads fail first. */
GQuark
gt_error_quark (void)
{
  static _Atomic GQuark quark;

  if (quark == 0)
    quark = g_quark_from_static_string ("g_tensor_error");
  return quark;
}

/* The library has no init function, and any call may be the first to need a message. */
__attribute__ ((constructor)) static void
bind_translations (void)
{
  /* Catalogues hold format strings, so a privileged process takes none from its caller. */
  const char *folder = secure_getenv ("GTENSOR_LOCALEDIR");
  g_autofree char *installed = gt_path_from_library (GT_LIBDIR_TO_LOCALEDIR);

  bindtextdomain (GETTEXT_PACKAGE, folder != NULL && *folder != '\0' ? folder : installed);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
}

void
gt_error_name_operation (GError **error, const char *operation)
{
  g_prefix_error (error, "%s: ", operation);
}
