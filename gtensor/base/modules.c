#include "gtensor/base/modules.h"

#include "gtensor/base/error.h"
#include "gtensor/folders.h"

#include <dlfcn.h>
#include <gmodule.h>
#include <stdlib.h>

static char *library_folder;

/* The loader's path may be relative, so it is resolved before the app can change its folder. This
 * runs before the constructors that have no priority. */
__attribute__ ((constructor (101))) static void
find_library (void)
{
  Dl_info library;
  g_autofree char *path =
      dladdr (find_library, &library) ? realpath (library.dli_fname, NULL) : NULL;

  library_folder = path != NULL ? g_path_get_dirname (path) : NULL;
}

char *
gt_path_from_library (const char *relative)
{
  return library_folder != NULL ? g_build_filename (library_folder, relative, NULL) : NULL;
}

static char *
find_module (const char *name)
{
  static const char *const installed_and_built[] = { GT_LIBDIR_TO_MODULES, "modules" };

  for (gsize i = 0; library_folder != NULL && i < G_N_ELEMENTS (installed_and_built); i++)
    {
      g_autofree char *path =
          g_strdup_printf ("%s/%s/libgtensor-%s.so", library_folder, installed_and_built[i], name);

      if (g_file_test (path, G_FILE_TEST_EXISTS))
        return g_steal_pointer (&path);
    }
  return NULL;
}

gconstpointer
gt_load_module (const char *name, const char *library, GError **error)
{
  g_autofree char *path = find_module (name);
  g_autofree char *symbol = g_strdup_printf ("gt_%s_module", name);
  gpointer table;

  if (path == NULL)
    return gt_fail_null (error, GT_ERROR_NOT_SUPPORTED,
                         _ ("GTensor’s “%s” module is not installed; it needs %s"), name, library);

  GModule *module = g_module_open (path, G_MODULE_BIND_LOCAL);
  if (module == NULL || !g_module_symbol (module, symbol, &table))
    return gt_fail_null (error, GT_ERROR_NOT_SUPPORTED,
                         _ ("GTensor’s “%s” module, which needs %s, cannot be loaded: %s"), name,
                         library, g_module_error ());
  return table;
}
