/* Matches a text to a schema one byte at a time, and knows how short the rest can be.
 *
 * A text may fit several alternatives, so a state is a list of stacks. A stack is its top frame,
 * which links to frames that never change. So going back to an earlier state costs nothing. */
#pragma once

#include "gtensor/text/schema/grammar.h"
#include "gtensor/text/work.h"

typedef struct GtFrame GtFrame;

typedef struct
{
  const GtChoice *root;
  /* The tops of the stacks, state after state, and the frames that they link to. */
  GT_ARRAY (GtFrame) tops, links;
  guint64 n_steps;
  /* If memory runs out, nothing more matches. */
  GtWork work;
} GtMatcher;

typedef struct
{
  /* Its tops. */
  gsize start, end;
  gsize n_links;
  /* The bytes that are certain to finish the value. Some byte always lowers this, down to 0. */
  gint64 cost;
} GtMatch;

/* Returns the state before any text. */
GtMatch gt_matcher_init (GtMatcher *self, const GtSchema *schema);

void gt_matcher_clear (GtMatcher *self);

/* FALSE if @byte may not come next. It ends every state that is newer than @from. */
gboolean gt_matcher_step (GtMatcher *self, const GtMatch *from, char byte, GtMatch *to);

/* Moves @match to the front, in place of all older states. */
void gt_matcher_keep (GtMatcher *self, GtMatch *match);

/* Whether some stack is between two characters of a string. It sets @fits[n] where n more
 * characters would leave a cost of at most @max_cost. @others is a newer state without those
 * stacks. */
gboolean gt_matcher_split_strings (GtMatcher *self, const GtMatch *match, gint64 max_cost,
                                   guint8 fits[256], GtMatch *others);
