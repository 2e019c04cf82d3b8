/* The calls of the hub's API, and the table that the library loads. */
#include "gtensor/base/error.h"
#include "gtensor/modules/hub/cache.h"

#include <gmodule.h>

/* For the replies to one question, together. A page lists 1,000 files. */
#define MAX_REPLY_BYTES (16 << 20)
#define MAX_PAGES 100

static JsonNode *
get_json (GtHubClient *client, const char *url, gsize *budget, char **next, GError **error)
{
  g_autoptr (GBytes) page = gt_http_get_page (client, url, budget, next, error);

  return page != NULL ? client->repository->parse_json (page, error) : NULL;
}

static char *
resolve (GtHubClient *client, GError **error)
{
  const GtHubRepository *repository = client->repository;
  g_autofree char *revision = g_uri_escape_string (repository->options->revision, NULL, FALSE);
  g_autofree char *url = g_strdup_printf ("api/models/%s/revision/%s", repository->name, revision);
  g_autoptr (JsonNode) info = get_json (client, url, &(gsize){ MAX_REPLY_BYTES }, NULL, error);

  return info != NULL ? g_strdup (gt_hub_get_string (info, "sha") ?: "") : NULL;
}

static void
add_entry (JsonArray *page, guint index, JsonNode *item, gpointer files)
{
  const char *path = gt_hub_get_string (item, "path");
  const char *sha256 = gt_hub_get_string (gt_hub_get_member (item, "lfs"), "oid");

  if (path == NULL || g_strcmp0 (gt_hub_get_string (item, "type"), "file") != 0)
    return;

  JsonObject *entry = json_object_new ();
  json_object_set_int_member (entry, "size", gt_hub_get_int (item, "size"));
  json_object_set_string_member (entry, "blob_id", gt_hub_get_string (item, "oid") ?: "");
  if (sha256 != NULL)
    json_object_set_string_member (entry, "lfs_sha256", sha256);
  json_object_set_object_member (files, path, entry);
}

static gboolean
download_listing (GtHubClient *client, GError **error)
{
  const GtHubRepository *repository = client->repository;
  g_autoptr (JsonNode) tree = json_from_string ("{\"format_version\": 1, \"files\": {}}", NULL);
  g_autofree char *next = g_strdup_printf ("api/models/%s/tree/%s?recursive=true", repository->name,
                                           repository->commit);
  gsize budget = MAX_REPLY_BYTES;

  for (int n_pages = 0; next != NULL; n_pages++)
    {
      g_autofree char *url = g_steal_pointer (&next);
      g_autoptr (JsonNode) page = get_json (client, url, &budget, &next, error);

      if (page == NULL)
        return FALSE;
      if (!JSON_NODE_HOLDS_ARRAY (page) || n_pages == MAX_PAGES)
        return gt_hub_fail (error, G_IO_ERROR_INVALID_DATA,
                            _ ("the server gave no valid list of files"));
      json_array_foreach_element (json_node_get_array (page), add_entry,
                                  gt_hub_as_object (gt_hub_get_member (tree, "files")));
    }

  g_autofree char *text = json_to_string (tree, FALSE);
  g_autofree char *path =
      g_strconcat (repository->folder, "/trees/", repository->commit, GT_HUB_LISTING_SUFFIX, NULL);
  return gt_cache_write (path, text, error);
}

G_MODULE_EXPORT const GtHubModule gt_hub_module = {
  .open = gt_http_open,
  .close = gt_http_close,
  .resolve = resolve,
  .download_listing = download_listing,
  .download = gt_cache_add_file,
  .mark_absent = gt_cache_mark_absent,
  .write_ref = gt_cache_write_ref,
};
