/* Each task once, so that the sanitizers and aarch64 see them. tests/python/tasks has the cases. */
#include "tests/io/files.h"

#include <dlfcn.h>
#include <json-glib/json-glib.h>
#include <locale.h>
#include <math.h>

static const char *const texts[] = { "The cats sat!", "good dog", "" };

static const char *
model (const char *name)
{
  return keep_memory (
      g_build_filename (g_getenv ("GTENSOR_SOURCE"), "tests/tasks/models", name, NULL));
}

/* What transformers gives: an element of a row, or with a @row of -1, of a list. */
static double
expected (const char *key, int row, guint column)
{
  g_autoptr (JsonParser) parser = json_parser_new ();

  ok (json_parser_load_from_file (parser, model ("expected.json"), MUST));

  JsonArray *list =
      json_object_get_array_member (json_node_get_object (json_parser_get_root (parser)), key);
  return json_array_get_double_element (row < 0 ? list : json_array_get_array_element (list, row),
                                        column);
}

static void
assert_rows (GTensor *rows, const char *key, gsize width)
{
  gsize count;
  g_autofree double *values = ok (g_tensor_to_doubles (rows, &count, MUST));

  g_assert_cmpuint (count, ==, G_N_ELEMENTS (texts) * width);
  for (gsize i = 0; i < count; i++)
    g_assert_cmpfloat_with_epsilon (values[i], expected (key, i / width, i % width), 1e-5);
  g_object_unref (rows);
}

static void
assert_classes (GPtrArray *predictions, const char *key, int row, guint count)
{
  g_assert_cmpuint (predictions->len, ==, count);
  for (guint i = 0; i < count; i++)
    g_assert_cmpfloat_with_epsilon (
        g_tensor_prediction_get_score (predictions->pdata[i]),
        expected (key, row, g_tensor_prediction_get_index (predictions->pdata[i])), 1e-5);
  g_ptr_array_unref (predictions);
}

static void
test_texts (void)
{
  g_autoptr (GTensorTextEmbedder) embedder =
      ok (g_tensor_text_embedder_new_from_file (model ("bert"), MUST));
  g_autoptr (GTensorTextClassifier) classifier =
      ok (g_tensor_text_classifier_new_from_file (model ("bert"), MUST));

  assert_rows (ok (g_tensor_text_embedder_embed (embedder, texts, 3, NULL, MUST)), "embeddings", 8);
  assert_rows (ok (g_tensor_text_classifier_score (classifier, texts, 3, NULL, MUST)), "scores", 2);
  assert_classes (ok (g_tensor_text_classifier_classify (classifier, "cat", texts[1], NULL, MUST)),
                  "pairs", 1, 2);
  assert_fails (g_tensor_text_classifier_rank (classifier, "\xff", texts, 3, NULL, &error),
                ARGUMENT, "UTF-8");
}

static gboolean is_turkish;

/* GLib goes by the locale's name alone, so none need be installed. */
char *
setlocale (int category, const char *name)
{
  __typeof__ (&setlocale) real = dlsym (RTLD_NEXT, "setlocale");

  return is_turkish && category == LC_CTYPE && name == NULL ? (char *) "tr_TR"
                                                            : real (category, name);
}

static void
test_turkish_user (void)
{
  const char *folder = new_folder (), *words[] = { "I", "i", "ı" };
  gsize count;

  g_assert_no_errno (symlink (model ("bert/config.json"), path_in (folder, "config.json")));
  g_assert_no_errno (
      symlink (model ("bert/model.safetensors"), path_in (folder, "model.safetensors")));
  ok (g_file_set_contents (path_in (folder, "vocab.txt"), "[UNK]\n[CLS]\n[SEP]\ni\nı\n", -1, MUST));
  ok (g_file_set_contents (path_in (folder, "sentence_bert_config.json"),
                           "{\"do_lower_case\": true}", -1, MUST));

  GTensorTextEmbedder *embedder = keep (g_tensor_text_embedder_new_from_file (folder, MUST));
  GTensorSynthesizer *voice = keep (g_tensor_synthesizer_new_from_file (model ("voice"), MUST));

  is_turkish = TRUE;
  g_assert_cmpstr (keep_memory (g_utf8_strdown ("I", -1)), ==, "ı");
  GTensor *rows = keep (g_tensor_text_embedder_embed (embedder, words, 3, NULL, MUST));
  GTensor *sound = keep (g_tensor_synthesizer_speak (voice, "AI", NULL, MUST));
  is_turkish = FALSE;

  double *values = keep_memory (ok (g_tensor_to_doubles (rows, &count, MUST)));
  g_assert_cmpfloat_with_epsilon (values[0], values[8], 1e-6);
  g_assert_cmpfloat (fabs (values[0] - values[16]), >, 1e-3);

  /* The sound spells the ids, and that of “i” is 18. */
  values = keep_memory (ok (g_tensor_to_doubles (sound, &count, MUST)));
  g_assert_cmpfloat (values[8], ==, 18. / 256);
}

static void
test_image_classes (gconstpointer name)
{
  g_autoptr (GTensorImageClassifier) classifier =
      ok (g_tensor_image_classifier_new_from_file (model (name), MUST));

  assert_classes (
      ok (g_tensor_image_classifier_classify_file (classifier, model ("photo.png"), MUST)), name,
      -1, 3);
}

static void
test_boxes (void)
{
  g_autoptr (GTensorObjectDetector) detector =
      ok (g_tensor_object_detector_new_from_file (model ("detector.onnx"), MUST));
  g_autoptr (GPtrArray) found =
      ok (g_tensor_object_detector_detect_file (detector, model ("photo.png"), MUST));
  double x, height;

  g_assert_cmpuint (found->len, ==, 1);
  g_object_get (found->pdata[0], "x", &x, "height", &height, NULL);
  g_assert_cmpstr (g_tensor_prediction_get_label (found->pdata[0]), ==, "cat");
  g_assert_true (x == 2 && height == 3);
}

static void
keep_result (GObject *source, GAsyncResult *result, gpointer kept)
{
  *(GAsyncResult **) kept = g_object_ref (result);
}

static void
test_tiles (void)
{
  g_autoptr (GTensorImageFilter) filter =
      ok (g_tensor_image_filter_new_from_file (model ("doubler.onnx"), MUST));
  g_autoptr (GTensor) photo =
      ok (g_tensor_new_from_image_file (model ("photo.png"), G_TENSOR_IMAGE_MODE_RGB, MUST));
  g_autoptr (GAsyncResult) result = NULL;

  g_object_set (filter, "tile-size", 5, NULL);
  g_tensor_image_filter_apply_async (filter, photo, NULL, NULL, NULL, NULL, keep_result, &result);
  while (result == NULL)
    g_main_context_iteration (NULL, TRUE);

  gsize count;
  g_autoptr (GTensor) doubled = ok (g_tensor_image_filter_apply_finish (filter, result, MUST));
  g_autofree gint64 *small = ok (g_tensor_to_ints (photo, &count, MUST));
  g_autofree gint64 *large = ok (g_tensor_to_ints (doubled, &count, MUST));
  g_assert_cmpuint (count, ==, 24 * 32 * 3);
  for (gsize i = 0; i < count; i++)
    g_assert_cmpint (large[i], ==, small[(i / (32 * 3) / 2 * 16 + i / 3 % 32 / 2) * 3 + i % 3]);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/tasks/texts", test_texts);
  g_test_add_func ("/tasks/turkish-user", test_turkish_user);
  g_test_add_data_func ("/tasks/vit", "vit", test_image_classes);
  g_test_add_data_func ("/tasks/resnet", "resnet", test_image_classes);
  g_test_add_func ("/tasks/boxes", test_boxes);
  g_test_add_func ("/tasks/tiles", test_tiles);
  return g_test_run ();
}
