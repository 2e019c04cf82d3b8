/* What decoding and encoding share. */
#pragma once

#include "gtensor/base/error.h"
#include "gtensor/io/audio/module.h"

#include <gst/app/app.h>
#include <stdatomic.h>

/* How long a wait lasts before it looks for a cancel or an error. */
#define GT_POLL_INTERVAL (10 * GST_MSECOND)

#define gt_media_fail(error, code, ...) (g_set_error (error, G_IO_ERROR, code, __VA_ARGS__), FALSE)

typedef struct
{
  GstElement *bin;
  GstBus *bus;
  gboolean has_prerolled, has_ended;
  /* What the appsrc called "source" plays, and how much of it that has taken. */
  GtSound sound;
  _Atomic gint64 n_fed;
} GtPipeline;

/* @description is in gst-launch's syntax. A missing element is named. */
gboolean gt_pipeline_init (GtPipeline *self, const char *description, GError **error);

/* Stops it. Accepts a zeroed one. */
void gt_pipeline_clear (GtPipeline *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtPipeline, gt_pipeline_clear)

/* Borrowed. */
GstElement *gt_pipeline_find (GtPipeline *self, const char *name);

void gt_pipeline_feed (GtPipeline *self, const GtSound *sound);

/* Waits for the preroll or the end, up to @timeout. Fails after a cancel, or an error of any
 * element. */
gboolean gt_pipeline_poll (GtPipeline *self, GstClockTime timeout, GCancellable *cancellable,
                           GError **error);

/* Of interleaved float32. A 0 in @format leaves that open. */
GstCaps *gt_caps_for_floats (GtAudioFormat format);

gboolean gt_media_encode (const GtSound *sound, GtAudioCodec codec, GOutputStream *output,
                          const GtProgress *progress, GError **error);
