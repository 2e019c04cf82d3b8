/* What the parts of the matcher share. */
#pragma once

#include "gtensor/text/schema/characters.h"
#include "gtensor/text/schema/matcher.h"

#define GT_NO_LINK (-1)

typedef enum
{
  GT_UNOPENED,
  GT_OPENED,
  /* In a declared key and its colon, or after the key of a map. */
  GT_IN_KEY,
  GT_BEFORE_VALUE,
  GT_AFTER_VALUE,
  GT_AFTER_COMMA,
  GT_CLOSED,
} GtPlace;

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

/* For the keys of a map. */
extern const GtRule gt_key_rule;

/* FALSE if the reply could not be finished. */
static inline gboolean
gt_frame_set_cost (GtFrame *frame, gint64 own_cost)
{
  frame->cost = MIN (frame->outer_cost + own_cost, GT_NEVER);
  return frame->cost < GT_NEVER;
}

/* What an open string would still take after @count characters. */
static inline gint64
gt_frame_measure_string (const GtFrame *frame, gint64 count)
{
  return frame->character.n_missing + MAX (frame->safe_count - count, 0) + 1;
}

/* Adds a stack to @to, unless its value cannot be finished. */
void gt_matcher_emit (GtMatcher *self, GtFrame *frame, gint64 own_cost, GtMatch *to);

/* GT_NO_LINK if memory is short. */
gint32 gt_matcher_add_link (GtMatcher *self, const GtFrame *frame);

/* @outer is the container as it will be after the value. */
void gt_matcher_start_value (GtMatcher *self, const GtFrame *outer, const GtChoice *choice,
                             char byte, GtMatch *to);

/* Each of these spoils @frame, and emits what it becomes with @byte. */
void gt_matcher_step_literal (GtMatcher *self, GtFrame *frame, guchar byte, GtMatch *to);
void gt_matcher_step_string (GtMatcher *self, GtFrame *frame, char byte, GtMatch *to);
void gt_matcher_step_container (GtMatcher *self, GtFrame *frame, char byte, GtMatch *to);

/* The same for white space. FALSE, and no change, if @byte is none. */
gboolean gt_matcher_step_space (GtMatcher *self, GtFrame *frame, char byte, GtMatch *to);
