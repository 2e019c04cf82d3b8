/* The transfer of one file, which resumes where an earlier one stopped. */
#pragma once

#include "gtensor/modules/hub/http.h"

/* Makes @blob appear only when its size and checksum are right. The caller holds its lock. */
gboolean gt_blob_download (GtHubClient *client, const GtHubFile *file, const char *blob,
                           const GtProgress *progress, GError **error);

/* Sets a G_IO_ERROR from errno, and returns FALSE. */
gboolean gt_fail_to_write (const char *path, GError **error);
