/* A tokenizer.json, and after a NUL each, a text and a tokenizer_config.json. */
#include "gtensor/text/characters.h"
#include "gtensor/text/tokenizer.h"
#include "tests/fuzz/fuzz.h"

#include <glib/gstdio.h>

static const char sample[] = "The  cat's 12 <s>hats, É\u0301 中文 🙂\r\n[CLS] ﬁn ";

static GtTokenizer *
load_folder (const char *json, gsize size, const char *settings, gsize settings_size,
             GError **error)
{
  g_autofree char *folder = g_dir_make_tmp ("gtensor-fuzz-XXXXXX", NULL);
  g_autofree char *main_path =
      g_build_filename (folder, size > 0 && json[0] == '{' ? "tokenizer.json" : "vocab.txt", NULL);
  g_autofree char *settings_path = g_build_filename (folder, "tokenizer_config.json", NULL);
  g_autoptr (GFile) file = g_file_new_for_path (folder);

  g_assert_true (
      g_file_set_contents_full (main_path, json, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  g_assert_true (g_file_set_contents_full (settings_path, settings, settings_size,
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));

  GtTokenizer *tokenizer = gt_tokenizer_new_from_file (file, NULL, error);
  g_assert_no_errno (g_remove (main_path));
  g_assert_no_errno (g_remove (settings_path));
  g_assert_no_errno (g_remove (folder));
  return tokenizer;
}

static void
encode_and_decode (const GtTokenizer *tokenizer, const char *text, gsize length, gboolean is_pair)
{
  GtEncodeOptions options = { .parses_special_tokens = is_pair,
                              .wants_offsets = TRUE,
                              .max_length = is_pair ? 24 : 0 };
  g_autoptr (GError) error = NULL;
  g_auto (GtEncoding) encoding = { 0 };
  g_auto (GtDecodeStream) stream = { 0 };

  if (!gt_tokenizer_encode (tokenizer, text, length, is_pair ? text : NULL, length, &options,
                            &encoding, NULL, &error))
    {
      fuzz_check_error (error);
      return;
    }

  g_assert_true (!is_pair || encoding.length <= (gsize) options.max_length);
  gt_tokenizer_start_decoding (tokenizer, is_pair, &stream);
  for (gsize i = 0; i < encoding.length; i++)
    {
      GtOffsets offsets = encoding.byte_offsets[i];

      g_assert_true (offsets.start <= offsets.end && offsets.end <= length);
      g_assert_true (offsets.end == length || !gt_utf8_is_continuation (text[offsets.end]));
      g_assert_true (gt_decode_stream_push (&stream, encoding.ids[i], NULL));
    }
  gt_decode_stream_flush (&stream);
  g_assert_true (g_utf8_validate_len (stream.text->str, stream.text->len, NULL));
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  const char *json = (const char *) data, *end = json + size;
  const char *text = size > 0 ? memchr (json, '\0', size) : NULL;
  const char *settings = text != NULL ? memchr (text + 1, '\0', end - text - 1) : NULL;
  g_autoptr (GBytes) bytes = g_bytes_new (json, (text != NULL ? text : end) - json);
  g_autoptr (GError) error = NULL;
  g_autoptr (GtTokenizer) tokenizer =
      settings != NULL ? load_folder (json, text - json, settings + 1, end - settings - 1, &error)
                       : gt_tokenizer_new_from_bytes (bytes, &error);

  if (tokenizer == NULL)
    fuzz_check_error (error);
  for (int is_pair = 0; tokenizer != NULL && is_pair < 2; is_pair++)
    {
      encode_and_decode (tokenizer, sample, strlen (sample), is_pair);
      if (text != NULL)
        encode_and_decode (tokenizer, text + 1, (settings != NULL ? settings : end) - text - 1,
                           is_pair);
    }
  return 0;
}
