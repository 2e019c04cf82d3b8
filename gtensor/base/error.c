#include "gtensor/base/error.h"

#include "gtensor/folders.h"

#include <dlfcn.h>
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

/* Starts from the library's own file, because pip may put that anywhere. */
static char *
find_installed_catalogues (void)
{
  Dl_info library;
  g_autofree char *path = NULL;
  g_autofree char *folder = NULL;

  if (dladdr (find_installed_catalogues, &library))
    path = realpath (library.dli_fname, NULL);
  if (path == NULL)
    return NULL;

  folder = g_path_get_dirname (path);
  return g_build_filename (folder, GT_LIBDIR_TO_LOCALEDIR, NULL);
}

/* The library has no init function, and any call may be the first to need a message. */
__attribute__ ((constructor)) static void
bind_translations (void)
{
  /* Catalogues hold format strings, so a privileged process takes none from its caller. */
  const char *folder = secure_getenv ("GTENSOR_LOCALEDIR");
  g_autofree char *installed = find_installed_catalogues ();

  bindtextdomain (GETTEXT_PACKAGE, folder != NULL && *folder != '\0' ? folder : installed);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
}

void
gt_error_name_operation (GError **error, const char *operation)
{
  g_prefix_error (error, "%s: ", operation);
}
