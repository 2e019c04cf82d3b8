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

#define DEFINE_MAKER(class, model)                                                                 \
  static gpointer make_##class(const Sample *sample)                                               \
  {                                                                                                \
    return keep_object (g_tensor_##class##_new_from_file (MODELS_FOLDER "/" model, NULL));         \
  }

DEFINE_MAKER (tokenizer, "llama")
DEFINE_MAKER (text_embedder, "bert")
DEFINE_MAKER (text_classifier, "bert")
DEFINE_MAKER (text_generator, "llama")
DEFINE_MAKER (image_classifier, "vit")
DEFINE_MAKER (object_detector, "detector.onnx")
DEFINE_MAKER (image_filter, "doubler.onnx")
DEFINE_MAKER (synthesizer, "voice")

static gpointer
make_chat (const Sample *sample)
{
  GTensorChat *chat = keep_object (g_tensor_chat_new (make_text_generator (sample)));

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

/* Played at twice the speed, the file needs no media module. */
static gpointer
make_segment (const Sample *sample)
{
  g_autoptr (GBytes) wav = new_wav ();
  g_autoptr (GTensor) levels = g_tensor_new_from_bytes (
      wav, &(gint64){ (gint64) g_bytes_get_size (wav) }, 1, G_TENSOR_DTYPE_UINT8, NULL);
  g_autoptr (GTensor) sound = g_tensor_cast (levels, G_TENSOR_DTYPE_FLOAT32, NULL);
  g_autoptr (GTensorTranscript) transcript =
      g_tensor_transcriber_transcribe (make_transcriber (sample), sound, 0, NULL, NULL);
  gpointer segment = g_list_model_get_item (G_LIST_MODEL (transcript), 0);

  g_assert_nonnull (segment);
  return keep_object (segment);
}

static gpointer
make_hub (const Sample *sample)
{
  return keep_object (g_tensor_hub_new ());
}

static void
add_loaded (Sample sample)
{
  add_property_samples (sample_add (sample));
}

/* Other results and readers are made by the calls of these. */
void
add_task_samples (void)
{
  static const char *const folders[] = { "bert", "llama", "whisper", "voice" };

  for (gsize i = 0; i < G_N_ELEMENTS (folders); i++)
    add_path ((Sample){ folders[i], TYPE_PATH, TAME, make_folder });
  add_loaded ((Sample){ "a tokenizer", G_TYPE_TENSOR_TOKENIZER, TAME, make_tokenizer });
  add_loaded ((Sample){ "an embedder", G_TYPE_TENSOR_TEXT_EMBEDDER, TAME, make_text_embedder });
  add_loaded ((Sample){ "a BERT", G_TYPE_TENSOR_TEXT_CLASSIFIER, TAME, make_text_classifier });
  add_loaded ((Sample){ "a ViT", G_TYPE_TENSOR_IMAGE_CLASSIFIER, TAME, make_image_classifier });
  add_loaded ((Sample){ "a YOLO", G_TYPE_TENSOR_OBJECT_DETECTOR, TAME, make_object_detector });
  add_loaded ((Sample){ "a doubler", G_TYPE_TENSOR_IMAGE_FILTER, TAME, make_image_filter });
  add_loaded ((Sample){ "a Llama", G_TYPE_TENSOR_TEXT_GENERATOR, TAME, make_text_generator });
  add_loaded ((Sample){ "a chat", G_TYPE_TENSOR_CHAT, TAME, make_chat });
  add_loaded ((Sample){ "a message", G_TYPE_TENSOR_MESSAGE, TAME, make_message });
  add_loaded ((Sample){ "a Whisper", G_TYPE_TENSOR_TRANSCRIBER, TAME, make_transcriber });
  add_loaded ((Sample){ "a segment", G_TYPE_TENSOR_SEGMENT, TAME, make_segment });
  add_loaded ((Sample){ "a voice", G_TYPE_TENSOR_SYNTHESIZER, TAME, make_synthesizer });
  add_loaded ((Sample){ "a hub", G_TYPE_TENSOR_HUB, TAME, make_hub });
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
  /* No address, since a sample turns the offline mode off. */
  g_setenv ("HF_ENDPOINT", "nowhere", TRUE);
  g_assert_no_errno (g_mkdir_with_parents (snapshot, 0700));
  g_assert_no_errno (g_mkdir (refs, 0700));
  g_assert_true (g_file_set_contents (ref, COMMIT, -1, NULL));
  for (gsize i = 0; i < G_N_ELEMENTS (links); i++)
    {
      g_autofree char *path = g_build_filename (snapshot, links[i][1], NULL);

      g_assert_no_errno (symlink (links[i][0], path));
    }
}
