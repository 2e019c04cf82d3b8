/* The steps that need no more than a loop. */
#include "gtensor/text/steps/step.h"

#define DOTTED_CAPITAL_I 0x130
#define COMBINING_DOT_ABOVE 0x307
#define MAX_MAPPED 3

void
gt_rewrite_replace (const GtStep *step, GtSlice text, GtAlignedText *out, GtWork *work)
{
  gsize n_bytes = strlen (step->content), done = 0;

  for (GtMatch match = { 0 };
       gt_pattern_find_next (&step->pattern, text.bytes, text.length, &match, work);
       done = match.end)
    {
      gt_aligned_text_append_slice (out, gt_slice_cut (text, done, match.start), work);
      gt_aligned_text_append (out, step->content, n_bytes, text.origins[MAX (match.end, 1) - 1],
                              work);
    }
  gt_aligned_text_append_slice (out, gt_slice_cut (text, done, text.length), work);
}

void
gt_rewrite_prepend (const GtStep *step, GtSlice text, GtAlignedText *out, GtWork *work)
{
  gsize n_bytes = strlen (step->content);
  gboolean is_there = text.length >= n_bytes && memcmp (text.bytes, step->content, n_bytes) == 0;

  if (!(step->prepends_once && is_there) && !(step->prepends_first_only && text.origins[0] > 0))
    gt_aligned_text_append (out, step->content, n_bytes, text.origins[0], work);
  gt_aligned_text_append_slice (out, text, work);
}

void
gt_rewrite_strip (const GtStep *step, GtSlice text, GtAlignedText *out, GtWork *work)
{
  const char *start = text.bytes, *end = start + text.length;

  if (step->strips_left)
    start = gt_utf8_skip_spaces (start, end);
  if (step->strips_right)
    end = gt_utf8_skip_spaces_back (start, end);
  gt_aligned_text_append_slice (out, gt_slice_cut (text, start - text.bytes, end - text.bytes),
                                work);
}

void
gt_rewrite_byte_level (const GtStep *step, GtSlice text, GtAlignedText *out, GtWork *work)
{
  for (gsize i = 0; i < text.length && gt_work_continues (work); i++)
    gt_aligned_text_append_unichar (out, gt_byte_to_unichar (text.bytes[i]), text.origins[i], work);
}

/* Defines a step from a function that gives the characters for one, and returns their count. */
#define DEFINE_MAPPING(name)                                                                       \
  void gt_rewrite_##name (const GtStep *step, GtSlice text, GtAlignedText *out, GtWork *work)      \
  {                                                                                                \
    for (const char *at = text.bytes; at < text.bytes + text.length && gt_work_continues (work);)  \
      {                                                                                            \
        guint32 origin = text.origins[at - text.bytes];                                            \
        gunichar mapped[MAX_MAPPED];                                                               \
                                                                                                   \
        for (int i = 0, count = name (gt_utf8_read (&at), mapped); i < count; i++)                 \
          gt_aligned_text_append_unichar (out, mapped[i], origin, work);                           \
      }                                                                                            \
  }

static inline int
lowercase (gunichar c, gunichar *mapped)
{
  /* GLib lowers only letters, which Roman numerals and circled letters are not. */
  if (c < 0x80)
    mapped[0] = g_ascii_isupper (c) ? c - 'A' + 'a' : c;
  else if (c >= 0x2160 && c <= 0x216f)
    mapped[0] = c + 16;
  else if (c >= 0x24b6 && c <= 0x24cf)
    mapped[0] = c + 26;
  else
    mapped[0] = g_unichar_tolower (c);
  mapped[1] = COMBINING_DOT_ABOVE;
  return c == DOTTED_CAPITAL_I ? 2 : 1;
}

static inline int
drop_marks (gunichar c, gunichar *mapped)
{
  mapped[0] = c;
  return c < 0x80 || !g_unichar_ismark (c);
}

static inline int
drop_nonspacing_marks (gunichar c, gunichar *mapped)
{
  mapped[0] = c;
  return c < 0x80 || g_unichar_type (c) != G_UNICODE_NON_SPACING_MARK;
}

static inline int
clean (gunichar c, gunichar *mapped)
{
  mapped[0] = gt_unichar_is_space (c) ? ' ' : c;
  if ((c >= ' ' && c < 0x7f) || c == '\t' || c == '\n' || c == '\r')
    return 1;

  GUnicodeType type = g_unichar_type (c);
  return c != 0xfffd && type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT
         && type != G_UNICODE_PRIVATE_USE;
}

static inline int
space_chinese (gunichar c, gunichar *mapped)
{
  /* The blocks of ideographs as the tokenizers library has them, in order. */
  static const gunichar blocks[][2] = {
    { 0x3400, 0x4dbf },   { 0x4e00, 0x9fff },   { 0xf900, 0xfaff },   { 0x20000, 0x2a6df },
    { 0x2a700, 0x2b81f }, { 0x2b920, 0x2ceaf }, { 0x2f800, 0x2fa1f },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (blocks) && c >= blocks[i][0]; i++)
    if (c <= blocks[i][1])
      {
        mapped[0] = mapped[2] = ' ';
        mapped[1] = c;
        return 3;
      }
  mapped[0] = c;
  return 1;
}

DEFINE_MAPPING (lowercase)
DEFINE_MAPPING (drop_marks)
DEFINE_MAPPING (drop_nonspacing_marks)
DEFINE_MAPPING (clean)
DEFINE_MAPPING (space_chinese)
