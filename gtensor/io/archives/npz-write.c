#include "gtensor/io/archives/npy.h"
#include "gtensor/io/archives/zip.h"

#define MAX_NAME_BYTES (G_MAXUINT16 - strlen (GT_NPZ_SUFFIX))

typedef struct
{
  GtZip *zip;
  GtSink *sink;
  guint64 n_unpacked;
  guint64 n_written;
  /* Why the sink failed. libarchive would pass on only a number. */
  GError *cause;
} Writer;

static la_ssize_t
write_to_sink (GtZip *zip, void *data, const void *buffer, size_t n_bytes)
{
  Writer *writer = data;

  writer->n_written += n_bytes;
  /* libarchive is not told of a failure, since it would then skip its own clean-up. */
  if (writer->cause == NULL && writer->sink != NULL)
    gt_sink_write (writer->sink, buffer, n_bytes, &writer->cause);
  return (la_ssize_t) n_bytes;
}

static gboolean
check (Writer *writer, gboolean is_ok, GError **error)
{
  if (writer->cause != NULL)
    g_propagate_error (error, g_error_copy (writer->cause));
  else if (!is_ok)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, gt_zip_get_problem (writer->zip));
  return is_ok && writer->cause == NULL;
}

static gboolean
write_to_member (gpointer data, gconstpointer buffer, gsize n_bytes, GError **error)
{
  Writer *writer = data;

  writer->n_unpacked += n_bytes;
  return check (writer, archive_write_data (writer->zip, buffer, n_bytes) == (la_ssize_t) n_bytes,
                error);
}

static gboolean
write_member (Writer *writer, GtArchive *snapshot, GtArchiveEntry *entry, GError **error)
{
  if (strlen (entry->name) > MAX_NAME_BYTES)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("a name of %zu bytes is above ZIP’s limit of %zu"),
                    strlen (entry->name), MAX_NAME_BYTES);

  g_autoptr (GString) header = gt_npy_print_header (&entry->layout);
  g_autofree char *path = g_strconcat (entry->name, GT_NPZ_SUFFIX, NULL);
  g_autoptr (GtZipMember) member = archive_entry_new ();
  archive_entry_set_pathname (member, path);
  archive_entry_set_mode (member, AE_IFREG | 0644);
  /* libarchive needs the size to decide on ZIP64. */
  archive_entry_set_size (member, (la_int64_t) (header->len + gt_layout_n_bytes (&entry->layout)));
  return check (writer, archive_write_header (writer->zip, member) == ARCHIVE_OK, error)
         && write_to_member (writer, header->str, header->len, error)
         && gt_archive_write_entry (snapshot, entry, writer->sink, write_to_member, writer, error);
}

static gboolean
write_members (Writer *writer, GtArchive *snapshot, gboolean is_deflated, GError **error)
{
  GtZip *zip = writer->zip;

  if (!gt_zip_check_count (snapshot->entries->len, error)
      || !check (writer,
                 archive_write_set_format_zip (zip) == ARCHIVE_OK
                     && archive_write_set_options (zip, is_deflated ? "compression=deflate"
                                                                    : "compression=store")
                            == ARCHIVE_OK
                     && archive_write_set_bytes_per_block (zip, 0) == ARCHIVE_OK
                     && archive_write_open (zip, writer, NULL, write_to_sink, NULL) == ARCHIVE_OK,
                 error))
    return FALSE;
  for (guint i = 0; i < snapshot->entries->len; i++)
    if (!write_member (writer, snapshot, snapshot->entries->pdata[i], error))
      return FALSE;

  /* We write nothing that we would refuse to read. */
  return check (writer, archive_write_close (zip) == ARCHIVE_OK, error)
         && gt_zip_check_expansion (writer->n_unpacked, writer->n_written, error);
}

gboolean
gt_npz_write (GtArchive *snapshot, gboolean is_deflated, GtSink *sink, GError **error)
{
  g_auto (GtUtf8Scope) scope = gt_utf8_scope_enter ();
  Writer writer = { .zip = archive_write_new (), .sink = sink };
  gboolean is_written = write_members (&writer, snapshot, is_deflated, error);

  writer.sink = NULL;
  archive_write_free (writer.zip);
  g_clear_error (&writer.cause);
  return is_written;
}
