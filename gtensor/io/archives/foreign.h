/* Files that people mistake for ours, and why each is refused. These functions always fail. */
#pragma once

#include <glib.h>

gboolean gt_refuse_pickle (GError **error);

/* @head is the start of a file in no supported format. */
gboolean gt_refuse_foreign (GBytes *head, GError **error);

/* The same for a file that should be GGUF. */
gboolean gt_refuse_as_gguf (GBytes *head, GError **error);
