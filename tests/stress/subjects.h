/* Objects that are loaded once and used often: tasks, tokenizers, sound files, archives and the
 * hub.
 *
 * Any thread may load or use one. A use gives the right result or an error. What is right comes
 * from transformers, or from how tests/tasks/make_models.py builds a model. */
#pragma once

#include "config.h"

#include "gtensor/base/modules.h"
#include "tests/stress/mock-hub.h"
#include "tests/stress/quark-table.h"
#include "tests/stress/workloads.h"

#include <json-glib/json-glib.h>

#define RATE 16000

typedef gpointer LoadFunc (GFile *model, GCancellable *cancellable, GError **error);
typedef gboolean UseFunc (gpointer object, GCancellable *cancellable, GError **error);

typedef struct
{
  const char *name;
  /* In tests/tasks/models. */
  const char *model;
  LoadFunc *load;
  UseFunc *use;
  /* What it needs beyond the library, or NULL. */
  const char *module;
  gboolean is_slow;
} Subject;

/* What the running test gives its subject. */
static struct
{
  GFile *model, *saved_buzz;
  const char *scratch, *endpoint;
  _Atomic int n_files;
  JsonObject *expected;
  GTensor *photo, *buzz;
} given;

static inline GFile *
new_scratch_file (const char *suffix)
{
  g_autofree char *name = g_strdup_printf ("%d%s", given.n_files++, suffix);

  return g_file_new_build_filename (given.scratch, name, NULL);
}

static inline JsonArray *
expected_list (const char *key)
{
  return json_object_get_array_member (given.expected, key);
}

static inline const char *
expected_text (const char *key, guint index)
{
  return json_array_get_string_element (expected_list (key), index);
}

/* NULL gives NULL. */
static inline double *
read_values (GTensor *tensor, gsize length, GError **error)
{
  gsize count;

  g_assert_true (tensor == NULL || g_tensor_get_numel (tensor) == (gint64) length);
  return tensor != NULL ? g_tensor_to_doubles (tensor, &count, error) : NULL;
}

/* Takes @taken. */
static inline gboolean
check_predictions (GPtrArray *taken, JsonArray *scores)
{
  g_autoptr (GPtrArray) predictions = taken;

  g_assert_true (predictions == NULL || predictions->len == json_array_get_length (scores));
  for (guint i = 0; predictions != NULL && i < predictions->len; i++)
    g_assert_cmpfloat_with_epsilon (
        g_tensor_prediction_get_score (predictions->pdata[i]),
        json_array_get_double_element (scores,
                                       g_tensor_prediction_get_index (predictions->pdata[i])),
        1e-5);
  return predictions != NULL;
}

/* Calls the asynchronous form of a method on a context of its own, and gives the result. */
#define AWAIT(method, object, error, ...)                                                          \
  ({                                                                                               \
    g_autoptr (GMainContext) context_ = g_main_context_new ();                                     \
    g_autoptr (GMainContextPusher) pusher_ = g_main_context_pusher_new (context_);                 \
    g_autoptr (GAsyncResult) result_ = NULL;                                                       \
                                                                                                   \
    method##_async (object, __VA_ARGS__, NULL, NULL, NULL, store_result, &result_);                \
    while (result_ == NULL)                                                                        \
      g_main_context_iteration (context_, TRUE);                                                   \
    method##_finish (object, result_, error);                                                      \
  })

/* Text. */

static inline gboolean
decode_in_steps (gpointer tokenizer, const gint64 *ids, gsize n_ids, GString *text, GError **error)
{
  g_autoptr (GTensorDecodeStream) stream = g_tensor_decode_stream_new (tokenizer, 0, error);

  for (gsize i = 0; stream != NULL && i <= n_ids; i++)
    {
      g_autofree char *piece = i < n_ids ? g_tensor_decode_stream_push (stream, ids[i], error)
                                         : g_tensor_decode_stream_flush (stream);
      if (piece == NULL)
        return FALSE;
      g_string_append (text, piece);
    }
  return stream != NULL;
}

/* The start, two words, a space, and four bytes. */
static inline gboolean
tokenize (gpointer tokenizer, GCancellable *cancellable, GError **error)
{
  const char *texts[] = { "the cat 🙂", "" };
  g_autoptr (GString) decoded = g_string_new (NULL);
  gsize n_ids;
  g_autoptr (GTensorEncoding) encoding =
      g_tensor_tokenizer_encode_full (tokenizer, texts[0], NULL, 0, 0, error);
  g_autofree gint64 *ids = encoding ? g_tensor_encoding_get_ids (encoding, &n_ids, error) : NULL;
  g_autoptr (GTensor) offsets = ids ? g_tensor_encoding_get_offsets (encoding, error) : NULL;
  g_autofree double *bounds = read_values (offsets, 16, error);

  if (bounds == NULL || !decode_in_steps (tokenizer, ids, n_ids, decoded, error))
    return FALSE;
  g_assert_true (bounds[4] == 3 && bounds[5] == 7);
  g_assert_cmpstr (decoded->str, ==, texts[0]);

  g_autoptr (GTensor) batch = g_tensor_tokenizer_encode_batch (tokenizer, texts, 2, NULL, 0, 0, 0,
                                                               cancellable, NULL, NULL, error);
  g_autofree double *rows = read_values (batch, 2 * n_ids, error);
  for (gsize i = 0; rows != NULL && i < n_ids; i++)
    g_assert_cmpfloat (rows[i], ==, ids[i]);
  return rows != NULL;
}

static inline gboolean
embed (gpointer embedder, GCancellable *cancellable, GError **error)
{
  const char *texts[] = { expected_text ("texts", 0), expected_text ("texts", 1) };
  g_autoptr (GTensor) rows = g_tensor_text_embedder_embed (embedder, texts, 2, cancellable, error);
  g_autofree double *values = read_values (rows, 16, error);

  for (guint i = 0; values != NULL && i < 16; i++)
    g_assert_cmpfloat_with_epsilon (
        values[i],
        json_array_get_double_element (
            json_array_get_array_element (expected_list ("embeddings"), i / 8), i % 8),
        1e-5);
  return values != NULL;
}

static inline gboolean
classify_text (gpointer classifier, GCancellable *cancellable, GError **error)
{
  return check_predictions (AWAIT (g_tensor_text_classifier_classify, classifier, error, "cat",
                                   expected_text ("texts", 1), cancellable),
                            json_array_get_array_element (expected_list ("pairs"), 1));
}

static inline gboolean
complete (gpointer generator, GCancellable *cancellable, GError **error)
{
  g_autoptr (GTensorMessage) reply = g_tensor_text_generator_complete_full (
      generator, expected_text ("prompts", 0), cancellable, error);
  g_autofree char *text = reply != NULL ? g_tensor_message_dup_text (reply) : NULL;

  if (reply == NULL)
    return FALSE;
  g_assert_cmpstr (text, ==, expected_text ("completions", 0));
  g_assert_cmpint (g_tensor_message_get_stop_reason (reply), ==, G_TENSOR_STOP_REASON_END_OF_TEXT);
  return TRUE;
}

static inline gboolean
talk (gpointer generator, GCancellable *cancellable, GError **error)
{
  g_autoptr (GTensorChat) chat = g_tensor_chat_new (generator);
  g_autoptr (GString) streamed = g_string_new (NULL);
  gulong handler =
      g_signal_connect_swapped (chat, "text-added", G_CALLBACK (g_string_append), streamed);
  g_autofree char *reply =
      AWAIT (g_tensor_chat_send, chat, error, expected_text ("questions", 0), cancellable);

  g_assert_true (g_str_has_prefix (expected_text ("replies", 0), streamed->str));
  if (reply == NULL)
    return FALSE;
  g_assert_cmpstr (reply, ==, expected_text ("replies", 0));
  g_assert_cmpstr (reply, ==, streamed->str);

  g_signal_handler_disconnect (chat, handler);
  g_object_set (chat, "json-schema", "{\"const\": 7}", NULL);
  g_autofree char *json = g_tensor_chat_send (chat, "x", cancellable, error);
  g_assert_true (json == NULL || g_str_equal (g_strstrip (json), "7"));
  return json != NULL;
}

static inline gpointer
convert_and_load (GFile *model, GCancellable *cancellable, GError **error)
{
  g_autoptr (GFile) file = new_scratch_file (".gguf");

  return gtensor_quantize_model (model, file, G_TENSOR_WEIGHT_TYPE_F16, cancellable, error)
             ? g_tensor_text_generator_new_from_gfile (file, cancellable, error)
             : NULL;
}

/* Images. */

static inline gboolean
classify_image (gpointer classifier, GCancellable *cancellable, GError **error)
{
  return check_predictions (
      g_tensor_image_classifier_classify (classifier, given.photo, cancellable, error),
      expected_list ("vit"));
}

static inline gboolean
detect (gpointer detector, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) found =
      AWAIT (g_tensor_object_detector_detect, detector, error, given.photo, cancellable);

  if (found == NULL)
    return FALSE;
  g_assert_cmpuint (found->len, ==, 1);
  g_assert_cmpstr (g_tensor_prediction_get_label (found->pdata[0]), ==, "cat");
  g_assert_cmpfloat (g_tensor_detection_get_x (found->pdata[0]), ==, 2);
  g_assert_cmpfloat (g_tensor_detection_get_height (found->pdata[0]), ==, 3);
  return TRUE;
}

/* In tiles, so that the first use makes trial runs. */
static inline gboolean
enlarge (gpointer filter, GCancellable *cancellable, GError **error)
{
  g_object_set (filter, "tile-size", 8, NULL);

  g_autoptr (GTensor) result =
      g_tensor_image_filter_apply (filter, given.photo, cancellable, error);
  g_autofree double *large = read_values (result, 24 * 32 * 3, error);
  g_autofree double *small = large != NULL ? read_values (given.photo, 12 * 16 * 3, error) : NULL;

  for (int i = 0; small != NULL && i < 24 * 32 * 3; i++)
    g_assert_cmpfloat (large[i], ==, small[(i / (32 * 3) / 2 * 16 + i / 3 % 32 / 2) * 3 + i % 3]);
  return small != NULL;
}

/* Sound. */

/* Each sentence is the scales, the speaker and the ids, and then a pause. */
static inline gboolean
speak (gpointer voice, GCancellable *cancellable, GError **error)
{
  static const double first[] = { 0.5, 1.5, 0.25, 0, 1, 0, 10, 0, 9, 0, 2 };
  g_autoptr (GTensor) sound =
      AWAIT (g_tensor_synthesizer_speak, voice, error, "a! b!", cancellable);
  g_autofree double *samples = read_values (sound, 2 * (G_N_ELEMENTS (first) + 1600), error);

  for (gsize i = 0; samples != NULL && i < G_N_ELEMENTS (first); i++)
    g_assert_cmpfloat (samples[i], ==, first[i] / 256);
  return samples != NULL;
}

static inline gpointer
load_whisper (GFile *model, GCancellable *cancellable, GError **error)
{
  return g_tensor_transcriber_new_from_gfile (model, G_TENSOR_PRECISION_EXACT, cancellable, error);
}

static inline gboolean
transcribe (gpointer transcriber, GCancellable *cancellable, GError **error)
{
  g_autoptr (GTensorTranscript) transcript =
      AWAIT (g_tensor_transcriber_transcribe, transcriber, error, given.buzz, RATE, cancellable);

  if (transcript == NULL)
    return FALSE;

  g_autoptr (GTensorSegment) segment = g_list_model_get_item (G_LIST_MODEL (transcript), 0);
  g_assert_cmpstr (g_tensor_transcript_get_text (transcript), ==, "Hello, café.");
  g_assert_cmpstr (g_tensor_transcript_get_language (transcript), ==, "de");
  g_assert_cmpfloat (g_tensor_segment_get_end (segment), ==, 1);
  return TRUE;
}

/* In syllables, so that it passes for a voice. 16 bits hold it exactly. */
static inline double
buzz_at (int frame)
{
  return round (64 * (frame % 128 - 64) * pow (sin (5 * G_PI * frame / RATE), 2)) / 32768;
}

static inline gpointer
save_buzz (GFile *model, GCancellable *cancellable, GError **error)
{
  if (given.saved_buzz != NULL)
    return g_object_ref (given.saved_buzz);

  g_autoptr (GFile) file = new_scratch_file (".wav");
  return g_tensor_save_audio_to_gfile (given.buzz, file, RATE, 0, cancellable, error)
             ? g_steal_pointer (&file)
             : NULL;
}

/* It leaves the end unread, so the reader goes while its pipeline runs. */
static inline gboolean
read_buzz (gpointer file, GCancellable *cancellable, GError **error)
{
  g_autoptr (GTensorAudioReader) reader =
      g_tensor_audio_reader_new_from_gfile (file, 0, 0, cancellable, error);

  for (int start = 0; reader != NULL && start < 10000; start += 5000)
    {
      g_autoptr (GTensor) piece = g_tensor_audio_reader_read (reader, 5000, cancellable, error);
      g_autofree double *samples = read_values (piece, 5000, error);

      if (samples == NULL)
        return FALSE;
      for (int i = 0; i < 5000; i++)
        g_assert_cmpfloat (samples[i], ==, buzz_at (start + i));
    }
  return reader != NULL;
}

/* Files. */

/* Two parts, each with a matrix whose rows are -8 to 7 twice, which Q4_0 holds exactly. */
static inline gpointer
save_and_open_parts (GFile *model, GCancellable *cancellable, GError **error)
{
  g_autoptr (GTensorArchive) archive = g_tensor_archive_new ();
  g_autoptr (GFile) first = new_scratch_file ("-00001-of-00002.gguf");
  double values[3 * 32];

  for (gsize i = 0; i < G_N_ELEMENTS (values); i++)
    values[i] = (int) i % 16 - 8;

  g_autoptr (GTensor) dense = g_tensor_new_from_doubles (
      values, G_N_ELEMENTS (values), LIST (3, 32), G_TENSOR_DTYPE_FLOAT32, error);
  g_autoptr (GTensor) matrix =
      dense != NULL ? g_tensor_quantize (dense, G_TENSOR_QUANTIZATION_Q4_0, error) : NULL;
  g_tensor_archive_set_shard_size (archive, 1);
  return matrix != NULL && g_tensor_archive_set_tensor (archive, "a", matrix, error)
                 && g_tensor_archive_set_tensor (archive, "b", matrix, error)
                 && g_tensor_archive_set_metadata_value (archive, "words",
                                                         g_variant_new_parsed ("['x', 'y']"), error)
                 && g_tensor_archive_save_to_gfile (archive, first, FORMAT (GGUF_SPLIT),
                                                    cancellable, error)
             ? g_tensor_archive_new_from_gfile (first, cancellable, error)
             : NULL;
}

/* A row times itself is 688. The product rounds its input to 8 bits. */
static inline gboolean
multiply_quantized (gpointer archive, GCancellable *cancellable, GError **error)
{
  g_autoptr (GVariant) words = g_tensor_archive_get_metadata_value (archive, "words");
  g_autofree char *text = g_variant_print (words, FALSE);
  g_autoptr (GTensor) a = g_tensor_archive_get_tensor (archive, "a", error);
  g_autoptr (GTensor) b = a != NULL ? g_tensor_archive_get_tensor (archive, "b", error) : NULL;
  g_autoptr (GTensor) rows = b != NULL ? g_tensor_dequantize (a, error) : NULL;
  g_autoptr (GTensor) product = rows != NULL ? g_tensor_linear (rows, b, NULL, error) : NULL;
  g_autofree double *values = read_values (product, 9, error);

  g_assert_cmpstr (text, ==, "['x', 'y']");
  for (int i = 0; values != NULL && i < 9; i++)
    g_assert_cmpfloat_with_epsilon (values[i], 688, 128 * 8. / 254);
  return values != NULL;
}

/* Its cache is empty, so the first use downloads. */
static inline gpointer
new_hub (GFile *model, GCancellable *cancellable, GError **error)
{
  g_autoptr (GFile) cache = new_scratch_file ("");

  return g_object_new (G_TYPE_TENSOR_HUB, "endpoint", given.endpoint, "token", NULL, "offline",
                       FALSE, "cache-folder", g_file_peek_path (cache), NULL);
}

static inline gboolean
fetch (gpointer hub, GCancellable *cancellable, GError **error)
{
  g_autofree char *path = g_tensor_hub_fetch_file (hub, "org/name", MOCK_FILE, cancellable, error);
  g_autofree char *content = NULL;

  if (path == NULL)
    return FALSE;
  g_assert_true (g_file_get_contents (path, &content, NULL, NULL));
  g_assert_cmpstr (content, ==, MOCK_CONTENT);
  return TRUE;
}

#define LOADER(class) ((LoadFunc *) g_tensor_##class##_new_from_gfile)

static const Subject subjects[] = {
  { "tokenizer", "llama", LOADER (tokenizer), tokenize },
  { "text-embedder", "bert", LOADER (text_embedder), embed },
  { "text-classifier", "bert", LOADER (text_classifier), classify_text },
  { "text-generator", "llama", LOADER (text_generator), complete, .is_slow = TRUE },
  { "chat", "llama", LOADER (text_generator), talk, .is_slow = TRUE },
  { "converted-model", "llama", convert_and_load, complete, .is_slow = TRUE },
#ifdef GT_HAVE_PIXBUF
  { "image-classifier", "vit", LOADER (image_classifier), classify_image },
  { "object-detector", "detector.onnx", LOADER (object_detector), detect },
  { "image-filter", "doubler.onnx", LOADER (image_filter), enlarge, .is_slow = TRUE },
#endif
  { "synthesizer", "voice", LOADER (synthesizer), speak },
  { "transcriber", "whisper", load_whisper, transcribe, .is_slow = TRUE },
  { "audio-reader", "", save_buzz, read_buzz, .module = "media" },
  { "gguf-archive", "", save_and_open_parts, multiply_quantized },
  { "hub", "", new_hub, fetch, .module = "hub" },
};

/* Failing at each step in turn takes quadratic time, so only “-m thorough” leaves none out. */
static inline int
choose_step (const Subject *subject)
{
  if (g_test_thorough ())
    return 1;
  return (subject->is_slow ? 7 : 1) * (IS_EMULATED ? 29 : IS_SANITIZED ? 3 : 1);
}

static inline gpointer
assert_loads (const Subject *subject)
{
  g_autoptr (GError) error = NULL;
  gpointer object = subject->load (given.model, NULL, &error);

  g_assert_no_error (error);
  return object;
}

static inline void
assert_usable (const Subject *subject, gpointer object)
{
  g_autoptr (GError) error = NULL;
  gboolean has_worked = subject->use (object, NULL, &error);

  g_assert_no_error (error);
  g_assert_true (has_worked);
}

static inline void
prepare_given (const Subject *subject)
{
  const char *models = path_in (g_getenv ("GTENSOR_SOURCE"), "tests/tasks/models");
  JsonParser *parser = keep_object (json_parser_new ());
  g_autofree double *buzz = g_new (double, RATE);

  given.model = file_in (models, subject->model);
  given.scratch = new_folder ();
  ok (json_parser_load_from_file (parser, path_in (models, "expected.json"), MUST));
  given.expected = json_node_get_object (json_parser_get_root (parser));
#ifdef GT_HAVE_PIXBUF
  given.photo = keep (
      g_tensor_new_from_image_file (path_in (models, "photo.png"), G_TENSOR_IMAGE_MODE_RGB, MUST));
#endif
  for (int i = 0; i < RATE; i++)
    buzz[i] = buzz_at (i);
  given.buzz =
      keep (g_tensor_new_from_doubles (buzz, RATE, LIST (RATE), G_TENSOR_DTYPE_FLOAT32, MUST));
#ifdef __SANITIZE_ADDRESS__
  /* GStreamer's encoders leak a buffer if they are stopped early, so the file is saved here. */
  if (subject->load == save_buzz)
    given.saved_buzz = keep_object (assert_loads (subject));
#endif
  if (subject->load == new_hub)
    given.endpoint = mock_hub_start ();
}

typedef void SubjectTest (const Subject *subject);

static SubjectTest *subject_test;

static inline void
test_subject (gconstpointer data)
{
  const Subject *subject = data;

  if (subject->module != NULL)
    {
      skip_if_emulated ("runs a build that has no modules");
      if (gt_load_module (subject->module, "", NULL) == NULL)
        {
          g_test_skip_printf ("built without the %s module", subject->module);
          return;
        }
    }
  prepare_given (subject);
  subject_test (subject);
  g_assert_null (strstr (list_folder (given.scratch), ".gtensor"));
}

/* A program has one such test. */
static inline void
add_subject_tests (const char *prefix, SubjectTest *test)
{
  /* The user's proxy and token are not for the mock. */
  g_setenv ("GIO_USE_PROXY_RESOLVER", "dummy", TRUE);
  g_setenv ("HF_TOKEN", "none", TRUE);
  subject_test = test;
  for (gsize i = 0; i < G_N_ELEMENTS (subjects); i++)
    {
      g_autofree char *path = g_strconcat (prefix, subjects[i].name, NULL);

      g_test_add_data_func (path, &subjects[i], test_subject);
    }
}
