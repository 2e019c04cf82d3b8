/* What one parse or one rendering may use: steps, depth and memory, which is all freed at the end.
 *
 * As in a tokenizer the error is sticky. After it, functions return some harmless value, and loops
 * end at their next step. */
#pragma once

#include "gtensor/text/work.h"

/* Copying or searching this many bytes counts as a step. */
#define GT_JINJA_BYTES_PER_STEP 32

typedef struct
{
  GtWork work;
  /* In the template, or 0. It stays as it is after an error. */
  int line;
  int depth;
  gint64 steps_left;
  guint64 used_bytes, max_bytes;
  GT_ARRAY (gpointer) blocks;
  /* The rest of the latest block. */
  char *spare;
  gsize n_spare;
} GtJinja;

void gt_jinja_init (GtJinja *jinja, const GtProgress *progress);
void gt_jinja_clear (GtJinja *jinja);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtJinja, gt_jinja_clear)

/* Raises the limits for an input of @n_bytes that is a collection of @n_items. */
void gt_jinja_allow (GtJinja *jinja, gsize n_bytes, gsize n_items);

/* Hands over the error, if there is one, with its line. */
gboolean gt_jinja_finish (GtJinja *jinja, GError **error);

#define gt_jinja_fail(jinja, ...) gt_work_fail (&(jinja)->work, __VA_ARGS__)

static inline gboolean
gt_jinja_is_ok (const GtJinja *jinja)
{
  return jinja->work.error == NULL;
}

static inline void
gt_jinja_set_line (GtJinja *jinja, int line)
{
  if (gt_jinja_is_ok (jinja))
    jinja->line = line;
}

/* FALSE after an error or a cancel. */
static inline gboolean
gt_jinja_spend (GtJinja *jinja, gsize n_steps)
{
  if ((jinja->steps_left -= n_steps) < 0)
    gt_jinja_fail (jinja, GT_ERROR_INVALID_FILE, _ ("the template takes too many steps"));
  jinja->work.countdown -= MIN (n_steps, G_MAXINT16);
  return gt_work_continues (&jinja->work);
}

static inline gboolean
gt_jinja_spend_bytes (GtJinja *jinja, gsize n_bytes)
{
  return gt_jinja_spend (jinja, 1 + n_bytes / GT_JINJA_BYTES_PER_STEP);
}

/* Takes a step into a recursive function. If that works, lower the depth on the way out. */
gboolean gt_jinja_descend (GtJinja *jinja);

/* Not initialised. NULL on failure. */
gpointer gt_jinja_alloc (GtJinja *jinja, guint64 size);
