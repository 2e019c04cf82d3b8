/* How a call fills its transcript. Both changes notify. */
#pragma once

#include "gtensor/gobject/speech/g-tensor-transcript.h"
#include "gtensor/tasks/transcription/transcription.h"

/* Copies @core. */
GTensorSegment *gt_segment_wrap (const GtSegment *core);

/* The result is borrowed. */
GTensorSegment *gt_transcript_add (GTensorTranscript *self, const GtSegment *core);

void gt_transcript_end (GTensorTranscript *self, const char *language, double duration);
