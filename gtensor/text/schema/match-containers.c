/* Steps through arrays and objects. */
#include "gtensor/text/schema/frame.h"

#define INDENT_PER_LEVEL 4

const GtRule gt_key_rule = { .type = GT_SCHEMA_STRING, .max_count = GT_NEVER };

static void
move_to (GtFrame *frame, GtPlace place)
{
  frame->place = place;
  frame->n_spaces = frame->has_newline = 0;
}

/* The length from which a key of this map cannot be a repeat. */
static gint32
get_safe_key_count (const GtMatcher *self, const GtFrame *map)
{
  const GtFrame *key = map->last_key != GT_NO_LINK ? &self->links.items[map->last_key] : NULL;

  return key != NULL ? MAX (key->safe_count, key->count + 1) : 0;
}

static const GtChoice *
get_value (const GtRule *rule, gint32 index)
{
  return index < rule->n_members ? rule->members[index].value : rule->extra;
}

/* From the start of the value at @index to the end of the container. */
static gint64
measure_from_value (const GtFrame *frame, gint32 index)
{
  return get_value (frame->rule, index)->shortest[frame->levels]
         + gt_rule_measure_rest (frame->rule, index + 1, frame->levels) + 1;
}

/* The properties that may come next end here, after the first that is required. */
static gint32
find_end_of_candidates (const GtFrame *frame)
{
  gint32 end = frame->count;

  while (end < frame->rule->n_members && !frame->rule->members[end++].is_required)
    ;
  return end;
}

static gint64
measure_after_comma (const GtMatcher *self, const GtFrame *frame)
{
  const GtRule *rule = frame->rule;
  gint64 fewest = GT_NEVER;

  if (rule->type == GT_SCHEMA_ARRAY)
    return frame->count < rule->max_count ? measure_from_value (frame, frame->count) : GT_NEVER;
  if (rule->extra != NULL)
    return get_safe_key_count (self, frame) + strlen ("\"\":") + measure_from_value (frame, 0);
  for (gint32 i = frame->count, end = find_end_of_candidates (frame); i < end; i++)
    fewest = MIN (fewest, rule->members[i].key_length + measure_from_value (frame, i));
  return fewest;
}

static void
start_member_value (GtMatcher *self, GtFrame *frame, char byte, GtMatch *to)
{
  const GtChoice *choice = get_value (frame->rule, frame->count++);

  move_to (frame, GT_AFTER_VALUE);
  if (frame->count <= frame->rule->max_count
      && gt_frame_set_cost (frame,
                            gt_rule_measure_rest (frame->rule, frame->count, frame->levels) + 1))
    gt_matcher_start_value (self, frame, choice, byte, to);
}

static void
start_key (GtMatcher *self, GtFrame *frame, GtMatch *to)
{
  const GtRule *rule = frame->rule;

  move_to (frame, GT_IN_KEY);
  frame->key_offset = 1;
  for (gint32 end = find_end_of_candidates (frame); rule->extra == NULL && frame->count < end;
       frame->count++)
    gt_matcher_emit (
        self, frame,
        rule->members[frame->count].key_length - 1 + measure_from_value (frame, frame->count), to);

  if (rule->extra != NULL && gt_frame_set_cost (frame, 1 + measure_from_value (frame, 0)))
    {
      GtFrame key = { .rule = &gt_key_rule,
                      .outer_cost = frame->cost,
                      .parent = gt_matcher_add_link (self, frame),
                      .last_key = frame->last_key,
                      .safe_count = get_safe_key_count (self, frame) };

      if (key.parent != GT_NO_LINK)
        gt_matcher_step_string (self, &key, '"', to);
    }
}

static void
step_key (GtMatcher *self, GtFrame *frame, char byte, GtMatch *to)
{
  const char *rest = frame->rule->extra == NULL
                         ? frame->rule->members[frame->count].key + frame->key_offset++
                         : ":";

  if (byte != rest[0])
    return;
  if (rest[1] == '\0')
    move_to (frame, GT_BEFORE_VALUE);
  gt_matcher_emit (self, frame, strlen (rest + 1) + measure_from_value (frame, frame->count), to);
}

/* One space, or a newline and the indentation of this level or the next. */
gboolean
gt_matcher_step_space (GtMatcher *self, GtFrame *frame, char byte, GtMatch *to)
{
  int indent = INDENT_PER_LEVEL * (GT_MAX_SCHEMA_DEPTH - frame->levels + 1);

  if (byte != ' ' && byte != '\n' && byte != '\t')
    return FALSE;
  if (frame->n_spaces == 0 ? byte != '\t'
                           : frame->has_newline && byte != '\n' && frame->n_spaces <= indent)
    {
      frame->n_spaces++;
      frame->has_newline |= byte == '\n';
      gt_matcher_emit (self, frame, frame->cost - frame->outer_cost, to);
    }
  return TRUE;
}

void
gt_matcher_step_container (GtMatcher *self, GtFrame *frame, char byte, GtMatch *to)
{
  gboolean is_array = frame->rule->type == GT_SCHEMA_ARRAY;
  gint64 rest = gt_rule_measure_rest (frame->rule, frame->count, frame->levels);
  GtPlace place = frame->place;

  if (place == GT_UNOPENED)
    {
      frame->place = GT_OPENED;
      if (byte == (is_array ? '[' : '{'))
        gt_matcher_emit (self, frame, MAX (rest, 1), to);
    }
  else if (place == GT_IN_KEY)
    step_key (self, frame, byte, to);
  else if (place == GT_AFTER_VALUE && byte == ',' && frame->n_spaces == 0)
    {
      frame->place = GT_AFTER_COMMA;
      gt_matcher_emit (self, frame, measure_after_comma (self, frame), to);
    }
  /* After a value, space may only lead to the end. */
  else if ((place == GT_AFTER_VALUE && rest > 0) || gt_matcher_step_space (self, frame, byte, to))
    return;
  else if (byte == (is_array ? ']' : '}'))
    {
      frame->place = GT_CLOSED;
      if (rest == 0 && (place == GT_OPENED || place == GT_AFTER_VALUE))
        gt_matcher_emit (self, frame, 0, to);
    }
  else if (place == GT_BEFORE_VALUE || (is_array && place != GT_AFTER_VALUE))
    start_member_value (self, frame, byte, to);
  else if (place != GT_AFTER_VALUE && byte == '"')
    start_key (self, frame, to);
}
