/* A file of a tiny model's folder. The first line is its path, as in “bert/config.json”, and the
 * rest replaces its content. Every task then loads the folder, and runs if that works. */
#include "tests/fuzz/fuzz.h"

#include <glib/gstdio.h>

/* A larger input takes long and finds nothing new. */
#define MAX_INPUT_SIDE 256

static const char *const model_files[] = {
  "bert/1_Pooling/config.json",
  "bert/config.json",
  "bert/config_sentence_transformers.json",
  "bert/labels.txt",
  "bert/model.safetensors",
  "bert/modules.json",
  "bert/sentence_bert_config.json",
  "bert/tokenizer_config.json",
  "bert/vocab.txt",
  "resnet/config.json",
  "resnet/model.safetensors",
  "resnet/preprocessor_config.json",
  "vit/config.json",
  "vit/model.safetensors",
  "vit/preprocessor_config.json",
  "voice/voice.onnx",
  "voice/voice.onnx.json",
  "whisper/config.json",
  "whisper/generation_config.json",
  "whisper/model.safetensors",
  "whisper/tokenizer.json",
  "config.json",
  "labels.txt",
  "preprocessor_config.json",
  "detector.onnx",
  "doubler.onnx",
  NULL,
};

static char *
in_models (const char *name)
{
  return g_build_filename (g_getenv ("GTENSOR_SOURCE"), "tests/tasks/models", name, NULL);
}

static void
copy_models (const char *root, const char *replaced, const char *content, gsize size)
{
  for (const char *const *name = model_files; *name != NULL; name++)
    {
      g_autofree char *source = in_models (*name), *path = g_build_filename (root, *name, NULL);
      g_autofree char *folder = g_path_get_dirname (path);

      g_assert_no_errno (g_mkdir_with_parents (folder, 0700));
      if (g_str_equal (*name, replaced))
        g_assert_true (
            g_file_set_contents_full (path, content, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
      else if (g_file_test (source, G_FILE_TEST_EXISTS))
        g_assert_no_errno (symlink (source, path));
    }
}

/* A folder goes with the last of its files. */
static void
remove_models (const char *root)
{
  for (const char *const *name = model_files; *name != NULL; name++)
    {
      g_autofree char *path = g_build_filename (root, *name, NULL);
      g_autofree char *folder = g_path_get_dirname (path);

      g_remove (path);
      g_rmdir (folder);
    }
}

/* Returns @result, and checks the error if that is NULL. */
static gpointer
check (gpointer result, GError **error)
{
  if (result == NULL)
    fuzz_check_error (*error);
  g_clear_error (error);
  return result;
}

static void
try_text_tasks (const char *path)
{
  static const char *const texts[] = { "The cats sat, and the good dog ran! É 中文 cat cat", "" };
  GError *error = NULL;
  g_autoptr (GTensorTextEmbedder) embedder =
      check (g_tensor_text_embedder_new_from_file (path, &error), &error);
  g_autoptr (GTensorTextClassifier) classifier =
      check (g_tensor_text_classifier_new_from_file (path, &error), &error);
  G_GNUC_UNUSED g_autoptr (GTensor) rows =
      embedder ? check (g_tensor_text_embedder_embed (embedder, texts, 2, NULL, &error), &error)
               : NULL;
  G_GNUC_UNUSED g_autoptr (GPtrArray) classes =
      classifier ? check (
          g_tensor_text_classifier_classify (classifier, "cat", *texts, NULL, &error), &error)
                 : NULL;
}

static gboolean
is_quick (gpointer task)
{
  int width = 0, height = 0;

  if (task != NULL)
    g_object_get (task, "input-width", &width, "input-height", &height, NULL);
  return task != NULL && MAX (width, height) <= MAX_INPUT_SIDE;
}

static void
try_image_tasks (const char *path)
{
  g_autofree char *photo = in_models ("photo.png");
  GError *error = NULL;
  g_autoptr (GTensorImageClassifier) classifier =
      check (g_tensor_image_classifier_new_from_file (path, &error), &error);
  g_autoptr (GTensorObjectDetector) detector =
      check (g_tensor_object_detector_new_from_file (path, &error), &error);
  g_autoptr (GTensorImageFilter) filter =
      check (g_tensor_image_filter_new_from_file (path, &error), &error);
  G_GNUC_UNUSED g_autoptr (GPtrArray) classes =
      is_quick (classifier)
          ? check (g_tensor_image_classifier_classify_file (classifier, photo, &error), &error)
          : NULL;
  G_GNUC_UNUSED g_autoptr (GPtrArray) boxes =
      is_quick (detector)
          ? check (g_tensor_object_detector_detect_file (detector, photo, &error), &error)
          : NULL;
  G_GNUC_UNUSED g_autoptr (GTensor) image =
      is_quick (filter) ? check (g_tensor_image_filter_apply_file (filter, photo, &error), &error)
                        : NULL;
}

static void
try_speech_tasks (const char *path)
{
  GError *error = NULL;
  g_autoptr (GTensorSynthesizer) voice =
      check (g_tensor_synthesizer_new_from_file (path, &error), &error);
  g_autoptr (GTensorTranscriber) transcriber =
      check (g_tensor_transcriber_new_from_file (path, G_TENSOR_PRECISION_INT8, &error), &error);
  G_GNUC_UNUSED g_autoptr (GTensor) speech =
      voice ? check (g_tensor_synthesizer_speak (voice, "Dr. É said: 你好。 So?", NULL, &error),
                     &error)
            : NULL;
  double burst[8000] = { 0 };

  for (int i = 2000; i < 6000; i++)
    burst[i] = i % 40 / 80.0;

  g_autoptr (GTensor) sound =
      g_tensor_new_from_doubles (burst, G_N_ELEMENTS (burst), &(gint64){ G_N_ELEMENTS (burst) }, 1,
                                 G_TENSOR_DTYPE_FLOAT32, NULL);
  G_GNUC_UNUSED g_autoptr (GTensorTranscript) transcript =
      transcriber && sound
          ? check (g_tensor_transcriber_transcribe (transcriber, sound, 0, NULL, &error), &error)
          : NULL;
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  const char *start = (const char *) data, *end = size > 0 ? memchr (start, '\n', size) : NULL;
  g_autofree char *name = end != NULL ? g_strndup (start, end - start) : NULL;
  if (name == NULL || !g_strv_contains (model_files, name))
    return 0;

  g_autofree char *root = g_dir_make_tmp ("gtensor-fuzz-XXXXXX", NULL);
  gboolean is_beside_onnx = strchr (name, '/') == NULL;
  g_autofree char *folder = g_strndup (name, strcspn (name, "/"));

  copy_models (root, name, end + 1, start + size - end - 1);
  for (int i = 0; i <= is_beside_onnx; i++)
    {
      const char *model = !is_beside_onnx ? folder : i == 0 ? "detector.onnx" : "doubler.onnx";
      g_autofree char *path = g_build_filename (root, model, NULL);

      try_text_tasks (path);
      try_image_tasks (path);
      try_speech_tasks (path);
    }
  remove_models (root);
  return 0;
}
