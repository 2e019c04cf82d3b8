/* A hash for tables whose keys come from a file. */
#pragma once

#include <glib.h>

/* With g_str_hash() a file can make all its names collide, and the table take quadratic time. This
 * one differs in each process, and so does the order in which a table lists its keys. */
guint gt_text_hash (gconstpointer text);
