/* A template's errors, limits and quoting. The peers suite compares its text with transformers'. */
#include "gtensor/text/templates/chat-template.h"
#include "tests/support/support.h"

#define DATA                                                                                       \
  "{'x': ' aß\\n', 'd': {'k': ['v', 1]}, 'role': 'user', 'f': '{}!',"                             \
  " 'messages': [{'role': 'user', 'content': 'user'}, {'role': 'boss', 'in': {'role': 'user'}}]}"

/* The JSON has single quotes, to be legible here. */
static JsonObject *
parse_object (const char *text)
{
  g_autofree char *json = g_strdelimit (g_strdup (text), "'", '"');
  g_autoptr (JsonNode) node = ok (json_from_string (json, MUST));

  return json_node_dup_object (node);
}

static gboolean
render_data (const char *source, JsonObject *data, GtPrompt *prompt, GCancellable *cancellable,
             GError **error)
{
  g_autoptr (GtChatTemplate) template = gt_chat_template_new (source, error);
  g_autoptr (JsonObject) trusted = parse_object ("{'bos_token': '<s>'}");

  return template != NULL
         && gt_chat_template_render (template, trusted, data, prompt, cancellable, error);
}

static gboolean
try_render (const char *source, GError **error)
{
  g_autoptr (JsonObject) data = parse_object (DATA);
  g_auto (GtPrompt) prompt = { 0 };
  gboolean is_done = render_data (source, data, &prompt, NULL, error);

  g_assert_true (is_done == (prompt.text != NULL));
  return is_done;
}

static const char *
repeat (const char *before, const char *part, int count, const char *after)
{
  GString *text = g_string_new (before);

  for (int i = 0; i < count; i++)
    g_string_append (text, part);
  return keep_memory (g_string_free (g_string_append (text, after), FALSE));
}

static void
test_errors (void)
{
  assert_fails (try_render ("a\n{# \n #}{{ 1 +\n ) }}", &error), INVALID_FILE,
                "line 4: “)” is not expected here");
  assert_fails (try_render ("{% if 1 %}\r\n\r\na", &error), INVALID_FILE, "“endif” is missing");
  assert_fails (try_render ("{% if 1 %}\n{% endfor %}", &error), INVALID_FILE, "line 2: “endfor”");
  assert_fails (try_render ("\n{{ 'a }}\n\n", &error), INVALID_FILE, "line 2: “'” is missing");
  assert_fails (try_render ("{{ 1 + \n\n y }}", &error), TYPE, "“y” is undefined");
  assert_fails (try_render ("{% macro m() %}\n{{ y.z }}{% endmacro %}\n{{ m() }}", &error), TYPE,
                "line 2: “y” is undefined");
  assert_fails (try_render ("{{ x + 1 }}", &error), TYPE, "“+” cannot take this value of type int");
  assert_fails (try_render ("{{ x | trim(1, 2) }}", &error), TYPE, "“trim” does not take");
  assert_fails (try_render ("{{ 2 ** 63 }}", &error), ARGUMENT, "“**” overflows");
  assert_fails (try_render ("\n{{ raise_exception('No ' ~ role) }}", &error), ARGUMENT,
                "line 2: No user");
  assert_fails (try_render ("a\xff", &error), ARGUMENT, "not valid UTF-8 at byte 1");
}

static void
test_unsupported (void)
{
  static const char *const cases[][2] = {
    { "{% include 'a' %}", "include" },     { "{% for a in d recursive %}", "recursive" },
    { "{{ x | wordwrap }}", "wordwrap" },   { "{{ d | map('urlize') }}", "urlize" },
    { "{{ x is escaped }}", "escaped" },    { "{{ x.zfill(3) }}", "zfill" },
    { "{{ lipsum() }}", "lipsum" },         { "{{ range(*d) }}", "*" },
    { "{{ '{:>3}'.format(1) }}", "{:>3}" }, { "{{ '%d' % 1 }}", "str % values" },
    { "{{ '\\ud800' }}", "\\ud800" },       { "{{ 9223372036854775808 }}", "9223372036854775808" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_fails (try_render (repeat ("", "\n", 2, cases[i][0]), &error), NOT_SUPPORTED,
                  repeat ("line 3: “", cases[i][1], 1, "” is not supported"));
}

static void
test_limits (void)
{
  const char *const deep[] = {
    repeat ("{{ ", "(", 10000, repeat ("1", ")", 10000, " }}")),
    repeat ("{{ ", "-", 10000, "1 }}"),
    repeat ("{{ ", "not ", 10000, "1 }}"),
    repeat ("{{ 1", " if 0 else 1", 10000, " }}"),
    repeat ("{{ x", "|trim", 10000, " }}"),
    repeat ("", "{% if 1 %}", 10000, ""),
    "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
    repeat ("{% set a = [] %}", "{% set a = [a] %}", 10000, "{{ a }}"),
  };

  for (gsize i = 0; i < G_N_ELEMENTS (deep); i++)
    assert_fails (try_render (deep[i], &error), INVALID_FILE, "nest too deeply");
  ok (try_render (repeat ("{{ 1", " + 1", 10000, " }}"), MUST));

  assert_fails (try_render (repeat ("", "a", 1 << 20, "a"), &error), INVALID_FILE, "the limit");
  assert_fails (try_render (repeat ("{{ dict(", "a=1,", 257, ") }}"), &error), INVALID_FILE,
                "more than 256 arguments");
  assert_fails (try_render ("{{ range(100001) }}", &error), ARGUMENT, "more than 100000 items");
  assert_fails (
      try_render ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
                  &error),
      INVALID_FILE, "too many steps");
  assert_fails (try_render ("{% set n = namespace(a='a') %}{% for i in range(99) %}"
                            "{% set n.a = n.a + n.a %}{% endfor %}",
                            &error),
                NO_MEMORY, "more than 32 MiB");
  assert_fails (try_render ("{{ 'a' * 999 * 99999 }}", &error), NO_MEMORY, "more than 32 MiB");
}

static JsonObject *
make_long_chat (int n_messages, const char *content)
{
  JsonObject *data = json_object_new ();
  JsonArray *messages = json_array_new ();

  for (int i = 0; i < n_messages; i++)
    json_array_add_string_element (messages, content);
  json_object_set_array_member (data, "messages", messages);
  return data;
}

/* Copying the whole string for each message would take 20 GB. */
static void
test_long_chat (void)
{
  g_autoptr (JsonObject) data = make_long_chat (5000, repeat ("", "a", 800, ""));
  g_auto (GtPrompt) prompt = { 0 };

  g_assert_true (
      render_data ("{% set n = namespace(text='', list=[]) %}{% for m in messages %}"
                   "{% set n.text = '<' + n.text + m + '>' %}{% set n.list = [m] + n.list %}"
                   "{% endfor %}{{ n.text }}{{ n.list | join }}",
                   data, &prompt, NULL, MUST));
  g_assert_cmpuint (prompt.text->len, ==, 5000 * (802 + 800));
  g_assert_cmpuint (prompt.quoted->len, ==, 5001);
}

static gpointer
cancel_soon (gpointer cancellable)
{
  g_usleep (20000);
  g_cancellable_cancel (cancellable);
  return NULL;
}

/* So many messages allow minutes of steps. */
static void
test_cancel (void)
{
  g_autoptr (JsonObject) data = make_long_chat (50000, "");
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;
  g_auto (GtPrompt) prompt = { 0 };
  GThread *thread = g_thread_new (NULL, cancel_soon, cancellable);

  render_data ("{% for a in messages %}{% for b in messages %}{% endfor %}{% endfor %}", data,
               &prompt, cancellable, &error);
  g_thread_join (thread);
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

static void
test_quoting (void)
{
  /* What is quoted is between « and ». */
  static const char *const cases[][2] = {
    { "bos_token + x ~ 1", "<s>« aß\n»1" },
    { "('<' + x + '>')[::-1][:3]", ">«\nß»" },
    { "('<' + x)[2] * 2", "«aa»" },
    { "(x + '> ') | trim", "«aß\n»>" },
    { "('b' + x + 'b').split('a') | join('-')", "b« »-«ß\n»b" },
    { "x.replace('a', '<') + '<a>'.replace('a', role)", "« »<«ß\n»<«user»>" },
    { "('b' + x) | upper ~ (role + 'B') | title", "B« ASS\nUser»b" },
    { "(x + '\\n') | tojson(true)", "\"« a\\u00df\\n»\\n\"" },
    { "d | tojson", "{\"«k»\": [\"«v»\", 1]}" },
    { "d", "{'«k»': ['«v»', 1]}" },
    { "'<{}>'.format(role) + f.format('a')", "<«user»>a«!»" },
    { "('a\\n' + role) | indent(1)", "a\n «user»" },
    { "role | list | sort | first", "«e»" },
    { "strftime_now(role)", "«user»" },
    { "wrap(role)", "<«user»>" },
    { "messages | map(attribute='role') | join(',')", "user,«boss»" },
    { "messages[0].content ~ messages[1].in.role", "«useruser»" },
  };
  g_autoptr (JsonObject) data = parse_object (DATA);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_auto (GtPrompt) prompt = { 0 };

      g_assert_true (render_data (
          repeat ("{% macro wrap(a) %}<{{ a }}>{% endmacro %}{{ ", cases[i][0], 1, " }}"), data,
          &prompt, NULL, MUST));
      for (guint k = prompt.quoted->len; k > 0; k--)
        {
          g_string_insert (prompt.text, g_array_index (prompt.quoted, GtOffsets, k - 1).end, "»");
          g_string_insert (prompt.text, g_array_index (prompt.quoted, GtOffsets, k - 1).start, "«");
        }
      g_assert_cmpstr (prompt.text->str, ==, cases[i][1]);
    }
}

/* Each model has the ids 0 to 9 of VOCABULARY. Of those, 6 to 9 are special. */
#define VOCABULARY                                                                                 \
  "'vocab': {'?': 0, '<': 1, 's': 2, '>': 3, '<s': 4, 'ss': 5, '<s>': 6, '<s>s': 7, '§': 8, '>>': 9}"
#define ADDED                                                                                      \
  "'normalizer': {'type': 'NFKC'}, 'added_tokens': [{'id': 6, 'content': '<s>', 'special': true}," \
  " {'id': 7, 'content': '<s>s', 'special': true}, {'id': 8, 'content': '§', 'special': true},"   \
  " {'id': 9, 'content': '>>', 'special': true, 'normalized': true}]"

static void
assert_ids (const char *model, const char *source, const char *text, GtInts expected)
{
  g_autofree char *json =
      g_strdelimit (g_strdup_printf ("{%s, 'model': {%s}}", ADDED, model), "'", '"');
  g_autoptr (GBytes) bytes = g_bytes_new (json, strlen (json));
  g_autoptr (GtTokenizer) tokenizer = ok (gt_tokenizer_new_from_bytes (bytes, MUST));
  g_autoptr (JsonObject) data = json_object_new ();
  g_auto (GtPrompt) prompt = { 0 };
  g_auto (GtEncoding) encoding = { 0 };

  json_object_set_string_member (data, "x", text);
  g_assert_true (render_data (source, data, &prompt, NULL, MUST));
  ok (gt_prompt_encode (&prompt, tokenizer, &encoding, NULL, MUST));
  g_assert_cmpuint (encoding.length, ==, expected.length);
  for (gsize i = 0; i < encoding.length; i++)
    g_assert_cmpint (encoding.ids[i], ==, expected.values[i]);
}

static void
test_control_tokens (void)
{
  static const char *const models[] = {
    "'type': 'BPE', 'unk_token': '?', 'merges': ['< s', 's s', '<s >', '> >'], " VOCABULARY,
    "'type': 'BPE', 'unk_token': '?', 'ignore_merges': true, 'merges': ['< s', 's s'], " VOCABULARY,
    "'type': 'WordPiece', 'unk_token': '?', 'continuing_subword_prefix': '', " VOCABULARY,
    "'type': 'Unigram', 'unk_id': 0, 'vocab': [['?', 0], ['<', -1], ['s', -1], ['>', -1],"
    " ['<s', -1], ['ss', -1], ['<s>', 0], ['<s>s', 0], ['§', 0], ['>>', 0]]",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (models); i++)
    {
      assert_ids (models[i], "{{ bos_token + x }}<s>", "<s>", GT_INTS (6, 4, 3, 6));
      assert_ids (models[i], "§{{ x }}§", "§", GT_INTS (8, 0, 8));
      /* One quoted byte is enough, and a word is still encoded as a whole. */
      assert_ids (models[i], "<{{ x }}>", "s", GT_INTS (4, 3));
      assert_ids (models[i], "<s{{ x }}", ">", GT_INTS (4, 3));
      assert_ids (models[i], "<s{{ x }}>", "", GT_INTS (6));
      /* Nor can it hide one of the template's. */
      assert_ids (models[i], "<s>{{ x }}", "s", GT_INTS (6, 2));
      assert_ids (models[i], "{{ x }}>>", ">", GT_INTS (3, 9));
      /* These become ASCII in the normalizer. */
      assert_ids (models[i], "＞＞{{ x }}", "＞＞", GT_INTS (9, 3, 3));
      assert_ids (models[i], "{{ x }}", "＜ｓ＞", GT_INTS (4, 3));
    }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/chat-template/errors", test_errors);
  g_test_add_func ("/chat-template/unsupported", test_unsupported);
  g_test_add_func ("/chat-template/limits", test_limits);
  g_test_add_func ("/chat-template/long-chat", test_long_chat);
  g_test_add_func ("/chat-template/cancel", test_cancel);
  g_test_add_func ("/chat-template/quoting", test_quoting);
  g_test_add_func ("/chat-template/control-tokens", test_control_tokens);
  return g_test_run ();
}
