/* Samples of models' folders, and of tasks that are loaded. */
#include "tests/walk/walk.h"

#include <glib/gstdio.h>

#define COMMIT "0123456789012345678901234567890123456789"

/* A save to it fails, since it is a folder. */
static gpointer
make_folder (const Sample *sample)
{
  g_unlink ("bert");
  g_assert_no_errno (symlink (MODELS_FOLDER "/bert", "bert"));
  return (gpointer) "bert";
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

void
add_task_samples (void)
{
  add_path ((Sample){ "bert", TYPE_PATH, TAME, make_folder });
  sample_add ((Sample){ "a ViT", G_TYPE_TENSOR_IMAGE_CLASSIFIER, TAME, make_classifier });
  sample_add ((Sample){ "a YOLO", G_TYPE_TENSOR_OBJECT_DETECTOR, TAME, make_detector });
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
