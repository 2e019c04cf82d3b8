#include "gtensor/text/templates/lexer.h"

#include <errno.h>

typedef struct
{
  GtJinja *jinja;
  GtJinjaValue source;
  /* The bytes of the source, which end in a NUL. */
  const char *start, *at;
  /* How far lines have been counted. */
  const char *counted;
  GT_ARRAY (GtJinjaToken) tokens;
} Lexer;

void
gt_jinja_fail_unexpected (GtJinja *jinja, GtJinjaValue spelling)
{
  gt_jinja_fail (jinja, GT_ERROR_INVALID_FILE, _ ("“%.*s” is not expected here"),
                 GT_JINJA_SHOW (spelling));
}

void
gt_jinja_fail_missing (GtJinja *jinja, const char *spelling)
{
  gt_jinja_fail (jinja, GT_ERROR_INVALID_FILE, _ ("“%s” is missing"), spelling);
}

static GtJinjaValue
view (const Lexer *lexer, const char *start, const char *end)
{
  return gt_jinja_cut (lexer->source, start - lexer->start, end - lexer->start);
}

static void
count_lines (Lexer *lexer)
{
  for (; lexer->counted < lexer->at && gt_jinja_is_ok (lexer->jinja); lexer->counted++)
    lexer->jinja->line += *lexer->counted == '\n';
}

static void
add_token (Lexer *lexer, GtJinjaTokenKind kind, GtJinjaValue value)
{
  GtJinjaToken token = { kind, lexer->jinja->line, value };

  gt_array_append (&lexer->tokens, token, &lexer->jinja->work);
}

static void
take (Lexer *lexer, GtJinjaTokenKind kind, gsize length)
{
  add_token (lexer, kind, view (lexer, lexer->at, lexer->at + length));
  lexer->at += length;
}

static const char *
skip_spaces (const char *at)
{
  while (gt_jinja_is_space (gt_utf8_peek (at)))
    at = g_utf8_next_char (at);
  return at;
}

/* Reads what follows a backslash, as Python does. */
static void
read_escape (Lexer *lexer, GtJinjaValue *string)
{
  static const char letters[] = "abfnrtv\\'\"", meanings[] = "\a\b\f\n\r\t\v\\'\"";
  const char *start = lexer->at, *letter = strchr (letters, *start);
  int n_hex_digits = *start == 'x' ? 2 : *start == 'u' ? 4 : *start == 'U' ? 8 : 0;
  gunichar c = 0;
  char bytes[6];

  if (*start == '\n')
    {
      lexer->at++;
      return;
    }
  if (*start != '\0' && letter != NULL)
    {
      c = (guchar) meanings[letter - letters];
      lexer->at++;
    }
  else if (n_hex_digits > 0 || *start == 'N')
    {
      for (lexer->at++; lexer->at <= start + n_hex_digits && g_ascii_isxdigit (*lexer->at);)
        c = 16 * c + g_ascii_xdigit_value (*lexer->at++);
      if (*start == 'N' || lexer->at <= start + n_hex_digits || !g_unichar_validate (c))
        {
          gt_jinja_refuse_unsupported (lexer->jinja, view (lexer, start - 1, lexer->at));
          return;
        }
    }
  else if (*start >= '0' && *start <= '7')
    while (lexer->at < start + 3 && *lexer->at >= '0' && *lexer->at <= '7')
      c = 8 * c + *lexer->at++ - '0';
  else
    c = '\\';
  gt_jinja_write (lexer->jinja, string, bytes, g_unichar_to_utf8 (c, bytes), FALSE);
}

static void
read_string (Lexer *lexer)
{
  const char stops[] = { '\\', *lexer->at++, '\0' };
  GtJinjaValue string = GT_JINJA_EMPTY (STRING);

  while (gt_jinja_is_ok (lexer->jinja))
    {
      const char *end = lexer->at + strcspn (lexer->at, stops);

      gt_jinja_append (lexer->jinja, &string, view (lexer, lexer->at, end));
      lexer->at = end + (*end != '\0');
      if (*end == '\0')
        gt_jinja_fail_missing (lexer->jinja, stops + 1);
      if (*end != '\\')
        break;
      read_escape (lexer, &string);
    }
  add_token (lexer, GT_JINJA_TOKEN_LITERAL, string);
}

static void
read_number (Lexer *lexer)
{
  const char *start = lexer->at, *after = start + strspn (start, "0123456789");
  const char *exponent = after + (after[0] != '\0' && (after[1] == '+' || after[1] == '-'));
  /* “a.0.1” is two subscripts. */
  gboolean is_float = start[-1] != '.'
                      && ((*after == '.' && g_ascii_isdigit (after[1]))
                          || (g_ascii_tolower (*after) == 'e' && g_ascii_isdigit (exponent[1])));
  char *end;

  errno = 0;
  GtJinjaValue number = is_float ? gt_jinja_float (g_ascii_strtod (start, &end))
                                 : gt_jinja_integer (g_ascii_strtoll (start, &end, 10));
  if (errno == ERANGE && !is_float)
    gt_jinja_refuse_unsupported (lexer->jinja, view (lexer, start, end));
  add_token (lexer, GT_JINJA_TOKEN_LITERAL, number);
  lexer->at = end;
}

static void
read_token (Lexer *lexer, int *n_open_brackets)
{
  const char *at = lexer->at, *end = at;

  while (g_ascii_isalnum (*end) || *end == '_')
    end++;
  if (g_ascii_isdigit (*at))
    read_number (lexer);
  else if (end > at)
    take (lexer, GT_JINJA_TOKEN_NAME, end - at);
  else if (*at == '"' || *at == '\'')
    read_string (lexer);
  else if (strchr ("=!<>", *at) != NULL ? at[1] == '=' : strchr ("*/", *at) != NULL && at[1] == *at)
    take (lexer, GT_JINJA_TOKEN_SYMBOL, 2);
  else
    {
      *n_open_brackets += (strchr ("([{", *at) != NULL) - (strchr (")]}", *at) != NULL);
      if (*n_open_brackets < 0)
        gt_jinja_fail_unexpected (lexer->jinja, view (lexer, at, at + 1));
      take (lexer, GT_JINJA_TOKEN_SYMBOL, g_utf8_skip[(guchar) *at]);
    }
}

/* Moves to the @closer of a tag, and returns the sign before it, or 0. */
static char
read_tag (Lexer *lexer, const char *closer)
{
  int n_open_brackets = 0;

  while (gt_jinja_is_ok (lexer->jinja))
    {
      const char *at = lexer->at = skip_spaces (lexer->at);
      gboolean has_sign = *at == '-' || (*at == '+' && *closer == '%');

      if (*at == '\0')
        {
          gt_jinja_fail_missing (lexer->jinja, closer);
          break;
        }
      count_lines (lexer);
      if (n_open_brackets == 0 && strncmp (at + has_sign, closer, 2) == 0)
        {
          lexer->at += has_sign;
          take (lexer, GT_JINJA_TOKEN_SYMBOL, 2);
          return has_sign ? *at : 0;
        }
      read_token (lexer, &n_open_brackets);
    }
  return 0;
}

static char
skip_comment (Lexer *lexer)
{
  const char *start = lexer->at, *end = start;

  while (*end != '\0' && (end[0] != '#' || end[1] != '}'))
    end++;
  if (*end == '\0')
    {
      gt_jinja_fail_missing (lexer->jinja, "#}");
      return 0;
    }
  lexer->at = end + 2;
  return end > start && (end[-1] == '-' || end[-1] == '+') ? end[-1] : 0;
}

/* Where the text before @tag ends, without the spaces that the tag takes. */
static const char *
trim_text (const Lexer *lexer, const char *tag)
{
  gboolean takes_all = tag[2] == '-';
  const char *end = tag;

  if (!takes_all && (tag[1] == '{' || tag[2] == '+'))
    return tag;
  while (end > lexer->at && (takes_all || end[-1] != '\n')
         && gt_jinja_is_space (gt_utf8_peek (g_utf8_prev_char (end))))
    end = g_utf8_prev_char (end);
  return takes_all || end == lexer->start || end[-1] == '\n' ? end : tag;
}

static void
read_text_and_tag (Lexer *lexer)
{
  const char *tag = lexer->at;

  while (*tag != '\0' && (tag[0] != '{' || (tag[1] != '{' && tag[1] != '%' && tag[1] != '#')))
    tag++;

  const char *end = *tag != '\0' ? trim_text (lexer, tag) : tag;
  count_lines (lexer);
  if (end > lexer->at)
    take (lexer, GT_JINJA_TOKEN_TEXT, end - lexer->at);
  lexer->at = tag;
  count_lines (lexer);
  if (*tag == '\0')
    return;

  if (tag[1] != '#')
    take (lexer, GT_JINJA_TOKEN_SYMBOL, 2);
  lexer->at = tag + 2 + (tag[2] == '-' || tag[2] == '+');

  char sign = tag[1] == '#' ? skip_comment (lexer) : read_tag (lexer, tag[1] == '%' ? "%}" : "}}");
  if (sign == '-')
    lexer->at = skip_spaces (lexer->at);
  else if (sign == 0 && tag[1] != '{' && *lexer->at == '\n')
    lexer->at++;
}

/* Every line break becomes \n, and a final one is dropped. */
static GtJinjaValue
normalize_lines (GtJinja *jinja, const char *source)
{
  GtJinjaValue text = GT_JINJA_EMPTY (STRING);

  gt_jinja_write (jinja, &text, source, strlen (source) + 1, FALSE);
  if (text.length == 0)
    return text;

  char *start = text.buffer->data + text.start, *to = start;
  for (const char *from = source; *from != '\0'; from++)
    if (from[0] != '\r' || from[1] != '\n')
      *to++ = *from == '\r' ? '\n' : *from;
  to[to > start && to[-1] == '\n' ? -1 : 0] = '\0';
  return text;
}

GtJinjaToken *
gt_jinja_lex (GtJinja *jinja, const char *source)
{
  Lexer lexer = { jinja, normalize_lines (jinja, source) };

  lexer.start = lexer.at = lexer.counted = gt_jinja_bytes (lexer.source);
  gt_jinja_set_line (jinja, 1);
  while (*lexer.at != '\0' && gt_jinja_is_ok (jinja))
    read_text_and_tag (&lexer);
  take (&lexer, GT_JINJA_TOKEN_END, 0);
  if (!gt_jinja_is_ok (jinja))
    g_clear_pointer (&lexer.tokens.items, gt_free);
  return lexer.tokens.items;
}
