/* A ZIP file, or else the content of its members, since a change to that seldom keeps the checksum.
 */
#include "gtensor/io/archives/zip.h"
#include "tests/fuzz/fuzz.h"

#define SPARE_BYTES 1024

static void
add_member (GtZip *zip, const char *name, const uint8_t *data, gsize size)
{
  g_autoptr (GtZipMember) member = archive_entry_new ();

  archive_entry_set_pathname (member, name);
  archive_entry_set_mode (member, AE_IFREG);
  archive_entry_set_size (member, (la_int64_t) size);
  g_assert_cmpint (archive_write_header (zip, member), ==, ARCHIVE_OK);
  g_assert_cmpint (archive_write_data (zip, data, size), ==, size);
}

static void
open_as_members (const uint8_t *data, gsize size)
{
  gsize room = 3 * size + SPARE_BYTES, length;
  g_autofree char *file = g_malloc (room);
  GtZip *zip = archive_write_new ();

  archive_write_set_format_zip (zip);
  archive_write_set_bytes_per_block (zip, 0);
  archive_write_open_memory (zip, file, room, &length);
  archive_write_zip_set_compression_store (zip);
  add_member (zip, "stored.npy", data, size);
  archive_write_zip_set_compression_deflate (zip);
  add_member (zip, "deflated", data, size);
  g_assert_cmpint (archive_write_free (zip), ==, ARCHIVE_OK);

  file = g_realloc (file, length);
  fuzz_archive (file, length);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  if (size > 0 && data[0] != 'P')
    open_as_members (data, size);
  else
    fuzz_archive (data, size);
  return 0;
}
