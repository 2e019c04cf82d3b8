/* Named tensors in a file, whatever its format. Each is made when it is first asked for. */
#pragma once

#include "gtensor/core/tensor.h"

typedef struct
{
  char *name;
  /* GT_DTYPE_NONE for one that we lack; the file's own word for it is then in dtype_name. */
  GtDType dtype;
  char *dtype_name;
  GtShape shape;
  /* The elements are the file's bytes from begin up to end. */
  gsize begin;
  gsize end;
  GtTensor *_Atomic tensor;
} GtArchiveEntry;

typedef struct
{
  GtObject object;
  char *display_name;
  GBytes *contents;
  GPtrArray *entries; /* in the order of their data */
  GHashTable *entries_by_name;
  GHashTable *metadata;
} GtArchive;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtArchive, gt_unref)

/* An empty archive. Errors call it @display_name. */
GtArchive *gt_archive_new (const char *display_name);

/* Maps and validates a file. Errors name it. */
GtArchive *gt_archive_open (const char *path, GError **error);

/* For a format's reader: a new entry to fill in. */
GtArchiveEntry *gt_archive_add_entry (GtArchive *archive, const char *name);

/* Every call for one name gives the same tensor, so that its packed weights are found again. */
GtTensor *gt_archive_get_tensor (GtArchive *archive, const char *name, GError **error);
