/* The files of a repository at one commit, as a table of GtHubFile by path. */
#pragma once

#include "gtensor/io/hub/module.h"

/* Whether @path stays inside any folder that it is joined to. A listing has no others. */
gboolean gt_hub_is_safe_path (const char *path);

/* Whether @text, which may be NULL, is @length hexadecimal digits. */
gboolean gt_hub_is_hash (const char *text, gsize length);

/* Gives the listing in the cache, or NULL if there is no sound one. Fails if memory runs out. */
gboolean gt_hub_listing_read (const GtHubRepository *repository, GHashTable **listing,
                              GError **error);

/* The files that are in a snapshot's folder, without etags. */
GHashTable *gt_hub_listing_scan (const char *snapshot);
