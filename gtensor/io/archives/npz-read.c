#include "gtensor/base/allocator.h"
#include "gtensor/io/archives/foreign.h"
#include "gtensor/io/archives/npy.h"
#include "gtensor/io/archives/zip.h"
#include "gtensor/io/files/bytes.h"

#define MEMBER_SIGNATURE "PK\3\4"
#define END_SIGNATURE "PK\5\6"

/* A member's header ends with the 16-bit lengths of the name and of the extras that follow it. */
#define MEMBER_HEADER_BYTES 30
#define MAX_MEMBER_HEADER_BYTES (MEMBER_HEADER_BYTES + 2 * G_MAXUINT16)
#define USUAL_MEMBER_HEADER_BYTES 512

/* libarchive checksums a whole block however little is asked for, as when headers are read. */
#define BLOCK_BYTES (32 << 10)

/* libarchive cannot seek to a member, only skip those before it. Skipping one costs about as much
 * as unpacking this many bytes. */
#define SKIP_COST_BYTES 4096

typedef struct
{
  GtSource *source;
  /* Where libarchive reads next, what it read last, and why that failed. */
  gsize position;
  char *block;
  GError *cause;
  GtZip *zip;
  GtUtf8Scope scope;
  /* The current member, its number counted from 1, and where its data starts in the file. */
  GtZipMember *member;
  guint number;
  gsize start;
  const GtProgress *progress;
} Reader;

static void
reader_clear (Reader *reader)
{
  archive_read_free (reader->zip);
  gt_unref (reader->source);
  gt_free (reader->block);
  g_clear_error (&reader->cause);
  uselocale (reader->scope);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Reader, reader_clear)

static gboolean
fail_damaged (Reader *reader, GError **error)
{
  if (reader->cause != NULL)
    {
      g_propagate_error (error, g_error_copy (reader->cause));
      return FALSE;
    }

  g_autofree char *problem = g_utf8_make_valid (gt_zip_get_problem (reader->zip), -1);
  return gt_fail_invalid (error, _ ("the ZIP file is truncated, damaged or encrypted: %s"),
                          g_strchomp (problem));
}

static la_ssize_t
read_block (GtZip *zip, void *data, const void **block)
{
  Reader *reader = data;
  GtExtent extent = { reader->position,
                      MIN (reader->source->n_bytes - reader->position, BLOCK_BYTES) };

  *block = reader->block;
  reader->position += extent.n_bytes;
  return reader->cause == NULL
                 && gt_source_read (reader->source, extent, reader->block, NULL, &reader->cause)
             ? (la_ssize_t) extent.n_bytes
             : ARCHIVE_FATAL;
}

static la_int64_t
seek (GtZip *zip, void *data, la_int64_t offset, int whence)
{
  Reader *reader = data;
  gsize size = reader->source->n_bytes;
  gsize target = (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? reader->position : size) + offset;

  reader->position = MIN (target, size);
  return target <= size ? (la_int64_t) target : ARCHIVE_FAILED;
}

static la_int64_t
skip (GtZip *zip, void *data, la_int64_t n_bytes)
{
  Reader *reader = data;
  gsize step = MIN ((gsize) n_bytes, reader->source->n_bytes - reader->position);

  reader->position += step;
  return (la_int64_t) step;
}

static gboolean
reader_open (Reader *reader, GtSource *source, GError **error)
{
  reader->scope = gt_utf8_scope_enter ();
  reader->source = gt_ref (source);
  reader->block = gt_alloc (BLOCK_BYTES, error);
  if (reader->block == NULL)
    return FALSE;

  reader->zip = archive_read_new ();
  archive_read_support_format_zip_seekable (reader->zip);
  archive_read_set_seek_callback (reader->zip, seek);
  return archive_read_open2 (reader->zip, reader, NULL, read_block, skip, NULL) == ARCHIVE_OK
         || fail_damaged (reader, error);
}

static gboolean
is_link (Reader *reader)
{
  return archive_entry_filetype (reader->member) == AE_IFLNK;
}

/* The name in the member's header that @bytes end with, or NULL. */
static char *
find_name (const GtStorage *bytes)
{
  const char *end = bytes->data + bytes->n_bytes;

  for (gsize back = MEMBER_HEADER_BYTES; back <= bytes->n_bytes; back++)
    {
      const char *name = end - back + MEMBER_HEADER_BYTES;
      guint16 lengths[2];

      memcpy (lengths, name - sizeof lengths, sizeof lengths);
      if (lengths[0] + lengths[1] == end - name
          && memcmp (end - back, MEMBER_SIGNATURE, strlen (MEMBER_SIGNATURE)) == 0)
        return g_utf8_make_valid (name, lengths[0]);
    }
  return NULL;
}

/* libarchive normalises the Unicode of a name and swaps its backslashes, which suits a path but not
 * a key. So read the name from the local header, which ends where the data starts. That header must
 * lie after @reached, the last byte read before: overlapping members would let a small file demand
 * a great deal of work. */
static char *
read_name (Reader *reader, gsize reached, GError **error)
{
  static const gsize lengths[] = { USUAL_MEMBER_HEADER_BYTES, MAX_MEMBER_HEADER_BYTES };

  for (gsize i = 0; i < G_N_ELEMENTS (lengths) && reached < reader->start; i++)
    {
      gsize length = MIN (lengths[i], reader->start - reached);
      g_autoptr (GtStorage) bytes = gt_source_read_storage (
          reader->source, (GtExtent){ reader->start - length, length }, NULL, error);
      char *name = bytes != NULL ? find_name (bytes) : NULL;

      if (bytes == NULL || name != NULL)
        return name;
    }
  return gt_fail_null (error, GT_ERROR_INVALID_FILE, _ ("the members of the ZIP file overlap"));
}

/* Moves to the next member in file order. After the last, the member is NULL. */
static gboolean
reader_next (Reader *reader, GError **error)
{
  int status = archive_read_next_header (reader->zip, &reader->member);

  reader->number++;
  reader->start = archive_filter_bytes (reader->zip, 0);
  if (status == ARCHIVE_EOF)
    reader->member = NULL;
  return status == ARCHIVE_OK || status == ARCHIVE_EOF || fail_damaged (reader, error);
}

static gboolean
reader_step (Reader *reader, GError **error)
{
  return gt_progress_step (
      reader->progress,
      (double) archive_filter_bytes (reader->zip, 0) / (double) reader->source->n_bytes, error);
}

static gboolean
reader_read (Reader *reader, char *buffer, gsize n_bytes, GError **error)
{
  for (gsize n_done = 0; n_done < n_bytes;)
    {
      gssize n_read = archive_read_data (reader->zip, buffer + n_done,
                                         MIN (n_bytes - n_done, GT_IO_STEP_BYTES));

      if (n_read <= 0)
        return fail_damaged (reader, error);
      if (!reader_step (reader, error))
        return FALSE;
      n_done += n_read;
    }
  return TRUE;
}

/* The checksum is compared at the member's end. */
static gboolean
reader_drain (Reader *reader, GError **error)
{
  const void *block;
  gsize n_bytes;
  la_int64_t offset;
  int status;

  while ((status = archive_read_data_block (reader->zip, &block, &n_bytes, &offset)) == ARCHIVE_OK)
    if (offset > archive_entry_size (reader->member))
      return gt_fail_invalid (error, _ ("the member is larger than the ZIP file says"));
    else if (!reader_step (reader, error))
      return FALSE;
  return status == ARCHIVE_EOF || fail_damaged (reader, error);
}

/* Reads the .npy header, or leaves it empty if the member is no .npy file. */
static gboolean
reader_read_header (Reader *reader, GString *header, GError **error)
{
  gint64 size = archive_entry_size (reader->member);

  if (size < GT_NPY_PREFIX_BYTES)
    return TRUE;
  if (!reader_read (reader, g_string_set_size (header, GT_NPY_PREFIX_BYTES)->str,
                    GT_NPY_PREFIX_BYTES, error))
    return FALSE;
  if (!g_str_has_prefix (header->str, GT_NPY_SIGNATURE))
    {
      g_string_truncate (header, 0);
      return TRUE;
    }

  gsize length = gt_npy_find_data (header->str, size, error);
  return length > 0
         && reader_read (reader, g_string_set_size (header, length)->str + GT_NPY_PREFIX_BYTES,
                         length - GT_NPY_PREFIX_BYTES, error);
}

/* Whether the member lies in the file as it is, not compressed. */
static gboolean
is_stored (Reader *reader, const GString *header)
{
  g_autoptr (GtStorage) raw =
      gt_source_read_storage (reader->source, (GtExtent){ reader->start, header->len }, NULL, NULL);

  return raw != NULL && memcmp (raw->data, header->str, header->len) == 0
         && (gsize) archive_entry_size (reader->member) <= reader->source->n_bytes - reader->start;
}

static gboolean
read_member (GtArchive *archive, Reader *reader, gsize reached, GError **error)
{
  if (is_link (reader))
    return TRUE;

  g_autofree char *name = read_name (reader, reached, error);
  if (name == NULL)
    return FALSE;

  g_autoptr (GString) header = g_string_new (NULL);
  gboolean has_suffix = g_str_has_suffix (name, GT_NPZ_SUFFIX);

  if (g_str_has_suffix (name, "/data.pkl") || g_str_equal (name, "data.pkl"))
    return gt_refuse_pickle (error);
  /* macOS's Finder adds a metadata file there for each real one. */
  if (g_str_has_prefix (name, "__MACOSX/"))
    return TRUE;
  if (!reader_read_header (reader, header, error))
    {
      gt_error_name_operation (error, name);
      return FALSE;
    }
  if (header->len == 0)
    return !has_suffix || gt_fail_invalid (error, _ ("the member “%s” is not an .npy file"), name);

  if (has_suffix)
    name[strlen (name) - strlen (GT_NPZ_SUFFIX)] = '\0';
  if (g_hash_table_contains (archive->entries_by_name, name))
    return gt_fail_invalid (error, _ ("two members have the name “%s”"), name);
  if (!is_stored (reader, header))
    archive->format = GT_FORMAT_NPZ_DEFLATED;

  GtArchiveEntry *entry = gt_archive_add_entry (archive, name);
  if (!gt_npy_read_header (entry, header->str, archive_entry_size (reader->member), error))
    return FALSE;
  if (entry->refusal == NULL)
    {
      entry->source = gt_ref (reader->source);
      entry->member = reader->number;
    }
  return TRUE;
}

gboolean
gt_npz_recognize (GBytes *head)
{
  return gt_bytes_has_prefix (head, MEMBER_SIGNATURE) || gt_bytes_has_prefix (head, END_SIGNATURE);
}

static GtTensor *
read_tensor (Reader *reader, const GtFileLayout *layout, GError **error)
{
  g_autoptr (GString) header = g_string_new (NULL);
  gsize n_bytes = gt_layout_n_bytes (layout);

  if (!reader_read_header (reader, header, error))
    return NULL;
  if (reader->source->is_shared
      && header->len + n_bytes <= (gsize) archive_entry_size (reader->member)
      && is_stored (reader, header))
    return reader_drain (reader, error)
               ? gt_layout_read (layout, reader->source, reader->start + header->len, NULL, error)
               : NULL;

  g_autoptr (GtStorage) elements = gt_storage_new (n_bytes, error);
  if (elements == NULL)
    return NULL;
  gt_prefault (elements->data, n_bytes);
  return reader_read (reader, elements->data, n_bytes, error) && reader_drain (reader, error)
             ? gt_layout_adopt (layout, elements, error)
             : NULL;
}

static gboolean
unpack_entry (Reader *reader, GtArchiveEntry *entry, GError **error)
{
  while (reader->number < entry->member)
    if (!reader_next (reader, error) || (reader->member == NULL && !fail_damaged (reader, error)))
      return FALSE;

  entry->tensor = read_tensor (reader, &entry->layout, error);
  if (entry->tensor == NULL)
    {
      g_prefix_error (error, _ ("tensor “%s”: "), entry->name);
      return FALSE;
    }
  entry->member = 0;
  return TRUE;
}

/* Unpacks @wanted, and on the way any entry smaller than @cheap_bytes. */
static gboolean
unpack_entries (GtArchive *archive, GtArchiveEntry *wanted, gsize cheap_bytes,
                const GtProgress *progress, GError **error)
{
  g_auto (Reader) reader = { .progress = progress };

  for (guint i = 0; i < archive->entries->len; i++)
    {
      GtArchiveEntry *entry = archive->entries->pdata[i];

      if (entry->member == 0)
        continue;
      if (reader.source == NULL && !reader_open (&reader, entry->source, error))
        return FALSE;
      if (wanted == NULL || entry == wanted)
        {
          if (!unpack_entry (&reader, entry, error))
            return FALSE;
        }
      else if (gt_layout_n_bytes (&entry->layout) < cheap_bytes)
        unpack_entry (&reader, entry, NULL);
    }
  return TRUE;
}

static gboolean
unpack (GtArchive *archive, GtArchiveEntry *wanted, const GtProgress *progress, GError **error)
{
  /* Also unpacking the members that cost less than a second search keeps the total time linear. A
   * damaged one can stop libarchive for good, so on failure try @wanted alone. */
  return (wanted != NULL
          && unpack_entries (archive, wanted, (gsize) archive->n_members * SKIP_COST_BYTES,
                             progress, NULL))
         || unpack_entries (archive, wanted, 0, progress, error);
}

gboolean
gt_npz_read (GtArchive *archive, GtSource *source, GError **error)
{
  archive->format = GT_FORMAT_NPZ;
  if (gt_bytes_has_prefix (source->head, END_SIGNATURE))
    return TRUE;

  g_auto (Reader) reader = { 0 };
  guint64 n_unpacked = 0;
  if (!reader_open (&reader, source, error))
    return FALSE;
  for (gsize reached = 0; reader_next (&reader, error);
       reached = archive_filter_bytes (reader.zip, 0))
    {
      if (reader.member == NULL)
        {
          archive->n_members = reader.number - 1;
          archive->unpack = unpack;
          return archive->entries->len > 0
                 || gt_fail_invalid (error, _ ("the ZIP file holds no .npy files"));
        }
      /* libarchive has already read a symbolic link's target, from an unknown offset. */
      n_unpacked +=
          is_link (&reader) ? reader.start : (guint64) MAX (archive_entry_size (reader.member), 0);
      if (!gt_zip_check_count (reader.number, error)
          || !gt_zip_check_expansion (n_unpacked, source->n_bytes, error)
          || !read_member (archive, &reader, reached, error))
        break;
    }
  return FALSE;
}
