#include "gtensor/io/files/hub-cache.h"

#include "gtensor/io/files/bytes.h"

#define SHARED_BLOBS_MARK "blobs/.huggingface-shared-blobs"

/* A blob is ROOT/models--ORG--NAME/blobs/ETAG, or ROOT/blobs/XX/HASH if repositories share it. */
GFile *
gt_hub_cache_find_root (GFile *file)
{
  if (!gt_file_is_local (file))
    return NULL;

  g_autoptr (GFile) root = g_file_resolve_relative_path (file, "../../..");
  g_autoptr (GFile) mark = g_file_resolve_relative_path (root, SHARED_BLOBS_MARK);
  g_autofree char *path = g_file_get_relative_path (root, file);

  if (path != NULL
      && (g_pattern_match_simple ("*s--*/blobs/*", path)
          || (g_pattern_match_simple ("blobs/?\?/*", path) && g_file_query_exists (mark, NULL))))
    return g_steal_pointer (&root);
  return NULL;
}
