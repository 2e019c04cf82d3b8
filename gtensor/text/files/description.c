#include "gtensor/text/files/description.h"

#include "gtensor/text/characters.h"

#include <math.h>

#define MAX_EXPONENT 1000
#define MAX_ROWS (1 << 22)

typedef struct
{
  const char *start, *at, *end;
  /* Where the next string with escapes goes. */
  char *unescaped;
  GtWork *work;
} Scanner;

static void
fail (Scanner *scanner)
{
  gt_work_fail_invalid (scanner->work, _ ("the file is damaged or cut short at byte %zu"),
                        (gsize) (scanner->at - scanner->start));
  scanner->at = scanner->end;
}

/* The next byte after white space, or a NUL at the end. */
static inline char
peek (Scanner *scanner)
{
  while (scanner->at < scanner->end && g_ascii_isspace (*scanner->at))
    scanner->at++;
  return scanner->at < scanner->end ? *scanner->at : '\0';
}

static inline gboolean
skip (Scanner *scanner, char byte)
{
  gboolean is_there = peek (scanner) == byte;

  scanner->at += is_there;
  return is_there;
}

static inline void
expect (Scanner *scanner, char byte)
{
  if (!skip (scanner, byte))
    fail (scanner);
}

static GtTableText
read_string (Scanner *scanner)
{
  expect (scanner, '"');

  const char *start = scanner->at, *at = start, *end = scanner->end;
  while (at < end && *at != '"' && *at != '\\')
    at++;

  GtTableText text = { start, at - start };
  if (at < end && *at == '\\')
    {
      char *out = (char *) memcpy (scanner->unescaped, start, text.length) + text.length;
      gunichar c;

      for (gsize step = 1; step > 0 && at < end && *at != '"'; at += step)
        if (*at != '\\')
          {
            *out++ = *at;
            step = 1;
          }
        else if ((step = gt_json_read_escape (at, end - at, &c)) > 0)
          out += g_unichar_to_utf8 (c, out);
      text = (GtTableText){ scanner->unescaped, out - scanner->unescaped };
      scanner->unescaped = out;
    }
  scanner->at = at;
  expect (scanner, '"');
  return text;
}

/* Adds digits to @value while they fit. Returns how many did, and counts the others. */
static int
read_digits (Scanner *scanner, guint64 *value, int *n_dropped)
{
  int count = 0;

  if (!g_ascii_isdigit (peek (scanner)))
    fail (scanner);
  for (; scanner->at < scanner->end && g_ascii_isdigit (*scanner->at); scanner->at++)
    if (*value < G_MAXUINT64 / 10)
      {
        *value = *value * 10 + *scanner->at - '0';
        count++;
      }
    else
      ++*n_dropped;
  return count;
}

/* Scales the digits by a power of ten, as the tokenizers library's parser does. That can be off in
 * the last bit, which decides between two ways to cut a word that are as good as each other. */
static double
read_number (Scanner *scanner)
{
  double sign = skip (scanner, '-') ? -1 : 1;
  guint64 digits = 0, written_exponent = 0;
  int exponent = 0, n_ignored = 0;

  read_digits (scanner, &digits, &exponent);
  if (skip (scanner, '.'))
    exponent -= read_digits (scanner, &digits, &n_ignored);
  if (skip (scanner, 'e') || skip (scanner, 'E'))
    {
      gboolean is_negative = !skip (scanner, '+') && skip (scanner, '-');

      read_digits (scanner, &written_exponent, &n_ignored);
      exponent += (is_negative ? -1 : 1) * (int) MIN (written_exponent, MAX_EXPONENT);
    }
  if (exponent == 0)
    return sign * digits;
  return sign * (exponent < 0 ? digits / pow (10, -exponent) : digits * pow (10, exponent));
}

void
gt_table_append (GtTable *table, GtTableRow row, GtWork *work)
{
  if (table->length < MAX_ROWS)
    gt_array_append (table, row, work);
  else
    gt_work_fail_too_large (work);
}

static void
read_table (Scanner *scanner, GtTable *table)
{
  gboolean is_object = *scanner->at++ == '{';
  char closing = is_object ? '}' : ']';

  table->length = 0;
  if (skip (scanner, closing))
    return;
  do
    {
      gboolean is_pair = !is_object && skip (scanner, '[');
      GtTableRow row = { read_string (scanner), .number = NAN };

      if (is_object || is_pair)
        {
          expect (scanner, is_object ? ':' : ',');
          if (peek (scanner) == '"')
            row.second = read_string (scanner);
          else
            row.number = read_number (scanner);
        }
      if (is_pair)
        expect (scanner, ']');
      gt_table_append (table, row, scanner->work);
    }
  while (gt_work_continues (scanner->work) && skip (scanner, ','));
  expect (scanner, closing);
}

static gboolean
equals (GtTableText text, const char *name)
{
  return text.length == strlen (name) && memcmp (text.bytes, name, text.length) == 0;
}

/* Reads the tables, and copies all else to @rest. Returns the end of that. */
static char *
lift_tables (GtDescription *self, Scanner *scanner, char *rest)
{
  const char *copied = scanner->at;
  gboolean is_in_model = FALSE;

  for (int depth = 0; scanner->at < scanner->end && gt_work_continues (scanner->work);)
    {
      char byte = *scanner->at;
      if (byte != '"')
        {
          depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
          scanner->at++;
          continue;
        }

      GtTableText name = read_string (scanner);
      if (!skip (scanner, ':'))
        continue;
      if (depth == 1)
        is_in_model = equals (name, "model");

      GtTable *table = equals (name, "vocab")    ? &self->vocabulary
                       : equals (name, "merges") ? &self->merges
                                                 : NULL;
      if (is_in_model && depth == 2 && table != NULL
          && (peek (scanner) == '{' || peek (scanner) == '['))
        {
          /* The brackets stay. */
          rest = mempcpy (rest, copied, scanner->at + 1 - copied);
          read_table (scanner, table);
          if (scanner->work->error != NULL)
            return rest;
          copied = scanner->at - 1;
        }
    }
  return mempcpy (rest, copied, scanner->at - copied);
}

void
gt_description_parse (GtDescription *self, GBytes *json, GtWork *work)
{
  gsize length;
  const char *text = g_bytes_get_data (json, &length);

  text = length > 0 ? text : "";
  self->bytes = g_bytes_ref (json);
  self->unescaped = gt_alloc (length, gt_work_error (work));

  gt_autofree char *rest = gt_alloc (length, gt_work_error (work));
  Scanner scanner = { text, text + gt_utf8_measure_valid (text, length), text + length,
                      self->unescaped, work };
  if (scanner.at < scanner.end)
    fail (&scanner);
  if (work->error != NULL)
    return;

  scanner.at = text;
  g_autoptr (GBytes) others = g_bytes_new_static (rest, lift_tables (self, &scanner, rest) - rest);
  if (work->error == NULL)
    self->root = gt_json_parse_bytes (others, gt_work_error (work));
}

void
gt_description_clear (GtDescription *self)
{
  g_clear_pointer (&self->root, json_object_unref);
  gt_free (self->vocabulary.items);
  gt_free (self->merges.items);
  g_bytes_unref (self->bytes);
  gt_free (self->unescaped);
}
