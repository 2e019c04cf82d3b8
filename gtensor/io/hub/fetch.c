#include "gtensor/io/hub/fetch.h"

#include "gtensor/base/error.h"
#include "gtensor/base/modules.h"
#include "gtensor/io/hub/listing.h"
#include "gtensor/io/json.h"

#include <dlfcn.h>
#include <stdlib.h>

struct GtHubFetch
{
  GtHubRepository repository;
  char *snapshot;
  GHashTable *listing;
  /* Of the files that were asked for: the listed ones that the snapshot lacks, and the paths that
   * are not listed. */
  GPtrArray *missing;
  GPtrArray *absent;
  /* Both are NULL until the first request. */
  const GtHubModule *module;
  GtHubClient *client;
};

static void
fetch_clear (GtHubFetch *fetch)
{
  if (fetch->client != NULL)
    fetch->module->close (fetch->client);
  g_free (fetch->repository.folder);
  g_free (fetch->repository.commit);
  g_free (fetch->snapshot);
  g_clear_pointer (&fetch->listing, g_hash_table_unref);
  g_ptr_array_unref (fetch->missing);
  g_ptr_array_unref (fetch->absent);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtHubFetch, fetch_clear)

/* libsoup 3 aborts if it sees version 2, and clashes with its GTypes even if it does not. */
static gboolean
has_libsoup2 (void)
{
  void *library = dlopen ("libsoup-2.4.so.1", RTLD_LAZY | RTLD_NOLOAD);

  if (library != NULL)
    dlclose (library);
  return library != NULL || dlsym (RTLD_DEFAULT, "soup_uri_new") != NULL;
}

static gboolean
go_online (GtHubFetch *fetch, GError **error)
{
  if (fetch->client != NULL)
    return TRUE;
  if (fetch->repository.options->offline)
    return gt_hub_fail (error, G_IO_ERROR_NOT_FOUND,
                        _ ("not in the cache, and offline mode is on"));
  if (has_libsoup2 ())
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                    _ ("downloading needs libsoup 3, which cannot run beside this process’s "
                       "libsoup 2; run “gtensor fetch” instead"));

  fetch->module = gt_load_module ("hub", "libsoup-3.0", error);
  if (fetch->module != NULL)
    fetch->client = fetch->module->open (&fetch->repository, error);
  return fetch->client != NULL;
}

static gboolean
is_cached (GtHubFetch *fetch, const GtHubFile *file)
{
  g_autofree char *path = g_build_filename (fetch->snapshot, file->path, NULL);

  return gt_hub_has_size (path, file->size);
}

static gboolean
download (GtHubFetch *fetch, const GtHubFile *file, const GtProgress *progress, GError **error)
{
  if (file->etag == NULL)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                         _ ("the server gave no valid checksum; the repository may be gated"));
  else if (go_online (fetch, error)
           && fetch->module->download (fetch->client, file, progress, error))
    return TRUE;
  gt_error_name_operation (error, file->path);
  return FALSE;
}

static int
compare_paths (gconstpointer a, gconstpointer b)
{
  return strcmp (*(const char *const *) a, *(const char *const *) b);
}

const char **
gt_hub_fetch_list (GtHubFetch *fetch)
{
  guint n_paths;
  gpointer *paths = g_hash_table_get_keys_as_array (fetch->listing, &n_paths);

  qsort (paths, n_paths, sizeof *paths, compare_paths);
  return (const char **) paths;
}

gboolean
gt_hub_fetch_want (GtHubFetch *fetch, const char *path)
{
  GtHubFile *file = g_hash_table_lookup (fetch->listing, path);

  if (file == NULL && gt_hub_is_safe_path (path))
    g_ptr_array_add (fetch->absent, g_strdup (path));
  if (file != NULL && !g_ptr_array_find (fetch->missing, file, NULL) && !is_cached (fetch, file))
    g_ptr_array_add (fetch->missing, file);
  return file != NULL;
}

gboolean
gt_hub_fetch_require (GtHubFetch *fetch, const char *path, GError **error)
{
  return gt_hub_fetch_want (fetch, path)
         || gt_hub_fail (error, G_IO_ERROR_NOT_FOUND, _ ("the repository has no file “%s”"), path);
}

GFile *
gt_hub_fetch_now (GtHubFetch *fetch, const char *path, GError **error)
{
  GtHubFile *file = g_hash_table_lookup (fetch->listing, path);

  if (!gt_hub_fetch_require (fetch, path, error)
      || (g_ptr_array_remove (fetch->missing, file) && !download (fetch, file, NULL, error)))
    return NULL;
  return g_file_new_build_filename (fetch->snapshot, path, NULL);
}

static char *
read_ref (const GtHubRepository *repository)
{
  g_autofree char *path =
      g_build_filename (repository->folder, "refs", repository->options->revision, NULL);
  g_autofree char *commit = NULL;

  g_file_get_contents (path, &commit, NULL, NULL);
  return gt_hub_is_hash (commit, GT_HUB_SHA1_LENGTH) ? g_steal_pointer (&commit) : NULL;
}

static char *
resolve (GtHubFetch *fetch, GError **error)
{
  g_autofree char *commit =
      go_online (fetch, error) ? fetch->module->resolve (fetch->client, error) : NULL;

  if (commit == NULL || gt_hub_is_hash (commit, GT_HUB_SHA1_LENGTH))
    return g_steal_pointer (&commit);
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                       _ ("the server gave no valid commit"));
  return NULL;
}

/* For a snapshot that another program filled, and left without a listing. A file that is not there
 * may exist all the same, unless it is marked. Offline, there is no way to know. */
static gboolean
seems_whole (GtHubFetch *fetch, GtHubNeedsFunc needs, gconstpointer data)
{
  const GtHubRepository *repository = &fetch->repository;

  fetch->listing = gt_hub_listing_scan (fetch->snapshot);

  gboolean is_whole = needs (fetch, data, NULL) && fetch->missing->len == 0;
  for (guint i = 0; is_whole && !repository->options->offline && i < fetch->absent->len; i++)
    {
      g_autofree char *mark = g_build_filename (repository->folder, ".no_exist", repository->commit,
                                                fetch->absent->pdata[i], NULL);

      is_whole = g_file_test (mark, G_FILE_TEST_IS_REGULAR);
    }
  g_ptr_array_set_size (fetch->missing, 0);
  g_ptr_array_set_size (fetch->absent, 0);
  g_clear_pointer (&fetch->listing, g_hash_table_unref);
  return is_whole;
}

static gboolean
download_listing (GtHubFetch *fetch, GError **error)
{
  if (!go_online (fetch, error) || !fetch->module->download_listing (fetch->client, error)
      || !gt_hub_listing_read (&fetch->repository, &fetch->listing, error))
    return FALSE;
  return fetch->listing != NULL
         || gt_hub_fail (error, G_IO_ERROR_INVALID_DATA, _ ("the list of files is too long"));
}

static gboolean
download_missing (GtHubFetch *fetch, const GtProgress *progress, GError **error)
{
  GtHubFile **files = (GtHubFile **) fetch->missing->pdata;
  double n_total = 0, n_done = 0;

  for (guint i = 0; i < fetch->missing->len; i++)
    n_total += (double) files[i]->size;
  for (guint i = 0; i < fetch->missing->len; i++)
    {
      double start = n_done / MAX (n_total, 1);
      GtProgressPart part;

      n_done += (double) files[i]->size;
      gt_progress_part_init (&part, progress, start, n_done / MAX (n_total, 1));
      if (!download (fetch, files[i], &part.progress, error))
        return FALSE;
    }
  for (guint i = 0; fetch->client != NULL && i < fetch->absent->len; i++)
    fetch->module->mark_absent (&fetch->repository, fetch->absent->pdata[i]);
  return TRUE;
}

static gboolean
lacks_etag (gpointer path, gpointer file, gpointer unused)
{
  return ((GtHubFile *) file)->etag == NULL;
}

static gboolean
fill_snapshot (GtHubFetch *fetch, GtHubNeedsFunc needs, gconstpointer data,
               const GtProgress *progress, GError **error)
{
  if (!gt_hub_listing_read (&fetch->repository, &fetch->listing, error))
    return FALSE;
  /* A gated repository hides its checksums, but there may be a token by now. */
  if (fetch->listing != NULL && g_hash_table_find (fetch->listing, lacks_etag, NULL) != NULL)
    g_clear_pointer (&fetch->listing, g_hash_table_unref);
  if (fetch->listing == NULL && fetch->client == NULL && seems_whole (fetch, needs, data))
    return TRUE;
  return (fetch->listing != NULL || download_listing (fetch, error)) && needs (fetch, data, error)
         && download_missing (fetch, progress, error);
}

static JsonNode *
parse_reply (GBytes *text, GError **error)
{
  g_autoptr (GError) cause = NULL;
  JsonNode *node = gt_json_parse_value (text, &cause);

  if (g_error_matches (cause, gt_error_quark (), GT_ERROR_NO_MEMORY))
    g_propagate_error (error, g_steal_pointer (&cause));
  else if (node == NULL)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                         _ ("the server’s reply is not valid JSON"));
  return node;
}

static char *
find_folder (const GtHubOptions *options, const char *name, GError **error)
{
  /* “--” stands for the slash in the folder's name. */
  if (!g_regex_match_simple ("^(?!.*(--|\\.\\.))\\w[\\w.-]*(/\\w[\\w.-]*)?\\z", name, G_REGEX_RAW,
                             0)
      || !g_str_is_ascii (name))
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("a repository is named as ORG/NAME"));
  if (!gt_hub_is_safe_path (options->revision))
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("the revision is no branch, tag or commit"));
  if (options->cache_folder[0] == '\0')
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("the name of the cache’s folder is empty"));

  g_autofree char *root = g_canonicalize_filename (options->cache_folder, NULL);
  g_autoptr (GString) folder = g_string_new ("models/");
  g_string_replace (g_string_append (folder, name), "/", "--", 0);
  return g_build_filename (root, folder->str, NULL);
}

char *
gt_hub_fetch (const GtHubOptions *options, const char *name, GtHubNeedsFunc needs,
              gconstpointer data, const GtProgress *progress, GError **error)
{
  g_auto (GtHubFetch) fetch = {
    .repository = { options, gt_progress_get_cancellable (progress), name,
                    .folder = find_folder (options, name, error), .parse_json = parse_reply },
    .missing = g_ptr_array_new (),
    .absent = g_ptr_array_new_with_free_func (g_free),
  };
  GtHubRepository *repository = &fetch.repository;

  if (repository->folder == NULL || !gt_progress_step (progress, 0, error))
    return NULL;

  g_autofree char *known = gt_hub_is_hash (options->revision, GT_HUB_SHA1_LENGTH)
                               ? g_strdup (options->revision)
                               : read_ref (repository);
  gboolean may_move = options->update && !options->offline && g_strcmp0 (known, options->revision);
  repository->commit = known == NULL || may_move ? resolve (&fetch, error) : g_strdup (known);
  if (repository->commit == NULL)
    return NULL;

  /* The ref moves last, so an update that is interrupted leaves the old snapshot in use. */
  fetch.snapshot = g_build_filename (repository->folder, "snapshots", repository->commit, NULL);
  if (!fill_snapshot (&fetch, needs, data, progress, error)
      || (g_strcmp0 (known, repository->commit) != 0
          && !fetch.module->write_ref (repository, error)))
    return NULL;
  return g_steal_pointer (&fetch.snapshot);
}
