/* The manual's table of operators is the one that the library gives. --write renews it. */
#include "gtensor/model/step.h"
#include "tests/support/support.h"

#define BEGIN "<!-- begin operators -->\n"
#define END "<!-- end operators -->\n"

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return g_ascii_strcasecmp (a, b);
}

/* A row for each initial. */
static void
append_table (GString *text, const char *domain, const char *title)
{
  g_autoptr (GList) names = NULL;

  for (const GtNodeOp *const *family = gt_onnx_families; *family != NULL; family++)
    for (const GtNodeOp *op = *family; op->name != NULL; op++)
      if (g_strcmp0 (op->domain, domain) == 0)
        names = g_list_insert_sorted (names, (char *) op->name, compare_names);

  g_string_append_printf (text, "\n| | The %u %s |\n|---|---", g_list_length (names), title);
  for (GList *link = names; link != NULL; link = link->next)
    {
      const char *name = link->data;

      if (link->prev != NULL && *(char *) link->prev->data == *name)
        g_string_append_printf (text, ", %s", name);
      else
        g_string_append_printf (text, "%s|\n| %c | %s", link->prev != NULL ? " " : "", *name, name);
    }
  g_string_append (text, " |\n");
}

static void
test_table_is_current (gconstpointer should_write)
{
  g_autofree char *path =
      g_build_filename (g_getenv ("GTENSOR_SOURCE") ?: ".", "doc", "onnx.md", NULL);
  g_autofree char *page = NULL;

  ok (g_file_get_contents (path, &page, NULL, MUST));
  assert_contains (page, BEGIN);
  assert_contains (page, END);

  g_autoptr (GString) current = g_string_new_len (page, strstr (page, BEGIN) - page);
  g_string_append (current, BEGIN);
  append_table (current, NULL, "operators");
  append_table (current, "com.microsoft", "operators of `com.microsoft`");
  g_string_append_c (current, '\n');
  g_string_append (current, strstr (page, END));
  if (should_write != NULL)
    ok (g_file_set_contents (path, current->str, -1, MUST));
  else if (!g_str_equal (page, current->str))
    g_test_fail_printf ("%s is stale: run tests/model-manual --write from the top folder", path);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_data_func ("/manual/operators", GINT_TO_POINTER (g_strcmp0 (argv[1], "--write") == 0),
                        test_table_is_current);
  return g_test_run ();
}
