/* Files that people mistake for ours, and why each is refused. These functions always fail. */
#pragma once

#include <glib.h>

gboolean gt_refuse_pickle (GError **error);

/* For @head in none of the formats that hold tensors. */
gboolean gt_refuse_foreign (GBytes *head, GError **error);
