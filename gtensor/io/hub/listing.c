#include "gtensor/io/hub/listing.h"

#include "gtensor/base/error.h"
#include "gtensor/base/text-hash.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/io/json.h"

gboolean
gt_hub_is_safe_path (const char *path)
{
  g_autofree char *enclosed = g_strconcat ("/", path, "/", NULL);

  return strstr (enclosed, "//") == NULL && strstr (enclosed, "/./") == NULL
         && strstr (enclosed, "/../") == NULL && g_utf8_validate (path, -1, NULL);
}

gboolean
gt_hub_is_hash (const char *text, gsize length)
{
  return text != NULL && strspn (text, "0123456789abcdef") == length && text[length] == '\0';
}

static void
file_free (gpointer data)
{
  GtHubFile *file = data;

  g_free (file->path);
  g_free (file->etag);
  g_free (file);
}

static GHashTable *
listing_new (void)
{
  return g_hash_table_new_full (gt_text_hash, g_str_equal, NULL, file_free);
}

static void
add_file (GHashTable *listing, const char *path, const char *etag, gint64 size)
{
  if (!gt_hub_is_safe_path (path))
    return;

  GtHubFile *file = g_new (GtHubFile, 1);
  *file = (GtHubFile){ g_strdup (path), size >= 0 ? g_strdup (etag) : NULL, MAX (size, 0) };
  g_hash_table_replace (listing, file->path, file);
}

static void
add_entry (JsonObject *files, const char *path, JsonNode *entry, gpointer listing)
{
  const char *sha256 = gt_hub_get_string (entry, "lfs_sha256");
  const char *etag = sha256 ?: gt_hub_get_string (entry, "blob_id");
  gsize length = sha256 != NULL ? GT_HUB_SHA256_LENGTH : GT_HUB_SHA1_LENGTH;

  add_file (listing, path, gt_hub_is_hash (etag, length) ? etag : NULL,
            gt_hub_get_int (entry, "size"));
}

static gboolean
read_tree (const GtHubRepository *repository, const char *suffix, GHashTable **listing,
           GError **error)
{
  g_autofree char *path =
      g_strconcat (repository->folder, "/trees/", repository->commit, suffix, NULL);
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autoptr (GError) cause = NULL;
  g_autoptr (JsonNode) tree = gt_json_read_value (file, &cause);
  JsonObject *files = gt_hub_as_object (gt_hub_get_member (tree, "files"));

  if (g_error_matches (cause, gt_error_quark (), GT_ERROR_NO_MEMORY))
    {
      g_propagate_error (error, g_steal_pointer (&cause));
      return FALSE;
    }
  if (files != NULL && gt_hub_get_int (tree, "format_version") == 1)
    {
      *listing = listing_new ();
      json_object_foreach_member (files, add_entry, *listing);
    }
  return TRUE;
}

gboolean
gt_hub_listing_read (const GtHubRepository *repository, GHashTable **listing, GError **error)
{
  *listing = NULL;
  return read_tree (repository, GT_HUB_LISTING_SUFFIX, listing, error)
         && (*listing != NULL || read_tree (repository, ".json", listing, error));
}

static void
scan_folder (GHashTable *listing, const char *folder, gsize prefix_length)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  const char *name;

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);
      struct stat status;

      if (lstat (path, &status) == 0 && S_ISDIR (status.st_mode))
        scan_folder (listing, path, prefix_length);
      else if (stat (path, &status) == 0 && S_ISREG (status.st_mode))
        add_file (listing, path + prefix_length, NULL, status.st_size);
    }
}

GHashTable *
gt_hub_listing_scan (const char *snapshot)
{
  GHashTable *listing = listing_new ();

  scan_folder (listing, snapshot, strlen (snapshot) + 1);
  return listing;
}
