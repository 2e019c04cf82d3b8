/* A model's folder, as the hub publishes it. Errors name the file that is at fault. */
#pragma once

#include "gtensor/networks/networks.h"

typedef struct
{
  GFile *root;
  /* A safetensors file, an index of shards, or an ONNX or GGUF file. */
  GFile *weights;
  gboolean is_onnx, is_gguf;
  /* The caller named an ONNX file, and there is no config.json. Nothing else need be there. */
  gboolean is_bare;
  GtConfig config;
} GtFolder;

/* @file is the folder, or the weights in it or in its onnx/ folder. */
gboolean gt_folder_open (GtFolder *folder, GFile *file, GCancellable *cancellable, GError **error);

/* The same for a language model, whose weights are safetensors, GGUF or ONNX. A GGUF file holds
 * its own settings, so there is then no config. */
gboolean gt_folder_open_language_model (GtFolder *folder, GFile *file, GCancellable *cancellable,
                                        GError **error);

/* The same for a model of speech, whose weights are safetensors. */
gboolean gt_folder_open_speech_model (GtFolder *folder, GFile *file, GCancellable *cancellable,
                                      GError **error);

/* The same for a Piper voice, which is an ONNX file and has no config.json. @file may be the JSON
 * file that is named after it. */
gboolean gt_folder_open_voice (GtFolder *folder, GFile *file, GCancellable *cancellable,
                               GError **error);

void gt_folder_clear (GtFolder *folder);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtFolder, gt_folder_clear)

gboolean gt_folder_has (const GtFolder *folder, const char *name);
