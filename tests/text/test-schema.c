/* Errors, limits and corners of constrained replies. The peers suite has real vocabularies. */
#include "gtensor/text/schema/grammar.h"
#include "tests/support/support.h"

#include <math.h>

/* The ids of the tokens after the 256 bytes. */
enum
{
  END = 256,
  WORD,
  SPANNING,
  QUOTE_SPACE,
  N_IDS,
};

#define FALLBACK "{'type': 'ByteFallback'}"
#define STRING "{'type': 'string'}"

/* JSON has single quotes here, to be legible. */
static char *
requote (const char *text)
{
  return keep_memory (g_strdelimit (g_strdup (text), "'", '"'));
}

static const char *
repeat (const char *start, const char *part, int count, const char *end)
{
  GString *text = g_string_new (start);

  for (int i = 0; i < count; i++)
    {
      g_autofree char *number = g_strdup_printf ("%d", i);

      g_string_append (text, part);
      g_string_replace (text, "@", number, 0);
    }
  return keep_memory (g_string_free (g_string_append (text, end), FALSE));
}

static GtTokenTrie *
make_tokens (const char *decoder, GError **error)
{
  g_autoptr (GString) json = g_string_new ("{'model': {'type': 'BPE', 'merges': [], 'vocab': {");

  for (int byte = 0; byte < 256; byte++)
    g_string_append_printf (json, "'<0x%02X>': %d, ", byte, byte);
  g_string_append_printf (json,
                          "'</s>': 256, 'née': 257, '\\',\\'': 258, '\\'▁': 259}}, 'decoder': %s,"
                          " 'added_tokens': [{'id': 256, 'content': '</s>', 'special': true}]}",
                          decoder);

  g_autoptr (GBytes) bytes = g_bytes_new (requote (json->str), json->len);
  g_autoptr (GtTokenizer) tokenizer = ok (gt_tokenizer_new_from_bytes (bytes, MUST));
  return gt_token_trie_new (tokenizer, error);
}

/* NULL if the schema refuses the start of a reply. */
static GtConstraint *
start (const char *json, const char *text)
{
  g_autoptr (GtTokenTrie) tokens = ok (make_tokens (FALLBACK, MUST));
  g_autoptr (GtSchema) schema = ok (gt_schema_new (requote (json), MUST));
  g_autoptr (GtConstraint) constraint = gt_constraint_new (schema, tokens);

  for (const char *at = requote (text); *at != '\0'; at++)
    if (!gt_constraint_accept (constraint, (guchar) *at))
      return NULL;
  return g_steal_pointer (&constraint);
}

static gboolean
is_whole (const char *json, const char *text)
{
  g_autoptr (GtConstraint) constraint = start (json, text);

  return constraint != NULL && gt_constraint_is_complete (constraint);
}

static gboolean
is_refused (const char *json, const char *text)
{
  g_autoptr (GtConstraint) constraint = start (json, text);

  return constraint == NULL;
}

/* @expected has the bytes that may come next, and then W and S for WORD and SPANNING. */
static void
assert_next (const char *json, const char *text, gint64 n_left, const char *expected)
{
  g_autoptr (GtConstraint) constraint = start (json, text);
  g_autoptr (GString) found = g_string_new (NULL);
  /* A model may have more logits than its tokenizer has tokens. */
  float logits[N_IDS + 2] = { 0 };
  gint64 count = gt_constraint_mask (constraint, logits, G_N_ELEMENTS (logits), n_left);

  for (gsize id = 0; id < G_N_ELEMENTS (logits); id++)
    if (logits[id] != -INFINITY)
      g_string_append_c (found, id < 256 ? (char) id : "EWSQ??"[id - 256]);
  g_assert_cmpstr (found->str, ==, requote (expected));
  g_assert_cmpint (count, ==, found->len);
}

#define assert_bad(json, code, text)                                                               \
  assert_fails (gt_schema_new (requote (json), &error), code, text)

static void
test_bad_schemas (void)
{
  assert_bad ("", ARGUMENT, "the schema cannot be read");
  assert_bad ("{'type': }", ARGUMENT, "the schema cannot be read");
  assert_bad ("{'items': 1}", ARGUMENT, "“items” has a value of the wrong type");
  assert_bad ("{'minItems': -1}", ARGUMENT, "“minItems”");
  assert_bad ("{'required': [1]}", ARGUMENT, "“required”");
  assert_bad ("{'type': 'str'}", ARGUMENT, "“str”");
  assert_bad ("{'anyOf': [{}, null]}", ARGUMENT, "at #/anyOf/1: it is neither");
  assert_bad ("{'$ref': 'other.json'}", ARGUMENT, "“other.json”");
  assert_bad ("{'$ref': '#/$defs/a'}", ARGUMENT, "“#/$defs/a”");
  assert_bad ("{'anyOf': [{'$ref': '#'}]}", ARGUMENT, "loop");
}

static void
test_unsupported_keywords (void)
{
  assert_bad ("{'properties': {'a': {'pattern': 'x'}}}", NOT_SUPPORTED,
              "at #/properties/a: the keyword “pattern”");
  assert_bad ("{'uniqueItems': true}", NOT_SUPPORTED, "“uniqueItems”");
  assert_bad ("{'propertyNames': {'maxLength': 1}}", NOT_SUPPORTED, "“propertyNames”");
  assert_bad ("{'allOf': [{}, {}]}", NOT_SUPPORTED, "“allOf”");
  assert_bad ("{'enum': [1], 'minimum': 2}", NOT_SUPPORTED, "“minimum” cannot be combined");
  assert_bad ("{'enum': [1], 'const': 2}", NOT_SUPPORTED, "“enum” cannot be combined");
  assert_bad ("{'oneOf': [{'type': 'integer'}, {'type': 'number'}]}", NOT_SUPPORTED,
              "branches 0 and 1");
  assert_bad ("{'oneOf': [{'type': 'null'}, {'minLength': 1}]}", NOT_SUPPORTED, "may overlap");
  assert_bad ("{'const': 'a\\u0000'}", NOT_SUPPORTED, "\\u0000");
  assert_bad ("{'const': 1.0e999}", NOT_SUPPORTED, "Infinity");
  g_assert_true (is_whole ("{'uniqueItems': false, 'x-own': {'pattern': 1}}", "[]"));
}

static void
test_unsatisfiable (void)
{
  assert_bad ("false", ARGUMENT, "at #: no reply can satisfy it");
  assert_bad ("{'type': 'string', 'enum': [1]}", ARGUMENT, "no reply");
  assert_bad ("{'type': 'integer', 'minimum': 0.1, 'maximum': 0.9}", ARGUMENT, "no reply");
  assert_bad ("{'minimum': 1.0e16}", ARGUMENT, "no reply");
  assert_bad ("{'items': {'$ref': '#'}, 'minItems': 1}", ARGUMENT, "no reply");
  assert_bad ("{'items': {'minItems': 1.0e9}, 'minItems': 1.0e30}", ARGUMENT, "no reply");
  assert_bad ("{'properties': {'a': {'minLength': 2, 'maxLength': 1}}, 'required': ['a']}",
              ARGUMENT, "at #/properties/a: no reply");
  assert_next ("{'properties': {'a': false, 'b': true}}", "{'", 99, "b");
}

static void
test_limits (void)
{
  const char *wide = repeat ("{'properties': {", "'p@': {}, ", 255, "'z': {}}}");

  g_assert_true (is_whole (wide, "{'p254':1,'z':2}"));
  assert_bad (repeat ("{'properties': {", "'p@': {}, ", 256, "'z': {}}}"), NOT_SUPPORTED, "256");
  assert_bad (repeat ("{'anyOf': [", "{'const': @}, ", 255, "{}]}"), NOT_SUPPORTED, "256");
  assert_bad (keep_memory (g_strnfill (GT_MAX_SCHEMA_BYTES + 1, ' ')), NOT_SUPPORTED, "262144");
  assert_bad (repeat ("", "{'items': ", 40, repeat ("{}", "}", 40, "")), ARGUMENT, "32 levels");
  g_assert_true (is_whole (repeat ("{'enum': [", "'@', ", 2000, "0]}"), "'1999'"));
  assert_next ("true", repeat ("", "[", 32, ""), 999, "\n '-0123456789]fntSQ");
}

/* Each level doubles the ways to read the text. */
static void
test_ambiguity (void)
{
  const char *json = "{'anyOf': [{'items': {'$ref': '#'}, 'minItems': 2},"
                     " {'items': {'$ref': '#'}}]}";

  g_assert_true (is_whole (json, repeat ("", "[", 30, repeat ("", "]", 30, ""))));
}

static void
test_strings (void)
{
  static const char *const refused[] = {
    "'\n",           "'\\x",      "'\\u0000",  "'\\udc", "'\\ud800'", "'\\ud800\\u0",
    "'\\ud800\\ud8", "'\\u12'",   "'\x80",     "'\xc1",  "'\xc3'",    "'\xe0\x9f",
    "'\xed\xa0",     "'\xf0\x8f", "'\xf4\x90", "'\xf5",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (refused); i++)
    g_assert_true (is_refused (STRING, refused[i]));
  g_assert_true (is_whole ("{'maxLength': 4}", "'\\uD83D\\ude42\xf4\x8f\xbf\xbf\xe0\xa0\x80\\/'"));
  assert_next ("{'maxLength': 1}", "'é", 99, "'");
  g_assert_true (is_refused ("{}", "{'a':1,'b':2,'\\u0061'"));
  g_assert_true (is_whole ("{}", "{'a':{'a':1},'b':{'a':2}}"));
}

static void
test_numbers (void)
{
  const char *integer = "{'type': 'integer'}", *teens = "{'minimum': 12.5, 'maximum': 14}";

  g_assert_true (is_whole (integer, "-9007199254740991"));
  g_assert_true (is_refused (integer, "9007199254740992"));
  assert_next (integer, "0", 99, "");
  assert_next ("{}", "1e-99", 99, "");
  assert_next (teens, "1", 99, "234");
  assert_next (teens, "1", 2, "34");
  assert_next (teens, "12.", 99, "56789");
  assert_next (teens, "14", 99, ".");
  g_assert_true (is_refused ("{'exclusiveMaximum': 1}", "0.99999999999999999"));
  g_assert_true (is_refused ("{'exclusiveMinimum': 0}", "0e"));
}

static void
test_spaces (void)
{
  const char *pair = "{'items': {'const': 1}, 'minItems': 2, 'maxItems': 2}";

  assert_next (pair, "[1", 99, ",");
  assert_next (pair, "[1, ", 99, "1");
  assert_next (pair, "[1,\n", 99, "\t 1");
  assert_next (pair, "[1,\n        ", 99, "1");
  assert_next (pair, "[1,1]", 99, "");
}

static void
test_budget (void)
{
  const char *strings = "{'items': " STRING "}";

  assert_next (strings, "['a", 2, "'");
  assert_next (strings, "['a", 0, "'");
  assert_next (strings, "['a'", 3, "\n ]");
  assert_next (strings, "['a'", 4, "\n ,]");
  assert_next ("{'items': {'enum': ['née']}}", "['", 99, "nW");
  assert_next ("{'items': {'enum': ['née']}}", "['née", 99, "'S");
  assert_next ("{'items': {'enum': ['née']}}", "['née", 6, "'");
}

static void
test_tokens (void)
{
  g_autoptr (GtSchema) schema = ok (gt_schema_new (requote (STRING), MUST));
  g_autoptr (GtTokenTrie) tokens =
      ok (make_tokens ("{'type': 'Metaspace', 'replacement': '▁'}", MUST));
  g_autoptr (GtConstraint) first = gt_constraint_new (schema, tokens);
  g_autoptr (GtConstraint) constraint = start ("{'maxLength': 3}", "'");

  /* At the start of a text, it would lose its space. */
  g_assert_false (gt_constraint_accept (first, QUOTE_SPACE));
  assert_fails (make_tokens ("{'type': 'Sequence', 'decoders': [{'type': 'Fuse'},"
                             " {'type': 'Strip', 'content': '[', 'start': 1, 'stop': 0}]}",
                             &error),
                NOT_SUPPORTED, "strips");

  g_assert_false (gt_constraint_accept (constraint, END));
  g_assert_false (gt_constraint_accept (constraint, -1));
  g_assert_false (gt_constraint_accept (constraint, N_IDS));
  g_assert_false (gt_constraint_accept (constraint, SPANNING));
  g_assert_true (gt_constraint_accept (constraint, WORD));
  g_assert_false (gt_constraint_accept (constraint, 'a'));
  g_assert_true (gt_constraint_accept (constraint, '"'));
  g_assert_true (gt_constraint_is_complete (constraint));
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/schema/bad-schemas", test_bad_schemas);
  g_test_add_func ("/schema/unsupported-keywords", test_unsupported_keywords);
  g_test_add_func ("/schema/unsatisfiable", test_unsatisfiable);
  g_test_add_func ("/schema/limits", test_limits);
  g_test_add_func ("/schema/ambiguity", test_ambiguity);
  g_test_add_func ("/schema/strings", test_strings);
  g_test_add_func ("/schema/numbers", test_numbers);
  g_test_add_func ("/schema/spaces", test_spaces);
  g_test_add_func ("/schema/budget", test_budget);
  g_test_add_func ("/schema/tokens", test_tokens);
  return g_test_run ();
}
