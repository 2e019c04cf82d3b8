/* Samples of models' folders, and of tasks that are loaded. */
#include "tests/walk/walk.h"

#include <glib/gstdio.h>

#define COMMIT "0123456789012345678901234567890123456789"

/* A save to it fails, since it is a folder. */
static gpointer
make_folder (const Sample *sample)
{
  g_autofree char *target = g_build_filename (MODELS_FOLDER, sample->label, NULL);

  g_unlink (sample->label);
  g_assert_no_errno (symlink (target, sample->label));
  return (gpointer) sample->label;
}

static gpointer
make_classifier (const Sample *sample)
{
  return keep_object (g_tensor_image_classifier_new_from_file (MODELS_FOLDER "/vit", NULL));
}

static gpointer
make_detector (const Sample *sample)
{
  return keep_object (
      g_tensor_object_detector_new_from_file (MODELS_FOLDER "/detector.onnx", NULL));
}

static gpointer
make_generator (const Sample *sample)
{
  return keep_object (g_tensor_text_generator_new_from_file (MODELS_FOLDER "/llama", NULL));
}

static gpointer
make_chat (const Sample *sample)
{
  GTensorChat *chat = keep_object (g_tensor_chat_new (make_generator (sample)));

  g_assert_true (g_tensor_chat_append (chat, "user", "x", NULL));
  g_assert_true (g_tensor_chat_append (chat, "assistant", "y", NULL));
  return chat;
}

static gpointer
make_message (const Sample *sample)
{
  return keep_object (g_list_model_get_item (make_chat (sample), 0));
}

static gpointer
make_transcriber (const Sample *sample)
{
  return keep_object (g_tensor_transcriber_new_from_file (MODELS_FOLDER "/whisper",
                                                          G_TENSOR_PRECISION_EXACT, NULL));
}

static gpointer
make_synthesizer (const Sample *sample)
{
  return keep_object (g_tensor_synthesizer_new_from_file (MODELS_FOLDER "/voice", NULL));
}

void
add_task_samples (void)
{
  add_path ((Sample){ "bert", TYPE_PATH, TAME, make_folder });
  sample_add ((Sample){ "a ViT", G_TYPE_TENSOR_IMAGE_CLASSIFIER, TAME, make_classifier });
  sample_add ((Sample){ "a YOLO", G_TYPE_TENSOR_OBJECT_DETECTOR, TAME, make_detector });
  add_path ((Sample){ "llama", TYPE_PATH, TAME, make_folder });
  sample_add ((Sample){ "a Llama", G_TYPE_TENSOR_TEXT_GENERATOR, TAME, make_generator });
  sample_add ((Sample){ "a chat", G_TYPE_TENSOR_CHAT, TAME, make_chat });
  sample_add ((Sample){ "a message", G_TYPE_TENSOR_MESSAGE, TAME, make_message });
  add_path ((Sample){ "whisper", TYPE_PATH, TAME, make_folder });
  sample_add ((Sample){ "a Whisper", G_TYPE_TENSOR_TRANSCRIBER, TAME, make_transcriber });
  add_path ((Sample){ "voice", TYPE_PATH, TAME, make_folder });
  sample_add ((Sample){ "a voice", G_TYPE_TENSOR_SYNTHESIZER, TAME, make_synthesizer });
}

/* The repository “x” is in the cache, with a file “x” too, and nothing can be downloaded. */
void
prepare_hub (const char *cache)
{
  static const char *const links[][2] = {
    { MODELS_FOLDER "/bert/config.json", "config.json" },
    { MODELS_FOLDER "/bert/model.safetensors", "model.safetensors" },
    { MODELS_FOLDER "/bert/vocab.txt", "vocab.txt" },
    { MODELS_FOLDER "/bert/vocab.txt", "x" },
  };
  g_autofree char *snapshot = g_build_filename (cache, "models--x/snapshots", COMMIT, NULL);
  g_autofree char *refs = g_build_filename (cache, "models--x/refs", NULL);
  g_autofree char *ref = g_build_filename (refs, "main", NULL);

  g_setenv ("HF_HOME", cache, TRUE);
  g_setenv ("HF_HUB_CACHE", cache, TRUE);
  g_setenv ("HF_HUB_OFFLINE", "1", TRUE);
  g_assert_no_errno (g_mkdir_with_parents (snapshot, 0700));
  g_assert_no_errno (g_mkdir (refs, 0700));
  g_assert_true (g_file_set_contents (ref, COMMIT, -1, NULL));
  for (gsize i = 0; i < G_N_ELEMENTS (links); i++)
    {
      g_autofree char *path = g_build_filename (snapshot, links[i][1], NULL);

      g_assert_no_errno (symlink (links[i][0], path));
    }
}
