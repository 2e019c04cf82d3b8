/* Named tensors, whatever the format of their file. Each is made when it is first asked for. */
#pragma once

#include "gtensor/base/error.h"
#include "gtensor/base/lock.h"
#include "gtensor/io/archives/layout.h"
#include "gtensor/io/files/sink.h"

#define GT_DEFAULT_SHARD_BYTES G_GUINT64_CONSTANT (5000000000)

#define gt_fail_invalid(error, ...) gt_fail (error, GT_ERROR_INVALID_FILE, __VA_ARGS__)

/* GTensorArchiveFormat documents these and shares their values. */
typedef enum
{
  GT_FORMAT_AUTO,
  GT_FORMAT_SAFETENSORS,
  GT_FORMAT_SHARDED,
  GT_FORMAT_NPY,
  GT_FORMAT_NPZ,
  GT_FORMAT_NPZ_DEFLATED,
  GT_FORMAT_GGUF,
  GT_FORMAT_GGUF_SPLIT,
  GT_N_FORMATS
} GtFormat;

typedef struct
{
  char *name;
  GtFileLayout layout;
  /* For an unsupported dtype: its name in the file, and the error that reading the tensor gives. */
  char *dtype_name;
  GError *refusal;
  /* The file, until the tensor is asked for. The elements start at @offset, or are in the ZIP
   * member number @member, counted from 1. */
  GtSource *source;
  gsize offset;
  guint member;
  /* Once this is set, it overrides the layout and the source. */
  GtTensor *tensor;
  /* Replaces @tensor in an archive's snapshot for another thread. */
  GtSnapshot *snapshot;
} GtArchiveEntry;

typedef struct GtArchive
{
  GtObject object;
  char *display_name;
  GtFormat format;
  guint64 shard_bytes;
  GPtrArray *entries;
  GHashTable *entries_by_name;
  /* The strings, and as GVariants all other values. No key is in both. */
  GHashTable *metadata;
  GHashTable *values;
  /* Of a ZIP file. unpack() gives @wanted its tensor, or all entries if it is NULL, and checks
   * their checksums. */
  guint n_members;
  gboolean (*unpack) (struct GtArchive *archive, GtArchiveEntry *wanted, const GtProgress *progress,
                      GError **error);
  /* Guards the entries while a tensor is read on demand. */
  GtLock lock;
} GtArchive;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtArchive, gt_unref)

/* An empty archive. Errors call it @display_name. */
GtArchive *gt_archive_new (const char *display_name);

/* Removes the entries and the metadata. */
void gt_archive_empty (GtArchive *archive);

/* For a format's reader: a new entry to fill in. No other may have that name. */
GtArchiveEntry *gt_archive_add_entry (GtArchive *archive, const char *name);

/* The same, as a copy of an entry whose tensor is not made. */
GtArchiveEntry *gt_archive_copy_entry (GtArchive *archive, const GtArchiveEntry *original);

/* Every call for one name gives the same tensor, so that its packed weights are found again. */
GtTensor *gt_archive_get_tensor (GtArchive *archive, const char *name, GError **error);

/* Gets the tensor of an entry, which can be done only once, and keeps nothing of it. Nothing else
 * may be using the archive. */
GtTensor *gt_archive_take_entry (GtArchive *archive, GtArchiveEntry *entry,
                                 GCancellable *cancellable, GError **error);

/* Gets a tensor's shape without reading it. Returns the name of its dtype, or of its blocks. */
const char *gt_archive_describe (GtArchive *archive, const char *name, GtShape *shape,
                                 GError **error);

/* Makes all the tensors that can be made, before other threads can see the archive. */
gboolean gt_archive_make_tensors (GtArchive *archive, const GtProgress *progress, GError **error);

/* Fails unless a name or a key is UTF-8. */
gboolean gt_archive_check_text (const char *text, GError **error);

gboolean gt_archive_set_tensor (GtArchive *archive, const char *name, GtTensor *tensor,
                                GError **error);

/* A NULL @value removes the key. */
gboolean gt_archive_set_metadata (GtArchive *archive, const char *key, const char *value,
                                  GError **error);

/* The same for a value of any type that GGUF has. A floating one is consumed. */
gboolean gt_archive_set_value (GtArchive *archive, const char *key, GVariant *value,
                               GError **error);

/* The same without the checks. */
void gt_archive_put_value (GtArchive *archive, const char *key, GVariant *value);

/* A reference to a string or another value, or NULL. */
GVariant *gt_archive_get_value (const GtArchive *archive, const char *key);

/* The keys of both kinds, sorted. */
GStrv gt_archive_list_keys (const GtArchive *archive);

/* Into an archive that has none. */
void gt_archive_copy_metadata (GtArchive *archive, const GtArchive *original);

/* What a writer works on: a copy of the archive, in which every entry's layout has its dtype and
 * shape. With @is_for_later, another thread may use it, whatever becomes of the tensors meanwhile.
 */
GtArchive *gt_archive_snapshot (GtArchive *archive, gboolean is_for_later, GError **error);

/* gt_sink_write_elements() for a snapshot's entry. The entry keeps nothing, so that only one tensor
 * at a time is read or converted. */
gboolean gt_archive_write_entry (GtArchive *snapshot, GtArchiveEntry *entry, GtSink *sink,
                                 GtWriteFunc write, gpointer target, GError **error);
