/* Between a transcriber and its calls. */
#pragma once

#include "gtensor/gobject/job-private.h"
#include "gtensor/gobject/speech/g-tensor-transcriber.h"
#include "gtensor/gobject/speech/transcript-private.h"

/* Lends a zeroed @call the model, and gives it a copy of the options as they are now. */
gboolean gt_transcriber_prepare (GTensorTranscriber *self, GtTranscription *call, GError **error);

void gt_transcriber_emit_segment (GTensorTranscriber *self, GTensorSegment *segment,
                                  GTensorTranscript *transcript);

/* @sound is a GTensor or a GFile. */
GTensorTranscript *gt_transcriber_call (GTensorTranscriber *self, gpointer sound, int sample_rate,
                                        GCancellable *cancellable, GError **error);
void gt_transcriber_start (GTensorTranscriber *self, gpointer sound, int sample_rate,
                           const GtAsyncCall *call);
GTensorTranscript *gt_transcriber_finish (GTensorTranscriber *self, GAsyncResult *result,
                                          GError **error);
