/* A Piper voice: a network from phonemes to sound, with its settings. It never changes, and any
 * number of threads may use one. */
#pragma once

#include "gtensor/tasks/network.h"

enum
{
  GT_VOICE_IDS,
  GT_VOICE_LENGTH,
  GT_VOICE_SCALES,
  GT_VOICE_SPEAKER,
  GT_N_VOICE_INPUTS
};

typedef struct
{
  GtObject object;
  GtTaskNetwork network;
  /* The indices of the network's inputs. That of the speaker may be -1. */
  int inputs[GT_N_VOICE_INPUTS];
  int sample_rate;
  /* NULL if the voice takes letters, not phonemes. */
  char *espeak_voice;
  /* A GArray of gint64 for the spelling of each phoneme, and the most characters of a spelling. */
  GHashTable *ids;
  glong longest_phoneme;
  double noise_scale, length_scale, duration_noise;
  /* Their names, by number. Where the file gives none, it is the number. */
  GPtrArray *speakers;
  guint default_speaker;
} GtVoice;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtVoice, gt_unref)

/* @file is the ONNX file, the JSON file beside it, or a folder that has one voice. */
GtVoice *gt_voice_load (GFile *file, const GtProgress *progress, GError **error);

/* The network's input for @phonemes, as gint64. Those that the voice lacks are left out, and if
 * that leaves none, it is empty. */
GArray *gt_voice_encode (const GtVoice *self, const char *phonemes);
