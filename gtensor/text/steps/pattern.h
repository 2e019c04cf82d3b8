/* What a step looks for in a text. */
#pragma once

#include "gtensor/text/steps/matchers.h"
#include "gtensor/text/work.h"

/* Has one of these. */
typedef struct
{
  GtMatchFunc *match;
  char *literal;
  GRegex *regex;
} GtPattern;

GtPattern gt_pattern_compile (const char *regex, GtWork *work);
void gt_pattern_clear (GtPattern *self);

/* The offsets of a match. It is zeroed to find the first. */
typedef struct
{
  gsize start, end;
  gboolean is_found;
} GtMatch;

/* Moves @match to the next one. Only that of a regular expression can be empty. */
gboolean gt_pattern_find_next (const GtPattern *self, const char *text, gsize length,
                               GtMatch *match, GtWork *work);
