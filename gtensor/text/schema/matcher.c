#include "gtensor/text/schema/frame.h"

#define MAX_STACKS 256

static void step_frame (GtMatcher *self, GtFrame frame, char byte, GtMatch *to);

/* Past the limit, alternatives are lost, but never the cheapest. */
void
gt_matcher_emit (GtMatcher *self, GtFrame *frame, gint64 own_cost, GtMatch *to)
{
  if (!gt_frame_set_cost (frame, own_cost))
    return;
  if (to->end - to->start < MAX_STACKS)
    to->end += gt_array_append (&self->tops, *frame, &self->work);
  else if (frame->cost < to->cost)
    self->tops.items[to->end - 1] = *frame;
  to->cost = MIN (to->cost, frame->cost);
}

gint32
gt_matcher_add_link (GtMatcher *self, const GtFrame *frame)
{
  return gt_array_append (&self->links, *frame, &self->work) ? (gint32) self->links.length - 1
                                                             : GT_NO_LINK;
}

void
gt_matcher_start_value (GtMatcher *self, const GtFrame *outer, const GtChoice *choice, char byte,
                        GtMatch *to)
{
  gint32 parent =
      strchr ("\"[{-0123456789tfn", byte) != NULL ? gt_matcher_add_link (self, outer) : GT_NO_LINK;

  for (guint i = 0; parent != GT_NO_LINK && i < choice->rules->len; i++)
    {
      const GtRule *rule = choice->rules->pdata[i];
      GtFrame frame;

      if (rule->shortest[outer->levels] == GT_NEVER)
        continue;
      /* An initializer need not zero all of the union. */
      memset (&frame, 0, sizeof frame);
      frame.rule = rule;
      frame.cost = GT_NEVER;
      frame.outer_cost = outer->cost;
      frame.parent = parent;
      frame.last_key = GT_NO_LINK;
      frame.levels = MAX (outer->levels, 1) - 1;
      if (rule->literals != NULL)
        frame.end = rule->literals->len;
      else if (rule->type == GT_SCHEMA_STRING)
        frame.safe_count = rule->min_count;
      step_frame (self, frame, byte, to);
    }
}

/* Gives @byte to the container of a value that is whole. */
static void
resume_parent (GtMatcher *self, const GtFrame *frame, char byte, GtMatch *to)
{
  GtFrame parent = self->links.items[frame->parent];

  /* Alternatives that end together become one stack again. */
  if (parent.resumed_at == self->n_steps)
    return;
  self->links.items[frame->parent].resumed_at = self->n_steps;
  parent.resumed_at = 0;
  if (frame->rule == &gt_key_rule)
    parent.last_key = gt_matcher_add_link (self, frame);
  step_frame (self, parent, byte, to);
}

static void
step_frame (GtMatcher *self, GtFrame frame, char byte, GtMatch *to)
{
  const GtRule *rule = frame.rule;

  if (rule == NULL)
    {
      if (frame.place == GT_BEFORE_VALUE && !gt_matcher_step_space (self, &frame, byte, to))
        gt_matcher_start_value (self, &(GtFrame){ .place = GT_CLOSED, .levels = frame.levels },
                                self->root, byte, to);
      return;
    }

  /* A number may end here, and may also go on. */
  if (frame.cost == frame.outer_cost)
    resume_parent (self, &frame, byte, to);
  if (frame.place == GT_CLOSED)
    return;
  if (rule->literals != NULL)
    gt_matcher_step_literal (self, &frame, byte, to);
  else if (rule->type == GT_SCHEMA_STRING)
    gt_matcher_step_string (self, &frame, byte, to);
  else if (rule->type >= GT_SCHEMA_ARRAY)
    gt_matcher_step_container (self, &frame, byte, to);
  else if (gt_number_prefix_push (&frame.number, &rule->range, byte))
    gt_matcher_emit (self, &frame, gt_number_prefix_measure (&frame.number, &rule->range), to);
}

/* An empty state, in place of those that are newer than @from. */
static GtMatch
start_state (GtMatcher *self, const GtMatch *from)
{
  self->tops.length = from->end;
  self->links.length = from->n_links;
  return (GtMatch){ from->end, from->end, from->n_links, GT_NEVER };
}

GtMatch
gt_matcher_init (GtMatcher *self, const GtSchema *schema)
{
  GtMatch match = { .cost = GT_NEVER };

  *self = (GtMatcher){ .root = schema->choices->pdata[0] };
  gt_matcher_emit (self, &(GtFrame){ .place = GT_BEFORE_VALUE, .levels = GT_MAX_SCHEMA_DEPTH },
                   self->root->shortest[GT_MAX_SCHEMA_DEPTH], &match);
  return match;
}

void
gt_matcher_clear (GtMatcher *self)
{
  gt_free (self->tops.items);
  gt_free (self->links.items);
  g_clear_error (&self->work.error);
}

gboolean
gt_matcher_step (GtMatcher *self, const GtMatch *from, char byte, GtMatch *to)
{
  *to = start_state (self, from);
  self->n_steps++;
  for (gsize i = from->start; i < from->end; i++)
    step_frame (self, self->tops.items[i], byte, to);
  to->n_links = self->links.length;
  return to->end > to->start && self->work.error == NULL;
}

void
gt_matcher_keep (GtMatcher *self, GtMatch *match)
{
  match->end -= match->start;
  memmove (self->tops.items, self->tops.items + match->start, match->end * sizeof (GtFrame));
  match->start = 0;
}

gboolean
gt_matcher_split_strings (GtMatcher *self, const GtMatch *match, gint64 max_cost, guint8 fits[256],
                          GtMatch *others)
{
  gboolean has_string = FALSE;

  *others = start_state (self, match);
  for (gsize i = match->start; i < match->end; i++)
    {
      GtFrame frame = self->tops.items[i];
      const GtRule *rule = frame.rule;

      if (rule == NULL || rule->type != GT_SCHEMA_STRING || rule->literals != NULL
          || frame.place != GT_OPENED || frame.character.n_missing > 0)
        {
          gt_matcher_emit (self, &frame, frame.cost - frame.outer_cost, others);
          continue;
        }
      has_string = TRUE;
      for (gint64 n = 1; n < 256 && frame.count + n <= rule->max_count; n++)
        fits[n] |= frame.outer_cost + gt_frame_measure_string (&frame, frame.count + n) <= max_cost;
    }
  return has_string && self->work.error == NULL;
}
