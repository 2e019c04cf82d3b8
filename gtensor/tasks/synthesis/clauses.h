/* Splits a text at its punctuation, which a voice needs and espeak-ng does not pass on. */
#pragma once

#include <glib.h>

/* espeak-ng reads lines of up to 1,000 bytes, and ends a clause before 300. */
#define GT_MAX_CLAUSE_BYTES 240

typedef struct
{
  /* With its punctuation, and without the spaces around it. */
  const char *start, *end;
  /* One of “,;:.?!”, or 0. */
  char mark;
  gboolean ends_sentence;
} GtClause;

/* The clause at or after @text, which is UTF-8. FALSE if only spaces are left. In a language that
 * @has_dotted_ordinals, “3. Mai” is within a clause. */
gboolean gt_find_clause (const char *text, gboolean has_dotted_ordinals, GtClause *clause);
