/* Brackets the calls in which oneDNN generates code. It does not survive a lack of memory there,
 * and a child that was forked meanwhile would wait for ever on its cache. */
#pragma once

#include <glib.h>

/* Take no other lock, and allocate no tensor, between the two. */
gboolean gt_dnnl_begin_compiling (GError **error);
void gt_dnnl_end_compiling (void);
