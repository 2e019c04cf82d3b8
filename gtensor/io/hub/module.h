/* The interface of modules/hub/, which does all the requests and all the writing.
 *
 * A repository's folder in the cache, models--ORG--NAME, holds:
 *
 *   refs/REVISION                the commit of a branch or tag
 *   trees/COMMIT.json            huggingface_hub's listing of a commit's files
 *   trees/COMMIT.gtensor.json    ours, in the same form
 *   blobs/ETAG                   a file's content, named by its checksum
 *   snapshots/COMMIT/PATH        a link to the blob
 *   .no_exist/COMMIT/PATH        an empty mark for a file that the commit lacks
 *
 * Given a listing under its own name, huggingface_hub would refuse an offline snapshot that lacks
 * any file, even the README. */
#pragma once

#include "gtensor/base/progress.h"
#include "gtensor/io/hub/options.h"

#include <json-glib/json-glib.h>
#include <sys/stat.h>

#define GT_HUB_SHA1_LENGTH 40
#define GT_HUB_SHA256_LENGTH 64
#define GT_HUB_LISTING_SUFFIX ".gtensor.json"

typedef struct
{
  char *path;
  /* The SHA-256 of a file in LFS, else Git's SHA-1. NULL if the listing has no valid one. */
  char *etag;
  guint64 size;
} GtHubFile;

/* The library checks every name, commit and etag before it passes one on. */
typedef struct
{
  const GtHubOptions *options;
  GCancellable *cancellable;
  /* ORG/NAME, and the absolute path of its folder in the cache. */
  const char *name;
  char *folder;
  char *commit;
  JsonNode *(*parse_json) (GBytes *text, GError **error);
} GtHubRepository;

/* Stays on the thread that opened it. */
typedef struct GtHubClient GtHubClient;

typedef struct
{
  GtHubClient *(*open) (const GtHubRepository *repository, GError **error);
  void (*close) (GtHubClient *client);
  /* What the server gives as the revision's commit. */
  char *(*resolve) (GtHubClient *client, GError **error);
  gboolean (*download_listing) (GtHubClient *client, GError **error);
  gboolean (*download) (GtHubClient *client, const GtHubFile *file, const GtProgress *progress,
                        GError **error);
  void (*mark_absent) (const GtHubRepository *repository, const char *path);
  gboolean (*write_ref) (const GtHubRepository *repository, GError **error);
} GtHubModule;

/* As gt_fail(), with a code of G_IO_ERROR. */
#define gt_hub_fail(error, code, ...) (g_set_error (error, G_IO_ERROR, code, __VA_ARGS__), FALSE)

static inline gboolean
gt_hub_has_size (const char *path, guint64 size)
{
  struct stat status;

  return stat (path, &status) == 0 && S_ISREG (status.st_mode) && (guint64) status.st_size == size;
}

/* These four read what may be damaged: a NULL, or a node of another type, gives NULL or -1. */

static inline JsonObject *
gt_hub_as_object (JsonNode *node)
{
  return node != NULL && JSON_NODE_HOLDS_OBJECT (node) ? json_node_get_object (node) : NULL;
}

static inline JsonNode *
gt_hub_get_member (JsonNode *node, const char *name)
{
  return gt_hub_as_object (node) ? json_object_get_member (gt_hub_as_object (node), name) : NULL;
}

static inline const char *
gt_hub_get_string (JsonNode *node, const char *name)
{
  JsonNode *member = gt_hub_get_member (node, name);

  return member != NULL && JSON_NODE_HOLDS_VALUE (member) ? json_node_get_string (member) : NULL;
}

static inline gint64
gt_hub_get_int (JsonNode *node, const char *name)
{
  JsonNode *member = gt_hub_get_member (node, name);

  return member != NULL && JSON_NODE_HOLDS_VALUE (member) ? json_node_get_int (member) : -1;
}
