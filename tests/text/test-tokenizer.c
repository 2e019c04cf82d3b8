/* Small tokenizers whose results are worked out by hand. The peers suite has the real ones. */
#include "gtensor/io/json.h"
#include "gtensor/text/tokenizer.h"
#include "tests/support/support.h"

#include <glib/gstdio.h>
#include <math.h>

#define BERT_VOCABULARY "[PAD]\n[UNK]\n[CLS]\n[SEP]\nthe\ncat\n##s\ncafe\n!\n[\n]\nsep\n"
#define WORDPIECE "'model': {'unk_token': '?', 'vocab': {'?': 0, 'a': 1, '##a': 2}}"

static const char bytes_json[] =
    "{'model': {'vocab': {'a': 0, 'Ã': 1, '©': 2, 'Ā': 3, 'aa': 4}, 'merges': [['a', 'a']]},"
    " 'pre_tokenizer': {'type': 'ByteLevel', 'add_prefix_space': false},"
    " 'decoder': {'type': 'ByteLevel'}}";

/* The JSON has single quotes, to be legible here. */
static GtTokenizer *
parse (const char *json, GError **error)
{
  g_autoptr (GBytes) bytes =
      g_bytes_new_take (g_strdelimit (g_strdup (json), "'", '"'), strlen (json));

  return gt_tokenizer_new_from_bytes (bytes, error);
}

/* Takes names and contents, up to a NULL. The folder is gone again when it returns. */
#define load_folder(error, ...) load_files ((const char *[]){ __VA_ARGS__ }, error)

static GTensorTokenizer *
load_files (const char *const *files, GError **error)
{
  g_autofree char *folder = ok (g_dir_make_tmp (NULL, MUST));
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);

  for (; files[0] != NULL; files += 2)
    {
      g_autofree char *contents = g_strdelimit (g_strdup (files[1]), "'", '"');

      g_ptr_array_add (paths, g_build_filename (folder, files[0], NULL));
      ok (g_file_set_contents (paths->pdata[paths->len - 1], contents, -1, MUST));
    }

  GTensorTokenizer *tokenizer = g_tensor_tokenizer_new_from_file (folder, error);
  for (guint i = 0; i < paths->len; i++)
    g_assert_no_errno (g_remove (paths->pdata[i]));
  g_assert_no_errno (g_remove (folder));
  return tokenizer;
}

static GTensorTokenizer *
load_bert (void)
{
  return ok (load_folder (MUST, "vocab.txt", BERT_VOCABULARY, NULL));
}

static void
assert_ids (const GtTokenizer *tokenizer, const char *text, gssize length,
            const GtEncodeOptions *options, GtInts expected)
{
  g_auto (GtEncoding) encoding = { 0 };

  ok (gt_tokenizer_encode (tokenizer, text, length, NULL, 0, options, &encoding, NULL, MUST));
  g_assert_cmpuint (encoding.length, ==, expected.length);
  for (gsize i = 0; i < encoding.length; i++)
    g_assert_cmpint (encoding.ids[i], ==, expected.values[i]);
}

static void
assert_tokens (GTensorTokenizer *tokenizer, const char *text, const char *pair, gint64 max_length,
               GTensorTokenizerFlags flags, const char *expected)
{
  g_autoptr (GTensorEncoding) encoding =
      ok (g_tensor_tokenizer_encode_full (tokenizer, text, pair, max_length, flags, MUST));
  g_auto (GStrv) tokens = ok (g_tensor_encoding_get_tokens (encoding, MUST));
  g_autofree char *joined = g_strjoinv (" ", tokens);

  g_assert_cmpstr (joined, ==, expected);
}

static void
test_offsets (void)
{
  g_autoptr (GTensorTokenizer) bert = load_bert ();
  g_autoptr (GTensorEncoding) encoding =
      ok (g_tensor_tokenizer_encode_full (bert, "Café  cats!", NULL, 0, 0, MUST));
  g_autoptr (GTensor) characters = ok (g_tensor_encoding_get_offsets (encoding, MUST));
  g_autoptr (GTensor) bytes = ok (g_tensor_encoding_get_byte_offsets (encoding, MUST));

  assert_tokens (bert, "Café  cats!", NULL, 0, 0, "[CLS] cafe cat ##s ! [SEP]");
  assert_elements (characters, DOUBLES (0, 0, 0, 4, 6, 9, 9, 10, 10, 11, 0, 0));
  assert_elements (bytes, DOUBLES (0, 0, 0, 5, 7, 10, 10, 11, 11, 12, 0, 0));
}

static void
test_special_tokens (void)
{
  g_autoptr (GTensorTokenizer) bert = load_bert ();
  g_autoptr (GtTokenizer) unigram =
      ok (parse ("{'model': {'vocab': [['<s>', 0], ['<', -5], ['s>', -5.5e0]]},"
                 " 'added_tokens': [{'id': 0, 'content': '<s>', 'special': true}]}",
                 MUST));
  g_autoptr (GtTokenizer) bpe = ok (parse (
      "{'model': {'vocab': {'<': 0, '>': 1, '<>': 2}, 'merges': ['< >'], 'ignore_merges': true},"
      " 'added_tokens': [{'id': 2, 'content': '<>', 'special': true}]}",
      MUST));

  assert_tokens (bert, "[SEP]", NULL, 0, 0, "[CLS] [ sep ] [SEP]");
  assert_tokens (bert, "[SEP]", NULL, 0, G_TENSOR_TOKENIZER_FLAGS_PARSE_SPECIAL,
                 "[CLS] [SEP] [SEP]");
  assert_tokens (bert, "the", NULL, 0, G_TENSOR_TOKENIZER_FLAGS_OMIT_SPECIAL, "the");
  assert_ids (unigram, "<s>", -1, NULL, GT_INTS (1, 2));
  assert_ids (unigram, "<s>", -1, &(GtEncodeOptions){ .parses_special_tokens = TRUE }, GT_INTS (0));
  assert_ids (bpe, "<>", -1, NULL, GT_INTS (0, 1));
}

static void
test_cut (void)
{
  g_autoptr (GTensorTokenizer) bert = load_bert ();

  assert_tokens (bert, "the cats", NULL, 4, 0, "[CLS] the cat [SEP]");
  assert_tokens (bert, "the cats!", "cafe", 6, 0, "[CLS] the cat [SEP] cafe [SEP]");
  assert_tokens (bert, "the cats", "cafe!!!", 6, 0, "[CLS] the [SEP] cafe ! [SEP]");
  assert_tokens (bert, "the", NULL, G_MAXINT64, 0, "[CLS] the [SEP]");
  assert_fails (g_tensor_tokenizer_encode_full (bert, "the", "cat", 2, 0, &error), ARGUMENT,
                "at least 3, not 2");
  assert_fails (g_tensor_tokenizer_encode_full (bert, "the", NULL, -1, 0, &error), ARGUMENT,
                "not -1");
}

static void
test_batch (void)
{
  g_autoptr (GTensorTokenizer) bert =
      ok (load_folder (MUST, "vocab.txt", BERT_VOCABULARY, "special_tokens_map.json",
                       "{'pad_token': {'content': '!'}}", NULL));
  const char *texts[] = { "the cat", "", NULL }, *pairs[] = { "cafe", "cat", "" };
  g_autoptr (GTensor) mask = NULL;
  g_autoptr (GTensor) type_ids = NULL;
  g_autoptr (GTensor) ids = ok (g_tensor_tokenizer_encode_batch (bert, texts, 2, pairs, 2, 0, 0,
                                                                 NULL, &mask, &type_ids, MUST));
  g_autoptr (GTensor) none =
      ok (g_tensor_tokenizer_encode_batch (bert, NULL, 0, NULL, 0, 0, 0, NULL, NULL, NULL, MUST));

  assert_elements (ids, DOUBLES (2, 4, 5, 3, 7, 3, 2, 3, 5, 3, 8, 8));
  assert_elements (mask, DOUBLES (1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0));
  assert_elements (type_ids, DOUBLES (0, 0, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0));
  assert_elements (none, NULL, 0);
  assert_fails (
      g_tensor_tokenizer_encode_batch (bert, texts, 3, NULL, 0, 0, 0, NULL, NULL, NULL, &error),
      ARGUMENT, "text 2 is missing");
  assert_fails (
      g_tensor_tokenizer_encode_batch (bert, texts, 2, pairs, 1, 0, 0, NULL, NULL, NULL, &error),
      ARGUMENT, "2 and 1");
}

static void
test_bad_arguments (void)
{
  g_autoptr (GTensorTokenizer) bert = load_bert ();
  g_autoptr (GTensorTokenizer) bare = g_object_new (G_TYPE_TENSOR_TOKENIZER, NULL);
  g_autoptr (GtTokenizer) small = ok (parse ("{'model': {'vocab': {'a': 0}}}", MUST));
  GtEncoding encoding;
  gsize length;

  assert_fails (g_tensor_tokenizer_encode (bert, "caf\xe9", &length, &error), ARGUMENT,
                "not valid UTF-8 at byte 3");
  assert_fails (g_tensor_tokenizer_encode_full (bert, "", NULL, 0, 64, &error), ARGUMENT, "0x40");
  assert_fails (g_tensor_tokenizer_decode (bert, LIST (4, 12), &error), INDEX, "id 12");
  assert_fails (g_tensor_tokenizer_decode (bert, LIST (-1), &error), INDEX, "id -1");
  assert_fails (g_tensor_tokenizer_encode (bare, "", &length, &error), UNDEFINED, "not loaded");
  assert_fails (gt_tokenizer_encode (small, "b", -1, NULL, 0, NULL, &encoding, NULL, &error),
                ARGUMENT, "cannot spell");
  g_assert_cmpint (g_tensor_tokenizer_token_to_id (bert, "\xf0"), ==, -1);
}

static void
test_nul_and_escapes (void)
{
  g_autoptr (GtTokenizer) tokenizer = ok (
      parse ("{'model': {'vocab': {'\\u0000': 0, '\\ud83d\\ude42': 1, '\\n': 2, '\\u0000\\n': 3},"
             " 'merges': ['\\u0000 \\n']}, 'normalizer': {'type': 'NFC'}}",
             MUST));

  assert_ids (tokenizer, "\0🙂\0\n", 7, NULL, GT_INTS (0, 1, 3));
}

/* Each merge outranks the one to its left, so the last letter decides the first token. */
static void
test_long_reach_of_merges (void)
{
  enum
  {
    N_LETTERS = 301,
    FIRST = 0x4e00
  };
  g_autoptr (GString) json = g_string_new ("{'model': {'vocab': {");
  g_autoptr (GString) merges = g_string_new (NULL);
  g_autoptr (GString) word = g_string_new (NULL);
  gint64 expected[N_LETTERS / 2 + 1] = { 0 };

  for (int i = 0; i < N_LETTERS; i++)
    g_string_append_unichar (word, FIRST + i);
  for (int i = N_LETTERS - 1; i > 0; i--)
    {
      g_string_append_printf (json, "'\\u%x': %d, '\\u%x\\u%x': %d, ", FIRST + i, i, FIRST + i - 1,
                              FIRST + i, N_LETTERS + i);
      g_string_append_printf (merges, "'\\u%x \\u%x'%s", FIRST + i - 1, FIRST + i,
                              i > 1 ? "," : "");
    }
  g_string_append_printf (json, "'\\u%x': 0}, 'merges': [%s]}}", FIRST, merges->str);
  for (int i = 1; i <= N_LETTERS / 2; i++)
    expected[i] = N_LETTERS + 2 * i;

  g_autoptr (GtTokenizer) tokenizer = ok (parse (json->str, MUST));
  assert_ids (tokenizer, word->str, -1, NULL, (GtInts){ expected, G_N_ELEMENTS (expected) });
}

static void
test_stream (void)
{
  g_autoptr (GTensorTokenizer) tokenizer =
      ok (load_folder (MUST, "tokenizer.json", bytes_json, NULL));
  g_autoptr (GTensorDecodeStream) stream = ok (g_tensor_decode_stream_new (tokenizer, 0, MUST));
  const gint64 ids[] = { 0, 1, 2, 1, 0, 3, 1 };
  const char *pieces[] = { "a", "", "é", "", "�a", "�", "" };

  for (gsize i = 0; i < G_N_ELEMENTS (ids); i++)
    g_assert_cmpstr (keep_memory (ok (g_tensor_decode_stream_push (stream, ids[i], MUST))), ==,
                     pieces[i]);
  g_assert_cmpstr (keep_memory (g_tensor_decode_stream_flush (stream)), ==, "�");
  g_assert_cmpstr (
      keep_memory (ok (g_tensor_tokenizer_decode (tokenizer, ids, G_N_ELEMENTS (ids), MUST))), ==,
      "aé�a��");
}

static void
test_refused_files (void)
{
  static const struct
  {
    const char *json;
    GTensorError code;
    const char *message;
  } cases[] = {
#define UNSUPPORTED(parts, message)                                                                \
  { "{" WORDPIECE ", " parts "}", G_TENSOR_ERROR_NOT_SUPPORTED, message }
#define INVALID(json, message)                                                                     \
  {                                                                                                \
    json, G_TENSOR_ERROR_INVALID_FILE, message                                                     \
  }
    UNSUPPORTED ("'normalizer': {'type': 'Sequence', 'normalizers': [{'type': 'Nmt'}]}",
                 "normalizer “Nmt”"),
    UNSUPPORTED ("'pre_tokenizer': {'type': 'UnicodeScripts'}", "pre_tokenizer “UnicodeScripts”"),
    UNSUPPORTED ("'pre_tokenizer': {'type': 'Split', 'pattern': {'Regex': '('}}", "expression “(”"),
    UNSUPPORTED ("'post_processor': {'type': 'Other'}", "post_processor “Other”"),
    UNSUPPORTED ("'decoder': {'type': 'CTC'}", "decoder “CTC”"),
    UNSUPPORTED ("'decoder': {'type': 'Strip', 'content': ' '}",
                 "“Strip” is not supported at its place"),
    { "{'model': {'type': 'WordLevel'}}", G_TENSOR_ERROR_NOT_SUPPORTED, "model “WordLevel”" },
    INVALID ("", "not a JSON object"),
    INVALID ("{}", "“model” is missing"),
    INVALID ("{'model': {'vocab': {'a': 0, 'b", "cut short at byte 31"),
    INVALID ("{'model': {'vocab': {'a': 0.5}}}", "“a” has no valid id"),
    INVALID ("{'model': {'vocab': {'a': 2000000000}}}", "out of range"),
    INVALID ("{'model': {'vocab': {'a': 0}, 'merges': ['a a']}}", "merge of “a” and “a”"),
    INVALID ("{" WORDPIECE ", 'normalizer': 3}", "“normalizer” has a value of the wrong type"),
    INVALID ("{" WORDPIECE ", 'added_tokens': [{'id': 1, 'content': 'b'}]}", "id 1 of another"),
    INVALID ("{" WORDPIECE ", 'post_processor': {'type': 'BertProcessing', 'cls': ['', 9]}}",
             "id 9"),
    INVALID ("{" WORDPIECE
             ", 'normalizer': {'type': 'Precompiled', 'precompiled_charsmap': 'QUJD'}}",
             "damaged"),
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (parse (cases[i].json, &error));
      g_assert_error (error, G_TENSOR_ERROR, (int) cases[i].code);
      assert_contains (error->message, cases[i].message);
    }
}

static void
test_runaway_rules (void)
{
#define TENFOLD "{'type': 'Replace', 'pattern': {'String': 'a'}, 'content': 'aaaaaaaaaa'}"
  g_autoptr (GtTokenizer) growing =
      ok (parse ("{" WORDPIECE ", 'normalizer': {'type': 'Sequence', 'normalizers': [" TENFOLD
                 "," TENFOLD "," TENFOLD "," TENFOLD "]}}",
                 MUST));
  g_autoptr (GtTokenizer) slow = ok (parse (
      "{" WORDPIECE ", 'pre_tokenizer': {'type': 'Split', 'pattern': {'Regex': '(a|aa)+$'}}}",
      MUST));
  g_autofree char *text = g_strnfill (60, 'a');
  GtEncoding encoding;

  text[59] = 'b';
  assert_fails (gt_tokenizer_encode (growing, text, -1, NULL, 0, NULL, &encoding, NULL, &error),
                NO_MEMORY, "too long");
  assert_fails (gt_tokenizer_encode (slow, text, -1, NULL, 0, NULL, &encoding, NULL, &error),
                NOT_SUPPORTED, "too slow");
}

static void
test_folders (void)
{
  g_autoptr (GError) missing = NULL;
  g_autoptr (GTensorTokenizer) cased = ok (load_folder (
      MUST, "vocab.txt", "[UNK]\r\n[CLS]\r\n[SEP]\r\nCat", "added_tokens.json", "{'<x>': 4}",
      "tokenizer_config.json",
      "{'do_lower_case': false, 'model_max_length': 1000000000000000019884624838656}", NULL));

  assert_tokens (cased, "Cat<x>cat", NULL, 0, 0, "[CLS] Cat <x> [UNK] [SEP]");
  g_assert_cmpint (g_tensor_tokenizer_get_max_length (cased), ==, 0);
  g_assert_cmpint (g_tensor_tokenizer_get_pad_id (cased), ==, -1);
  g_assert_cmpint (g_tensor_tokenizer_get_vocabulary_size (cased), ==, 5);

  g_assert_null (load_folder (&missing, NULL));
  g_assert_error (missing, G_IO_ERROR, G_IO_ERROR_NOT_FOUND);
  assert_contains (missing->message, "tokenizer.json: ");
  assert_fails (
      load_folder (&error, "tokenizer.json", "version https://git-lfs.github.com/spec/v1", NULL),
      INVALID_FILE, "tokenizer.json: it is a Git LFS pointer");
  assert_fails (load_folder (&error, "vocab.txt", "cat\n", NULL), INVALID_FILE,
                "vocab.txt: “[CLS]” is missing");
  assert_fails (load_folder (&error, "tokenizer.json", bytes_json, "tokenizer_config.json",
                             "{'pad_token': 3}", NULL),
                INVALID_FILE, "tokenizer_config.json: “pad_token”");
}

static JsonObject *
read_json (const char *text, GError **error)
{
  g_autoptr (GFile) file = g_file_new_for_path (write_file ("config.json", text, strlen (text)));

  return gt_json_read_file (file, NULL, error);
}

static void
test_json_from_python (void)
{
  g_autoptr (JsonObject) object = ok (
      read_json ("\xef\xbb\xbf \r\n{\"a\": NaN, \"b\": -Infinity, \"c\": 9223372036854775808,\r\n"
                 "\"d\": 9223372036854775807, \"e\": \"NaN\\u0000\\\\u0000\"}\r\n",
                 MUST));

  g_assert_true (json_object_get_null_member (object, "a"));
  g_assert_cmpfloat (json_object_get_double_member (object, "b"), ==, -INFINITY);
  g_assert_cmpfloat (json_object_get_double_member (object, "c"), ==, 0x1p63);
  g_assert_cmpint (json_object_get_int_member (object, "d"), ==, G_MAXINT64);
  g_assert_cmpstr (json_object_get_string_member (object, "e"), ==, "NaN" GT_JSON_NUL "\\u0000");
}

static void
cancel_on_third_report (double fraction, gpointer data)
{
  int *n_reports = g_object_get_data (data, "reports");

  if (++*n_reports == 3)
    g_cancellable_cancel (data);
}

static void
test_cancel_inside_a_word (void)
{
  g_autoptr (GtTokenizer) tokenizer = ok (parse (bytes_json, MUST));
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autofree char *text = g_strnfill (1 << 20, 'a');
  g_autoptr (GError) error = NULL;
  GtEncoding encoding;
  int n_reports = 0;

  g_object_set_data (G_OBJECT (cancellable), "reports", &n_reports);
  g_assert_false (gt_tokenizer_encode (
      tokenizer, text, -1, NULL, 0, NULL, &encoding,
      &(GtProgress){ cancellable, cancel_on_third_report, cancellable }, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_assert_cmpint (n_reports, ==, 3);
}

static gpointer
encode_often (gpointer bert)
{
  for (int i = 0; i < 200; i++)
    {
      gsize length;
      g_autofree gint64 *ids = g_tensor_tokenizer_encode (bert, "The cats", &length, NULL);
      const gint64 expected[] = { 2, 4, 5, 6, 3 };

      g_assert_cmpmem (ids, length * sizeof *ids, expected, sizeof expected);
    }
  return NULL;
}

static void
test_threads (void)
{
  g_autoptr (GTensorTokenizer) bert = load_bert ();
  GThread *other = g_thread_new (NULL, encode_often, bert);

  encode_often (bert);
  g_thread_join (other);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/tokenizer/offsets", test_offsets);
  g_test_add_func ("/tokenizer/special-tokens", test_special_tokens);
  g_test_add_func ("/tokenizer/cut", test_cut);
  g_test_add_func ("/tokenizer/batch", test_batch);
  g_test_add_func ("/tokenizer/bad-arguments", test_bad_arguments);
  g_test_add_func ("/tokenizer/nul-and-escapes", test_nul_and_escapes);
  g_test_add_func ("/tokenizer/long-reach-of-merges", test_long_reach_of_merges);
  g_test_add_func ("/tokenizer/stream", test_stream);
  g_test_add_func ("/tokenizer/refused-files", test_refused_files);
  g_test_add_func ("/tokenizer/runaway-rules", test_runaway_rules);
  g_test_add_func ("/tokenizer/folders", test_folders);
  g_test_add_func ("/tokenizer/json-from-python", test_json_from_python);
  g_test_add_func ("/tokenizer/cancel-inside-a-word", test_cancel_inside_a_word);
  g_test_add_func ("/tokenizer/threads", test_threads);
  return g_test_run ();
}
