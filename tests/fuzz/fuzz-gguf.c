/* A GGUF file: as an archive, as a tokenizer, and as a model's settings. */
#include "gtensor/io/archives/formats.h"
#include "gtensor/tasks/gguf/gguf-model.h"
#include "gtensor/text/files/gguf/gguf-tokenizer.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/stat.h>

static const char sample[] = "ab  abc's 12 <s>b, É\u0301 中文 🙂\r\n<|im_end|> ";

static void
encode_and_decode (const GtTokenizer *tokenizer)
{
  GtEncodeOptions options = { .parses_special_tokens = TRUE, .wants_offsets = TRUE };
  g_autoptr (GError) error = NULL;
  g_auto (GtEncoding) encoding = { 0 };
  g_auto (GtDecodeStream) stream = { 0 };

  if (!gt_tokenizer_encode (tokenizer, sample, -1, sample, -1, &options, &encoding, NULL, &error))
    fuzz_check_error (error);
  gt_tokenizer_start_decoding (tokenizer, TRUE, &stream);
  for (gsize i = 0; i < encoding.length; i++)
    g_assert_true (gt_decode_stream_push (&stream, encoding.ids[i], NULL));
  gt_decode_stream_flush (&stream);
  g_assert_true (g_utf8_validate_len (stream.text->str, stream.text->len, NULL));
}

static void
read_tokenizer (const GtArchive *archive)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GtTokenizer) tokenizer = gt_gguf_read_tokenizer (archive, NULL, &error);

  if (tokenizer != NULL)
    encode_and_decode (tokenizer);
  else
    fuzz_check_error (error);
}

/* GVariant trusts the arrays that the reader makes, so check a copy of their bytes. */
static void
check_value (gpointer key, gpointer value, gpointer unused)
{
  g_autoptr (GBytes) bytes = g_variant_get_data_as_bytes (value);
  g_autoptr (GVariant) copy =
      g_variant_ref_sink (g_variant_new_from_bytes (g_variant_get_type (value), bytes, FALSE));

  g_assert_true (g_variant_is_normal_form (copy));
}

static void
open_model (const uint8_t *data, gsize size)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *folder = g_dir_make_tmp ("gtensor-fuzz-XXXXXX", NULL);
  g_autoptr (GFile) file = g_file_new_build_filename (folder, "m.gguf", NULL);
  const char *path = g_file_peek_path (file);
  g_auto (GtGgufModel) model = { NULL };

  g_assert_true (g_file_set_contents_full (path, (const char *) data, (gssize) size,
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  /* Opening a file that was just written would wait for the clock. */
  g_assert_no_errno (utimensat (AT_FDCWD, path, (struct timespec[2]){ { 1 }, { 1 } }, 0));
  if (gt_gguf_model_open (&model, file, NULL, &error))
    g_assert_nonnull (gt_gguf_model_get_rename_func (&model));
  else
    fuzz_check_error (error);
  g_assert_no_errno (g_remove (path));
  g_assert_no_errno (g_remove (folder));
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (data, size);
  g_autoptr (GtArchive) archive = gt_archive_open_bytes (bytes, NULL);

  fuzz_archive (data, size);
  if (archive == NULL)
    return 0;

  g_hash_table_foreach (archive->values, check_value, NULL);
  read_tokenizer (archive);
  if (g_hash_table_contains (archive->metadata, "general.architecture"))
    open_model (data, size);
  return 0;
}
