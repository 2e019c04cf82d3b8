#include "gtensor/io/bytes.h"
#include "gtensor/io/foreign.h"
#include "gtensor/io/npy.h"
#include "gtensor/io/zip.h"

#define MEMBER_SIGNATURE "PK\3\4"
#define END_SIGNATURE "PK\5\6"

/* A member's header ends with the 16-bit lengths of the name and of the extras that follow it. */
#define MEMBER_HEADER_BYTES 30

/* libarchive checksums a whole block however little is asked for, as when headers are read. */
#define BLOCK_BYTES (32 << 10)

/* libarchive finds a member only by passing all the others. Passing one costs about as much as
 * unpacking so many bytes. */
#define PASSING_COST_BYTES 4096

typedef struct
{
  GBytes *contents;
  GtZip *zip;
  GtUtf8Scope scope;
  /* The current member, its name, its place from 1, and where its data starts in the file. */
  GtZipMember *member;
  char *name;
  guint place;
  gsize start;
  const GtProgress *progress;
} Reader;

static void
reader_clear (Reader *reader)
{
  archive_read_free (reader->zip);
  g_free (reader->name);
  uselocale (reader->scope);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Reader, reader_clear)

static gboolean
fail_damaged (Reader *reader, GError **error)
{
  g_autofree char *problem = g_utf8_make_valid (gt_zip_get_problem (reader->zip), -1);

  return gt_fail_invalid (error, _ ("the ZIP file is truncated, damaged or encrypted: %s"),
                          g_strchomp (problem));
}

static gboolean
reader_open (Reader *reader, GBytes *contents, GError **error)
{
  reader->scope = gt_utf8_scope_enter ();
  reader->contents = contents;
  reader->zip = archive_read_new ();
  archive_read_support_format_zip_seekable (reader->zip);
  return archive_read_open_memory2 (reader->zip, g_bytes_get_data (contents, NULL),
                                    g_bytes_get_size (contents), BLOCK_BYTES)
             == ARCHIVE_OK
         || fail_damaged (reader, error);
}

static gboolean
is_link (Reader *reader)
{
  return archive_entry_filetype (reader->member) == AE_IFLNK;
}

/* libarchive's own has its accents recomposed and its backslashes turned, which suits a path but
 * not a key. The true name is in the header that ends where the data starts. NULL if that does not
 * lie after the byte that was @reached before. */
static char *
find_name (Reader *reader, gsize reached)
{
  const char *start = g_bytes_get_region (reader->contents, 1, reader->start, 0);

  for (gsize back = MEMBER_HEADER_BYTES; start != NULL && reached + back <= reader->start
                                         && back <= MEMBER_HEADER_BYTES + 2 * G_MAXUINT16;
       back++)
    {
      const char *name = start - back + MEMBER_HEADER_BYTES;
      guint16 lengths[2];

      memcpy (lengths, name - sizeof lengths, sizeof lengths);
      if (lengths[0] + lengths[1] == start - name
          && memcmp (start - back, MEMBER_SIGNATURE, strlen (MEMBER_SIGNATURE)) == 0)
        return g_utf8_make_valid (name, lengths[0]);
    }
  return NULL;
}

/* After the last member there is none. They come in the order in which they lie in the file. */
static gboolean
reader_next (Reader *reader, GError **error)
{
  gsize reached = reader->place > 0 ? archive_filter_bytes (reader->zip, 0) : 0;
  int status = archive_read_next_header (reader->zip, &reader->member);

  reader->place++;
  reader->start = archive_filter_bytes (reader->zip, 0);
  if (status == ARCHIVE_EOF)
    {
      reader->member = NULL;
      return TRUE;
    }
  if (status != ARCHIVE_OK)
    return fail_damaged (reader, error);

  /* Members that share bytes would multiply the work that a file of its size can ask for. */
  g_free (reader->name);
  reader->name = find_name (reader, reached);
  return reader->name != NULL || is_link (reader)
         || gt_fail_invalid (error, _ ("the members of the ZIP file overlap"));
}

static gboolean
reader_step (Reader *reader, GError **error)
{
  return gt_progress_step (reader->progress,
                           (double) archive_filter_bytes (reader->zip, 0)
                               / (double) g_bytes_get_size (reader->contents),
                           error);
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

/* Reads all that comes before the elements. It stays empty if the member is no .npy file. */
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

/* The member's bytes where they lie in the file, or NULL if it is compressed. */
static const char *
reader_peek_stored (Reader *reader, const GString *header)
{
  const char *member =
      g_bytes_get_region (reader->contents, 1, reader->start, archive_entry_size (reader->member));

  return member != NULL && memcmp (member, header->str, header->len) == 0 ? member : NULL;
}

static gboolean
read_member (GtArchive *archive, Reader *reader, GError **error)
{
  if (is_link (reader))
    return TRUE;

  char *name = reader->name;
  g_autoptr (GString) header = g_string_new (NULL);
  gboolean has_suffix = g_str_has_suffix (name, GT_NPZ_SUFFIX);

  if (g_str_has_suffix (name, "/data.pkl") || g_str_equal (name, "data.pkl"))
    return gt_refuse_pickle (error);
  /* The Finder adds a twin of each file there. */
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
  if (reader_peek_stored (reader, header) == NULL)
    archive->format = GT_FORMAT_NPZ_DEFLATED;

  GtArchiveEntry *entry = gt_archive_add_entry (archive, name);
  if (!gt_npy_read_header (entry, header->str, archive_entry_size (reader->member), error))
    return FALSE;
  entry->member = entry->refusal == NULL ? reader->place : 0;
  return TRUE;
}

gboolean
gt_npz_recognize (GBytes *contents)
{
  return gt_bytes_has_prefix (contents, MEMBER_SIGNATURE)
         || gt_bytes_has_prefix (contents, END_SIGNATURE);
}

gboolean
gt_npz_read (GtArchive *archive, GBytes *contents, GError **error)
{
  archive->format = GT_FORMAT_NPZ;
  if (gt_bytes_has_prefix (contents, END_SIGNATURE))
    return TRUE;

  g_auto (Reader) reader = { 0 };
  guint64 n_unpacked = 0;
  if (!reader_open (&reader, contents, error))
    return FALSE;
  while (reader_next (&reader, error))
    {
      if (reader.member == NULL)
        {
          archive->zip = g_bytes_ref (contents);
          archive->n_members = reader.place - 1;
          return archive->entries->len > 0
                 || gt_fail_invalid (error, _ ("the ZIP file holds no .npy files"));
        }
      /* libarchive has read a link's target, and does not tell from where. */
      n_unpacked +=
          is_link (&reader) ? reader.start : (guint64) MAX (archive_entry_size (reader.member), 0);
      if (!gt_zip_check_count (reader.place, error)
          || !gt_zip_check_expansion (n_unpacked, g_bytes_get_size (contents), error)
          || !read_member (archive, &reader, error))
        break;
    }
  return FALSE;
}

static GBytes *
read_elements (Reader *reader, gsize n_bytes, GError **error)
{
  g_autoptr (GString) header = g_string_new (NULL);

  if (!reader_read_header (reader, header, error))
    return NULL;
  if (header->len + n_bytes <= (gsize) archive_entry_size (reader->member)
      && reader_peek_stored (reader, header) != NULL)
    return reader_drain (reader, error)
               ? g_bytes_new_from_bytes (reader->contents, reader->start + header->len, n_bytes)
               : NULL;

  g_autoptr (GtStorage) buffer = gt_storage_new (n_bytes, error);
  if (buffer == NULL || !reader_read (reader, buffer->data, n_bytes, error)
      || !reader_drain (reader, error))
    return NULL;
  return g_bytes_new_with_free_func (buffer->data, n_bytes, gt_unref, gt_ref (buffer));
}

static gboolean
unpack_entry (Reader *reader, GtArchiveEntry *entry, GError **error)
{
  while (reader->place < entry->member)
    if (!reader_next (reader, error) || (reader->member == NULL && !fail_damaged (reader, error)))
      return FALSE;

  entry->elements = read_elements (reader, gt_layout_n_bytes (&entry->layout), error);
  if (entry->elements == NULL)
    {
      g_prefix_error (error, _ ("tensor “%s”: "), entry->name);
      return FALSE;
    }
  entry->member = 0;
  return TRUE;
}

/* Also takes along the entries of less than @cheap_bytes. */
static gboolean
unpack_entries (GtArchive *archive, GtArchiveEntry *wanted, gsize cheap_bytes,
                const GtProgress *progress, GError **error)
{
  g_auto (Reader) reader = { .progress = progress };

  if (!reader_open (&reader, archive->zip, error))
    return FALSE;
  for (guint i = 0; i < archive->entries->len; i++)
    {
      GtArchiveEntry *entry = archive->entries->pdata[i];

      if (entry->member == 0)
        continue;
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

gboolean
gt_npz_unpack (GtArchive *archive, GtArchiveEntry *wanted, const GtProgress *progress,
               GError **error)
{
  /* Taking along what costs less than finding it again keeps the time for all members linear. One
   * that is damaged can stop libarchive for good, and then the wanted one is tried alone. */
  return (wanted != NULL
          && unpack_entries (archive, wanted, (gsize) archive->n_members * PASSING_COST_BYTES,
                             progress, NULL))
         || unpack_entries (archive, wanted, 0, progress, error);
}
