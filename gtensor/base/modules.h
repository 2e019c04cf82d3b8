/* The GModules of modules/, which hold what needs a heavy library. */
#pragma once

#include <glib.h>

/* Installed files are found from the library's own folder, because pip may put that anywhere. NULL
 * if the folder is not known. */
char *gt_path_from_library (const char *relative);

/* The table of functions that the module @name exports as gt_NAME_module. The first call loads it,
 * for good. @library is what the module links, as the error should name it. */
gconstpointer gt_load_module (const char *name, const char *library, GError **error);
