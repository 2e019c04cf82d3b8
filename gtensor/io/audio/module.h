/* What the library and its media module share. The module's errors are GIO's, and name no file. */
#pragma once

#include "gtensor/base/progress.h"

#define GT_MIN_SAMPLE_RATE 1000
#define GT_MAX_SAMPLE_RATE 768000
#define GT_MAX_AUDIO_CHANNELS 64
/* One more than its smallest block. */
#define GT_MIN_FLAC_FRAMES 17

typedef struct
{
  int sample_rate, n_channels;
} GtAudioFormat;

/* Sound in memory, with its channels interleaved. */
typedef struct
{
  GtAudioFormat format;
  const float *frames;
  gint64 n_frames;
} GtSound;

/* GTensorAudioFormat documents these and shares their values. */
typedef enum
{
  GT_AUDIO_AUTO,
  GT_AUDIO_WAV,
  GT_AUDIO_FLAC,
  GT_AUDIO_VORBIS,
  GT_AUDIO_OPUS,
  GT_N_AUDIO_CODECS
} GtAudioCodec;

typedef struct GtAudioStream GtAudioStream;

typedef struct
{
  /* Reads @file, or if that is NULL, @sound, whose frames must outlive the stream. It replaces a 0
   * in @format with what the source has. */
  GtAudioStream *(*open) (GFile *file, const GtSound *sound, GtAudioFormat *format,
                          GCancellable *cancellable, GError **error);
  /* These three are as in reader.h. */
  gint64 (*read) (GtAudioStream *stream, float *frames, gint64 n_frames, GCancellable *cancellable,
                  GError **error);
  gboolean (*check_length) (GtAudioStream *stream, GCancellable *cancellable, GError **error);
  double (*get_duration) (GtAudioStream *stream);
  void (*close) (GtAudioStream *stream);

  /* @output must be seekable, and stays open. */
  gboolean (*encode) (const GtSound *sound, GtAudioCodec codec, GOutputStream *output,
                      const GtProgress *progress, GError **error);
} GtMediaModule;
