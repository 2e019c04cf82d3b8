#include "gtensor/cli/command.h"
#include "gtensor/cli/inputs.h"
#include "gtensor/cli/tasks/fetch.h"
#include "gtensor/cli/tasks/replies.h"
#include "gtensor/cli/text.h"

#include <locale.h>
#include <stdio.h>

#define EXIT_USAGE 2

static const Command *const commands[] = {
  &fetch_command,    &tokenize_command, &embed_command, &classify_command,   &detect_command,
  &filter_command,   &generate_command, &chat_command,  &transcribe_command, &speak_command,
  &quantize_command, &info_command,     &run_command,   &bench_command,
};

static gboolean
set_threads (const char *option, const char *text, gpointer data, GError **error)
{
  g_autoptr (GError) cause = NULL;
  gint64 n_threads;

  return parse_integer (option, text, 0, G_MAXINT, &n_threads, error)
         && (gtensor_set_num_threads ((int) n_threads, &cause)
             || fail_usage (error, "%s: %s", option, cause->message));
}

GTensorPrecision precision_option;

static gboolean
set_precision (const char *option, const char *text, gpointer data, GError **error)
{
  g_autoptr (GEnumClass) choices = g_type_class_ref (G_TYPE_TENSOR_PRECISION);
  const GEnumValue *choice = g_enum_get_value_by_nick (choices, text);

  if (choice == NULL)
    return fail_usage (error, _ ("%s must be exact, bfloat16 or int8"), option);
  precision_option = choice->value;
  return TRUE;
}

static const GOptionEntry speed_options[] = {
  { "precision", 0, 0, G_OPTION_ARG_CALLBACK, set_precision,
    N_ ("Compute exactly (the default), or faster in bfloat16 or int8"), "exact|bfloat16|int8" },
  { "threads", 't', 0, G_OPTION_ARG_CALLBACK, set_threads,
    N_ ("Use N threads (default: one for each processor that may be used)"), "N" },
  G_OPTION_ENTRY_NULL,
};

static void
print_help (void)
{
  g_print ("%s\n\n", _ ("Usage: gtensor COMMAND [OPTION...] FILE..."));
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    g_print ("  %s %s\n      %s\n", commands[i]->name, _ (commands[i]->parameters),
             _ (commands[i]->summary));
  g_print ("\n%s\n", _ ("A MODEL is a folder, a file, hf:ORG/NAME or hf:ORG/NAME/FILE."));
  g_print (
      "%s\n",
      _ ("“gtensor COMMAND --help” lists a command's options, and “gtensor --version” gives the version."));
}

/* @argv starts with the command's name. */
static gboolean
parse_and_run (const Command *command, char **argv, GError **error)
{
  g_autofree char *program = g_strconcat ("gtensor ", command->name, NULL);
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_auto (GStrv) arguments = g_strdupv (argv);
  g_auto (GStrv) files = NULL;
  gboolean runs_task = command->kind == COMMAND_RUNS_TASK || command->kind == COMMAND_GENERATES;
  const GOptionEntry file_options[] = {
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &files, NULL, command->parameters },
    G_OPTION_ENTRY_NULL,
  };

  g_set_prgname (program);
  g_option_context_set_summary (context, _ (command->summary));
  g_option_context_add_main_entries (context, file_options, GETTEXT_PACKAGE);
  if (command->options != NULL)
    g_option_context_add_main_entries (context, command->options, GETTEXT_PACKAGE);
  if (command->kind == COMMAND_GENERATES)
    g_option_context_add_main_entries (context, generation_options, GETTEXT_PACKAGE);
  if (command->kind == COMMAND_RUNS_MODEL || runs_task)
    g_option_context_add_main_entries (context, speed_options, GETTEXT_PACKAGE);
  if (runs_task)
    g_option_context_add_main_entries (context, task_options, GETTEXT_PACKAGE);
  if (command->kind == COMMAND_RUNS_MODEL)
    {
      g_option_context_add_main_entries (context, image_options, GETTEXT_PACKAGE);
      g_option_context_set_description (context, _ (inputs_help));
    }

  if (!g_option_context_parse_strv (context, &arguments, error))
    return FALSE;

  gboolean takes_inputs = command->kind != COMMAND_DESCRIBES && command->kind != COMMAND_FETCHES;
  if (files == NULL || (files[1] != NULL ? !takes_inputs : command->needs_input))
    return fail_usage (error, _ ("the usage is: %s %s"), program, _ (command->parameters));

  g_autofree char *path = command->kind == COMMAND_FETCHES
                              ? g_strdup (files[0])
                              : locate_model (files[0], command->kind == COMMAND_TOKENIZES, error);
  return path != NULL && command->run (path, files + 1, error);
}

static gboolean
dispatch (char **argv, GError **error)
{
  if (argv[0] == NULL)
    return fail_usage (error, _ ("no command was given; see “gtensor --help”"));
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    if (g_str_equal (argv[0], commands[i]->name))
      return parse_and_run (commands[i], argv, error);

  if (g_str_equal (argv[0], "--help") || g_str_equal (argv[0], "-h"))
    print_help ();
  else if (g_str_equal (argv[0], "--version"))
    g_print ("gtensor %d.%d.%d\n", GTENSOR_MAJOR_VERSION, GTENSOR_MINOR_VERSION,
             GTENSOR_MICRO_VERSION);
  else if (argv[0][0] == '-')
    return fail_usage (error, _ ("a command must come before “%s”; see “gtensor --help”"), argv[0]);
  else
    return fail_usage (error, _ ("there is no command “%s”; see “gtensor --help”"), argv[0]);
  return TRUE;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  setlocale (LC_ALL, "");
  /* Scripts read the numbers. */
  setlocale (LC_NUMERIC, "C");
  /* The library has bound the domain. */
  textdomain (GETTEXT_PACKAGE);

  if (!dispatch (argv + 1, &error))
    {
      print_error (error->message);
      return error->domain == G_OPTION_ERROR ? EXIT_USAGE : EXIT_FAILURE;
    }
  if (fflush (stdout) != 0 || ferror (stdout))
    {
      print_error (_ ("the output could not be written"));
      return EXIT_FAILURE;
    }
  return EXIT_SUCCESS;
}
