/* SentencePiece's precompiled normalizer. Its bytes are the size of a double-array trie, the trie
 * in the layout of Darts-clone, and the replacements, each ending in a NUL.
 *
 * It is applied as the tokenizers library does, which is not quite as SentencePiece does: to each
 * short grapheme cluster, or else to each character, and the shortest key wins. */
#include "gtensor/text/steps/step.h"

#define MAX_CLUSTER_BYTES 5
#define UNIT_IS_VALUE 0x80000000U
#define UNIT_HAS_LEAF 0x100U

typedef struct
{
  const guint32 *units;
  gsize n_units;
  const char *replacements;
  gsize n_bytes;
} Charsmap;

static Charsmap
open_charsmap (GBytes *bytes)
{
  gsize size;
  const guint32 *words = g_bytes_get_data (bytes, &size);
  gsize n_units = size >= sizeof *words ? GUINT32_FROM_LE (words[0]) / sizeof *words : 0;

  if (n_units == 0 || n_units >= size / sizeof *words)
    return (Charsmap){ 0 };
  return (Charsmap){ words + 1, n_units, (const char *) (words + 1 + n_units),
                     size - (1 + n_units) * sizeof *words };
}

gboolean
gt_charsmap_is_valid (GBytes *charsmap)
{
  Charsmap map = open_charsmap (charsmap);

  return map.n_bytes > 0 && map.replacements[map.n_bytes - 1] == '\0'
         && gt_utf8_measure_valid (map.replacements, map.n_bytes) == map.n_bytes;
}

static inline guint32
get_unit (const Charsmap *map, gsize index)
{
  return index < map->n_units ? GUINT32_FROM_LE (map->units[index]) : G_MAXUINT32;
}

static inline guint32
get_offset (guint32 unit)
{
  return unit >> 10 << (unit & 0x200 ? 8 : 0);
}

static inline const char *
look_up (const Charsmap *map, const char *at, const char *end)
{
  for (gsize node = get_offset (get_unit (map, 0)); at < end && *at != '\0'; at++)
    {
      guint32 unit = get_unit (map, node ^= (guchar) *at);
      if ((unit & (UNIT_IS_VALUE | 0xff)) != (guchar) *at)
        break;

      node ^= get_offset (unit);
      if (unit & UNIT_HAS_LEAF)
        {
          gsize start = get_unit (map, node) & ~UNIT_IS_VALUE;

          return start < map->n_bytes && !gt_utf8_is_continuation (map->replacements[start])
                     ? map->replacements + start
                     : NULL;
        }
    }
  return NULL;
}

/* The spacing marks of Myanmar and Tai Tham that start a cluster of their own. */
static gboolean
stands_alone (gunichar c)
{
  gboolean is_myanmar = (c >= 0x1000 && c <= 0x109f) || c == 0xaa7b || c == 0xaa7d;

  return is_myanmar ? c != 0x1031 && (c < 0x103b || c > 0x1057) && c != 0x1084
                    : c >= 0x1a61 && c <= 0x1a64;
}

/* Marks, joiners, the vowel AM of Thai and Lao, half-width voicing marks, skin tones and tags. */
static inline gboolean
extends_cluster (gunichar c)
{
  if (c < 0x300)
    return FALSE;
  if (g_unichar_type (c) == G_UNICODE_SPACING_MARK)
    return !stands_alone (c);
  return g_unichar_ismark (c) || c == 0x200c || c == 0x200d || c == 0xe33 || c == 0xeb3
         || c == 0xff9e || c == 0xff9f || (c >= 0x1f3fb && c <= 0x1f3ff)
         || (c >= 0xe0020 && c <= 0xe007f);
}

/* GLib has no grapheme clusters. Unicode's further rules join only ones too long to look up. */
static inline const char *
find_cluster_end (const char *at, const char *end)
{
  gunichar first = gt_utf8_read (&at);

  if (first == '\r' && at < end && *at == '\n')
    return at + 1;
  if (at == end || !extends_cluster (gt_utf8_peek (at)))
    return at;

  GUnicodeType type = g_unichar_type (first);
  gboolean is_control = type == G_UNICODE_CONTROL || type == G_UNICODE_LINE_SEPARATOR
                        || type == G_UNICODE_PARAGRAPH_SEPARATOR
                        || (type == G_UNICODE_FORMAT && !extends_cluster (first));
  while (!is_control && at < end && extends_cluster (gt_utf8_peek (at)))
    at = g_utf8_next_char (at);
  return at;
}

typedef struct
{
  GtSlice text;
  /* The character whose origin is handed out next. */
  gsize source;
  /* Whether the last character written had none of its own. */
  gboolean was_inserted;
  GtAlignedText *out;
  GtWork *work;
} Writer;

static inline guint32
take_origin (Writer *writer)
{
  guint32 origin = writer->text.origins[writer->source];

  writer->source += g_utf8_skip[(guchar) writer->text.bytes[writer->source]];
  writer->was_inserted = FALSE;
  return origin;
}

/* Pairs the old and the new characters off in order. To give the tokenizers library's offsets, a
 * removal at the very start uses up no origin, and one after an insertion lends it its own. */
static void
replace (Writer *writer, gsize n_old, const char *replacement)
{
  GtAlignedText *out = writer->out;

  for (guint32 origin = 0; *replacement != '\0' && gt_work_continues (writer->work);)
    {
      writer->was_inserted = TRUE;
      if (n_old > 0)
        {
          origin = take_origin (writer);
          n_old--;
        }
      gt_aligned_text_append_unichar (out, gt_utf8_read (&replacement), origin, writer->work);
    }
  for (; n_old > 0 && out->bytes.length > 0; n_old--)
    {
      gsize start = writer->was_inserted ? gt_utf8_align (out->bytes.items, out->bytes.length - 1)
                                         : out->bytes.length;
      guint32 origin = take_origin (writer);

      while (start < out->bytes.length)
        out->origins.items[start++] = origin;
    }
}

void
gt_rewrite_charsmap (const GtStep *step, GtSlice text, GtAlignedText *out, GtWork *work)
{
  Charsmap map = open_charsmap (step->charsmap);
  Writer writer = { .text = text, .out = out, .work = work };
  const char *end = text.bytes + text.length, *cluster_end = text.bytes;

  for (const char *at = text.bytes, *next; at < end && gt_work_continues (work); at = next)
    {
      const char *replacement = NULL;

      next = g_utf8_next_char (at);
      if (at == cluster_end && (cluster_end = find_cluster_end (at, end)) > next
          && cluster_end - at <= MAX_CLUSTER_BYTES
          && (replacement = look_up (&map, at, cluster_end)) != NULL)
        next = cluster_end;

      if (replacement != NULL || (replacement = look_up (&map, at, next)) != NULL)
        replace (&writer, gt_utf8_count (at, next - at), replacement);
      else
        gt_aligned_text_append_unichar (out, gt_utf8_peek (at), take_origin (&writer), work);
    }
}
