/* A registry of GBytes whose memory can still change. GLib takes bytes to be constant, so a storage
 * that borrows these again has to know. */
#pragma once

#include <glib.h>

/* g_bytes_new_with_free_func(), with @data registered for as long as the bytes live. */
GBytes *gt_export_bytes (gpointer data, gsize n_bytes, GDestroyNotify release, gpointer owner);

/* Whether @address lies in such bytes. */
gboolean gt_is_exported (gconstpointer address);
