/* Writing to a repository's folder, which other threads and programs may be doing too. */
#pragma once

#include "gtensor/modules/hub/http.h"

/* Replaces a file at once or not at all, and makes its folders. */
gboolean gt_cache_write (const char *path, const char *text, GError **error);

/* Links @file into the snapshot, and first downloads its blob if the cache lacks that. */
gboolean gt_cache_add_file (GtHubClient *client, const GtHubFile *file, const GtProgress *progress,
                            GError **error);

void gt_cache_mark_absent (const GtHubRepository *repository, const char *path);
gboolean gt_cache_write_ref (const GtHubRepository *repository, GError **error);
