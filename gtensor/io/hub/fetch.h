/* Makes the cache hold some of a repository's files. The module is loaded only if one is missing.
 */
#pragma once

#include "gtensor/io/hub/module.h"

typedef struct GtHubFetch GtHubFetch;

/* Says which files are needed, with the calls below. It may be called twice. */
typedef gboolean (*GtHubNeedsFunc) (GtHubFetch *fetch, gconstpointer data, GError **error);

/* The path of the snapshot's folder. */
char *gt_hub_fetch (const GtHubOptions *options, const char *name, GtHubNeedsFunc needs,
                    gconstpointer data, const GtProgress *progress, GError **error);

/* The repository's paths, sorted and ending in NULL. Free only the array. */
const char **gt_hub_fetch_list (GtHubFetch *fetch);

/* Asks for the file, and returns whether the repository has it. */
gboolean gt_hub_fetch_want (GtHubFetch *fetch, const char *path);

/* The same, but it is an error if not. */
gboolean gt_hub_fetch_require (GtHubFetch *fetch, const char *path, GError **error);

/* Gets a small file at once, since the choice of the others depends on it. */
GFile *gt_hub_fetch_now (GtHubFetch *fetch, const char *path, GError **error);
