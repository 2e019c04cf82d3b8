/* Workers make the calls. This process only starts them, and names the call that ended one. */
#include "tests/walk/walk.h"

#include <glib/gstdio.h>
#include <locale.h>
#include <sys/wait.h>

/* A worker ends after so many, so that a leak is found near its cause. */
#define FUNCTIONS_PER_WORKER 64
#define MAX_FAILURES_PER_FUNCTION 2
/* The samples that functions make are made from those of others, to this depth. */
#define N_SEARCHES 8

Settings settings = { .seed = 1, .n_rounds = 20, .patience = 1 };

static char *only;
static gboolean is_verbose;
static int n_failures, n_slow_calls;

static const GOptionEntry options[] = {
  { "seed", 0, 0, G_OPTION_ARG_INT, &settings.seed, "Vary the random calls", "N" },
  { "rounds", 0, 0, G_OPTION_ARG_INT, &settings.n_rounds, "Random calls for each parameter", "N" },
  { "patience", 0, 0, G_OPTION_ARG_INT, &settings.patience, "Slow calls to try for each function",
    "N" },
  { "only", 0, 0, G_OPTION_ARG_STRING, &only, "Walk the functions whose C names match", "REGEX" },
  { "verbose", 0, 0, G_OPTION_ARG_NONE, &is_verbose, "List the baselines and the slow calls" },
  { NULL },
};

static void
work (StepFunc *step, const char *pattern)
{
  guint end = step == step_to_baseline
                  ? functions->len
                  : MIN (position->function + FUNCTIONS_PER_WORKER, functions->len);

  limits_impose ();
  gtensor_set_num_threads (1, NULL);
  for (; position->function < end; position->function++)
    {
      const Function *function = functions->pdata[position->function];

      if (pattern == NULL || g_regex_match_simple (pattern, function->symbol, 0, 0))
        while (function->record->n_failures < MAX_FAILURES_PER_FUNCTION && step (function))
          position->step++;
      position->step = position->last_step = position->n_known = position->trail_length = 0;
      position->traits = 0;
    }
}

static void
print_trail (const char *verdict)
{
  for (int i = 0; i < position->trail_length; i++)
    {
      g_autofree char *text = call_to_string (&position->trail[i]);

      g_printerr ("%s %s\n", i == 0 ? verdict : "  then", text);
    }
}

static void
judge (int status)
{
  gboolean is_slow = WIFEXITED (status) && WEXITSTATUS (status) == EXIT_SLOW;

  if (position->trail_length == 0)
    {
      g_printerr ("FAILED: a worker leaked, or could not exit\n");
      n_failures++;
      return;
    }
  if (is_slow && position->traits & HEAVY)
    {
      position->trail[position->trail_length - 1].function->record->n_slow_calls++;
      n_slow_calls++;
      if (is_verbose)
        print_trail ("Slow:");
    }
  else
    {
      print_trail (is_slow || (WIFSIGNALED (status) && WTERMSIG (status) == SIGALRM) ? "HUNG:"
                                                                                     : "FAILED:");
      position->trail[0].function->record->n_failures++;
      n_failures++;
    }
  position->step++;
}

static void
walk (StepFunc *step, const char *pattern)
{
  pools_fill ();
  position->pass++;
  position->function = 0;
  while (position->function < functions->len)
    {
      pid_t worker = fork ();
      int status;

      g_assert_cmpint (worker, >=, 0);
      if (worker == 0)
        {
          work (step, pattern);
          /* The check for leaks is too slow to make after each search. */
          (step == step_to_baseline ? _exit : exit) (EXIT_SUCCESS);
        }
      g_assert_cmpint (waitpid (worker, &status, 0), ==, worker);
      if (status != 0)
        judge (status);
    }
}

static void
check_reached (const Function *function)
{
  const Record *record = function->record;
#if defined(GT_HAVE_DNNL) && defined(GT_HAVE_PIXBUF)
  gboolean is_left_out = FALSE;
#else
  gboolean is_left_out = record->is_unsupported;
#endif

  for (int i = 0; i < function->n_params; i++)
    if (function->params[i].role == ROLE_INPUT && function->params[i].tame->len == 0)
      g_printerr ("There is no sample for “%s” of %s\n", function->params[i].name,
                  function->symbol);
  if (!is_left_out
      && (function->is_finish ? !record->has_worked : record->baseline.function == NULL))
    {
      g_printerr ("FAILED: no call of %s worked, so it needs a tame sample\n", function->symbol);
      n_failures++;
    }
  else if (is_verbose && record->baseline.function != NULL)
    {
      g_autofree char *text = call_to_string (&record->baseline);

      g_printerr ("Baseline: %s\n", text);
    }
}

static void
remove_folder (const char *folder)
{
  g_autoptr (GDir) listing = g_dir_open (folder, 0, NULL);

  for (const char *name; (name = g_dir_read_name (listing)) != NULL;)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);

      if (g_unlink (path) != 0)
        remove_folder (path);
    }
  g_rmdir (folder);
}

int
main (int argc, char **argv)
{
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_autoptr (GError) error = NULL;
  g_autofree char *scratch = NULL;

  setlocale (LC_CTYPE, "");
  g_setenv ("GIO_USE_VFS", "local", TRUE);
  g_option_context_add_main_entries (context, options, NULL);
  if (!g_option_context_parse (context, &argc, &argv, &error)
      || g_irepository_require (NULL, NAMESPACE, "1.0", 0, &error) == NULL
      || (scratch = g_dir_make_tmp ("gtensor-walk-XXXXXX", &error)) == NULL)
    {
      g_printerr ("%s\n", error->message);
      return EXIT_FAILURE;
    }
  g_log_set_always_fatal (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);

  position = shared_new (sizeof *position);
  passed_objects = g_ptr_array_new ();
  samples = g_ptr_array_new ();
  functions_load ();
  add_tensor_samples ();
  add_plain_samples ();
  add_task_samples ();
  add_value_samples ();
  add_class_samples ();

  /* Empty paths and “.” name the current folder, beside which a save puts its temporary file. */
  g_autofree char *inner = g_build_filename (scratch, "files", NULL);
  g_assert_true (g_mkdir (inner, 0700) == 0 && g_chdir (inner) == 0);
  prepare_hub (scratch);
  for (int i = 0; i < N_SEARCHES; i++)
    walk (step_to_baseline, NULL);
  for (guint i = 0; i < functions->len; i++)
    check_reached (functions->pdata[i]);
  walk (step_from_baseline, only);
  remove_folder (scratch);

  g_print ("%u functions, %" G_GUINT64_FORMAT " calls, %" G_GUINT64_FORMAT
           " results, %d slow calls ended, %d failures\n",
           functions->len, position->n_calls, position->n_results, n_slow_calls, n_failures);
  return n_failures > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
