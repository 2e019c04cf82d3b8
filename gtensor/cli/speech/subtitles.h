/* A transcript as lines of text or as subtitles. What was said never becomes markup or a cue. */
#pragma once

#include "gtensor/cli/command.h"

typedef enum
{
  FORMAT_TEXT,
  FORMAT_SRT,
  FORMAT_VTT,
  FORMAT_JSON,
} TranscriptFormat;

/* What comes before the segments. */
const char *get_heading (TranscriptFormat format);

/* In any format but JSON. @number counts from 1. */
char *format_segment (TranscriptFormat format, GTensorSegment *segment, guint number);
