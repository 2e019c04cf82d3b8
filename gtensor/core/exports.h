/* Memory that is handed out as GBytes. GLib takes those to be constant, but these change with their
 * tensor, so whatever borrows them again has to know. */
#pragma once

#include "gtensor/core/storage.h"

/* Pins @storage for as long as the bytes live. */
GBytes *gt_export_bytes (GtStorage *storage, gsize offset, gsize n_bytes);

/* Whether @address lies in such bytes, and they can change. */
gboolean gt_is_exported (gconstpointer address);
