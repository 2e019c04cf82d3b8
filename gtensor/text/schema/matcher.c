#include "gtensor/text/schema/matcher.h"

#include "gtensor/text/schema/characters.h"

#define NONE (-1)
#define MAX_STACKS 256
#define INDENT_PER_LEVEL 4
#define FNV_PRIME G_GUINT64_CONSTANT (0x100000001b3)

typedef enum
{
  UNOPENED,
  OPENED,
  /* In a declared key and its colon, or after the key of a map. */
  IN_KEY,
  BEFORE_VALUE,
  AFTER_VALUE,
  AFTER_COMMA,
  CLOSED,
} Place;

/* A value that is being written. The frame around the whole reply has no rule. */
struct GtFrame
{
  const GtRule *rule;
  /* The bytes to the end of the reply from here, and from the end of this value. */
  gint32 cost, outer_cost;
  /* Links: the container, as it is after this value; in a map and its keys, the last key. */
  gint32 parent, last_key;
  /* The members, the characters of a string, or the bytes of a literal so far. */
  gint32 count;
  guint8 place;
  /* How deep its members may nest. */
  guint8 levels;
  guint8 n_spaces, has_newline;
  union
  {
    gint32 key_offset;
    /* The literals that start with those bytes. */
    struct
    {
      guint first, end;
    };
    GtNumberPrefix number;
    struct
    {
      GtCharacterPrefix character;
      /* From this many characters on, it may surely end. A key is then longer than any before. */
      gint32 safe_count;
      guint64 hash;
    };
  };
  /* As a link: the last step in which a value ended and went on here. */
  guint64 resumed_at;
};

static const GtRule key_rule = { .type = GT_SCHEMA_STRING, .max_count = GT_NEVER };

static void step_frame (GtMatcher *self, GtFrame frame, char byte, GtMatch *to);

static gboolean
set_cost (GtFrame *frame, gint64 own_cost)
{
  frame->cost = MIN (frame->outer_cost + own_cost, GT_NEVER);
  return frame->cost < GT_NEVER;
}

/* Past the limit, alternatives are lost, but never the cheapest. */
static void
emit (GtMatcher *self, GtFrame *frame, gint64 own_cost, GtMatch *to)
{
  if (!set_cost (frame, own_cost))
    return;
  if (to->end - to->start < MAX_STACKS)
    to->end += gt_array_append (&self->tops, *frame, &self->work);
  else if (frame->cost < to->cost)
    self->tops.items[to->end - 1] = *frame;
  to->cost = MIN (to->cost, frame->cost);
}

static gint32
add_link (GtMatcher *self, const GtFrame *frame)
{
  return gt_array_append (&self->links, *frame, &self->work) ? (gint32) self->links.length - 1
                                                             : NONE;
}

static void
move_to (GtFrame *frame, Place place)
{
  frame->place = place;
  frame->n_spaces = frame->has_newline = 0;
}

/* The first literal of the frame whose next byte is not below @byte. */
static guint
find_literal (const GtFrame *frame, int byte)
{
  guint low = frame->first, high = frame->end;

  while (low < high)
    {
      guint middle = (low + high) / 2;

      if (((const guchar *) frame->rule->literals->pdata[middle])[frame->count] < byte)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

static void
step_literal (GtMatcher *self, GtFrame *frame, guchar byte, GtMatch *to)
{
  gint64 fewest = GT_NEVER;

  frame->first = find_literal (frame, byte);
  frame->end = find_literal (frame, byte + 1);
  frame->count++;
  for (guint i = frame->first; byte != '\0' && i < frame->end; i++)
    fewest =
        MIN (fewest, (gint64) strlen ((char *) frame->rule->literals->pdata[i] + frame->count));
  emit (self, frame, fewest, to);
}

static gboolean
repeats_key (const GtMatcher *self, const GtFrame *key)
{
  for (gint32 i = key->last_key; i != NONE; i = self->links.items[i].last_key)
    if (self->links.items[i].hash == key->hash && self->links.items[i].count == key->count)
      return TRUE;
  return FALSE;
}

static gint64
measure_string (const GtFrame *frame, gint64 count)
{
  return frame->character.n_missing + MAX (frame->safe_count - count, 0) + 1;
}

static void
step_string (GtMatcher *self, GtFrame *frame, char byte, GtMatch *to)
{
  gboolean is_between = frame->character.n_missing == 0;
  gunichar c = 0;

  if (frame->place == UNOPENED)
    {
      frame->place = OPENED;
      if (byte == '"')
        emit (self, frame, measure_string (frame, 0), to);
    }
  else if (is_between && byte == '"')
    {
      frame->place = CLOSED;
      if (frame->count >= frame->rule->min_count && !repeats_key (self, frame))
        emit (self, frame, 0, to);
    }
  else if ((!is_between || frame->count++ < frame->rule->max_count)
           && gt_character_prefix_push (&frame->character, byte, &c))
    {
      if (frame->character.n_missing == 0)
        frame->hash = (frame->hash ^ c) * FNV_PRIME;
      emit (self, frame, measure_string (frame, frame->count), to);
    }
}

/* The length from which a key of this map cannot be a repeat. */
static gint32
get_safe_key_count (const GtMatcher *self, const GtFrame *map)
{
  const GtFrame *key = map->last_key != NONE ? &self->links.items[map->last_key] : NULL;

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

/* @outer is the container as it will be after the value. */
static void
start_value (GtMatcher *self, const GtFrame *outer, const GtChoice *choice, char byte, GtMatch *to)
{
  gint32 parent = strchr ("\"[{-0123456789tfn", byte) != NULL ? add_link (self, outer) : NONE;

  for (guint i = 0; parent != NONE && i < choice->rules->len; i++)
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
      frame.last_key = NONE;
      frame.levels = MAX (outer->levels, 1) - 1;
      if (rule->literals != NULL)
        frame.end = rule->literals->len;
      else if (rule->type == GT_SCHEMA_STRING)
        frame.safe_count = rule->min_count;
      step_frame (self, frame, byte, to);
    }
}

static void
start_member_value (GtMatcher *self, GtFrame *frame, char byte, GtMatch *to)
{
  const GtChoice *choice = get_value (frame->rule, frame->count++);

  move_to (frame, AFTER_VALUE);
  if (frame->count <= frame->rule->max_count
      && set_cost (frame, gt_rule_measure_rest (frame->rule, frame->count, frame->levels) + 1))
    start_value (self, frame, choice, byte, to);
}

static void
start_key (GtMatcher *self, GtFrame *frame, GtMatch *to)
{
  const GtRule *rule = frame->rule;

  move_to (frame, IN_KEY);
  frame->key_offset = 1;
  for (gint32 end = find_end_of_candidates (frame); rule->extra == NULL && frame->count < end;
       frame->count++)
    emit (self, frame,
          rule->members[frame->count].key_length - 1 + measure_from_value (frame, frame->count),
          to);

  if (rule->extra != NULL && set_cost (frame, 1 + measure_from_value (frame, 0)))
    {
      GtFrame key = { .rule = &key_rule,
                      .outer_cost = frame->cost,
                      .parent = add_link (self, frame),
                      .last_key = frame->last_key,
                      .safe_count = get_safe_key_count (self, frame) };

      if (key.parent != NONE)
        step_string (self, &key, '"', to);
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
    move_to (frame, BEFORE_VALUE);
  emit (self, frame, strlen (rest + 1) + measure_from_value (frame, frame->count), to);
}

/* One space, or a newline and the indentation of this level or the next. */
static gboolean
step_space (GtMatcher *self, GtFrame *frame, char byte, GtMatch *to)
{
  int indent = INDENT_PER_LEVEL * (GT_MAX_SCHEMA_DEPTH - frame->levels + 1);

  if (byte != ' ' && byte != '\n' && byte != '\t')
    return FALSE;
  if (frame->n_spaces == 0 ? byte != '\t'
                           : frame->has_newline && byte != '\n' && frame->n_spaces <= indent)
    {
      frame->n_spaces++;
      frame->has_newline |= byte == '\n';
      emit (self, frame, frame->cost - frame->outer_cost, to);
    }
  return TRUE;
}

static void
step_container (GtMatcher *self, GtFrame *frame, char byte, GtMatch *to)
{
  gboolean is_array = frame->rule->type == GT_SCHEMA_ARRAY;
  gint64 rest = gt_rule_measure_rest (frame->rule, frame->count, frame->levels);
  Place place = frame->place;

  if (place == UNOPENED)
    {
      frame->place = OPENED;
      if (byte == (is_array ? '[' : '{'))
        emit (self, frame, MAX (rest, 1), to);
    }
  else if (place == IN_KEY)
    step_key (self, frame, byte, to);
  else if (place == AFTER_VALUE && byte == ',' && frame->n_spaces == 0)
    {
      frame->place = AFTER_COMMA;
      emit (self, frame, measure_after_comma (self, frame), to);
    }
  /* After a value, space may only lead to the end. */
  else if ((place == AFTER_VALUE && rest > 0) || step_space (self, frame, byte, to))
    return;
  else if (byte == (is_array ? ']' : '}'))
    {
      frame->place = CLOSED;
      if (rest == 0 && (place == OPENED || place == AFTER_VALUE))
        emit (self, frame, 0, to);
    }
  else if (place == BEFORE_VALUE || (is_array && place != AFTER_VALUE))
    start_member_value (self, frame, byte, to);
  else if (place != AFTER_VALUE && byte == '"')
    start_key (self, frame, to);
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
  if (frame->rule == &key_rule)
    parent.last_key = add_link (self, frame);
  step_frame (self, parent, byte, to);
}

static void
step_frame (GtMatcher *self, GtFrame frame, char byte, GtMatch *to)
{
  const GtRule *rule = frame.rule;

  if (rule == NULL)
    {
      if (frame.place == BEFORE_VALUE && !step_space (self, &frame, byte, to))
        start_value (self, &(GtFrame){ .place = CLOSED, .levels = frame.levels }, self->root, byte,
                     to);
      return;
    }

  /* A number may end here, and may also go on. */
  if (frame.cost == frame.outer_cost)
    resume_parent (self, &frame, byte, to);
  if (frame.place == CLOSED)
    return;
  if (rule->literals != NULL)
    step_literal (self, &frame, byte, to);
  else if (rule->type == GT_SCHEMA_STRING)
    step_string (self, &frame, byte, to);
  else if (rule->type >= GT_SCHEMA_ARRAY)
    step_container (self, &frame, byte, to);
  else if (gt_number_prefix_push (&frame.number, &rule->range, byte))
    emit (self, &frame, gt_number_prefix_measure (&frame.number, &rule->range), to);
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
  emit (self, &(GtFrame){ .place = BEFORE_VALUE, .levels = GT_MAX_SCHEMA_DEPTH },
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
          || frame.place != OPENED || frame.character.n_missing > 0)
        {
          emit (self, &frame, frame.cost - frame.outer_cost, others);
          continue;
        }
      has_string = TRUE;
      for (gint64 n = 1; n < 256 && frame.count + n <= rule->max_count; n++)
        fits[n] |= frame.outer_cost + measure_string (&frame, frame.count + n) <= max_cost;
    }
  return has_string && self->work.error == NULL;
}
