/* A hash for tables whose keys come from a file. */
#pragma once

#include <glib.h>

/* With g_str_hash() a file can make all its names collide, and the table take quadratic time. This
 * hash is seeded at random in each process, so a table's order of iteration varies too. */
guint gt_text_hash (gconstpointer text);
