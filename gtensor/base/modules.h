/* The GModules of modules/, which hold what needs a heavy library. */
#pragma once

#include <glib.h>

/* The table of functions that the module @name exports as gt_NAME_module. The first call loads it,
 * for good. @library is what the module links, as the error should name it. */
gconstpointer gt_load_module (const char *name, const char *library, GError **error);
