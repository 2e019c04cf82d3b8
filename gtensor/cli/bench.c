#include "gtensor/cli/bench-language.h"
#include "gtensor/cli/inputs.h"
#include "gtensor/cli/text.h"

/* What --size calls a size that is open and has no name. */
#define UNNAMED "?"
#define PROFILED_RUNS 5
#define LANGUAGE_RUNS 5
#define MAX_TOKENS (1 << 24)

static char **size_options;
static double seconds_option = 1;
static gboolean has_seconds;
/* 0 unless it is given. */
static gint64 runs_option;
static gboolean profile_option;
static LanguageBench language = { .prompt_tokens = 256, .reply_tokens = 64 };
static gboolean has_tokens;

static gboolean
set_seconds (const char *option, const char *text, gpointer data, GError **error)
{
  has_seconds = TRUE;
  return parse_real (option, text, &seconds_option, error)
         && (seconds_option >= 0 || fail_usage (error, _ ("%s: “%s” is negative"), option, text));
}

static gboolean
set_runs (const char *option, const char *text, gpointer data, GError **error)
{
  return parse_integer (option, text, 1, G_MAXINT, &runs_option, error);
}

static gboolean
set_tokens (const char *option, const char *text, gpointer data, GError **error)
{
  gboolean is_context = g_str_equal (option, "--context");

  has_tokens = TRUE;
  return parse_integer (option, text, !is_context, MAX_TOKENS,
                        is_context                                ? &language.context_tokens
                        : g_str_equal (option, "--prompt-tokens") ? &language.prompt_tokens
                                                                  : &language.reply_tokens,
                        error);
}

static const GOptionEntry options[] = {
  { "size", 's', 0, G_OPTION_ARG_STRING_ARRAY, &size_options,
    N_ ("Set a symbolic size, with ? those that have no name, or all of an input's, as in x=1,3,224,224"),
    N_ ("NAME=N") },
  { "seconds", 0, 0, G_OPTION_ARG_CALLBACK, set_seconds, N_ ("Run for this long (default: 1)"),
    "S" },
  { "runs", 'n', 0, G_OPTION_ARG_CALLBACK, set_runs, N_ ("Run N times instead"), "N" },
  { "profile", 'p', 0, G_OPTION_ARG_NONE, &profile_option,
    N_ ("Also show the time of each node and operator"), NULL },
  { "prompt-tokens", 0, 0, G_OPTION_ARG_CALLBACK, set_tokens,
    N_ ("Time a language model on a prompt of N tokens (default: 256)"), "N" },
  { "reply-tokens", 0, 0, G_OPTION_ARG_CALLBACK, set_tokens,
    N_ ("Time a language model on a reply of N tokens (default: 64)"), "N" },
  { "context", 0, 0, G_OPTION_ARG_CALLBACK, set_tokens,
    N_ ("Put N tokens in a language model's cache first (default: 0)"), "N" },
  G_OPTION_ENTRY_NULL,
};

/* Sets @count sizes if an option gives @name so many, and notes that option in @used. */
static gboolean
read_sizes (const char *name, gsize count, GHashTable *used, gint64 *sizes, GError **error)
{
  g_autofree char *prefix = g_strconcat (name, "=", NULL);

  for (char **option = size_options; option != NULL && *option != NULL; option++)
    {
      g_auto (GStrv) words = g_str_has_prefix (*option, prefix)
                                 ? g_strsplit (*option + strlen (prefix), ",", -1)
                                 : NULL;

      if (words == NULL || g_strv_length (words) != count)
        continue;
      g_hash_table_add (used, *option);
      for (gsize i = 0; i < count; i++)
        if (!parse_integer ("--size", words[i], 0, G_MAXINT64, &sizes[i], error))
          return FALSE;
    }
  return TRUE;
}

static gboolean
fail_open_sizes (GTensorPort *port, GError **error)
{
  gsize rank;
  const gint64 *sizes = g_tensor_port_get_sizes (port, &rank);
  g_autofree char *type = g_tensor_port_to_string (port);
  g_autoptr (GString) option = g_string_new (g_tensor_port_get_name (port));

  for (gsize d = 0; d < rank; d++)
    {
      g_string_append_c (option, d == 0 ? '=' : ',');
      if (sizes[d] < 0)
        g_string_append_c (option, 'N');
      else
        g_string_append_printf (option, "%" G_GINT64_FORMAT, sizes[d]);
    }
  return fail_usage (
      error,
      _ ("input “%s” is %s; set its open sizes with --size NAME=N or --size %s, or give a file"),
      g_tensor_port_get_name (port), type, option->str);
}

/* An open first size is the batch, and defaults to 1. Any other must be given, since a guess would
 * not time a real use. */
static gboolean
choose_sizes (GTensorPort *port, gsize rank, GHashTable *used, gint64 *sizes, GError **error)
{
  g_auto (GStrv) symbols = g_tensor_port_get_symbols (port);

  for (gsize d = 0; d < rank; d++)
    if (sizes[d] < 0
        && !read_sizes (*symbols[d] != '\0' ? symbols[d] : UNNAMED, 1, used, &sizes[d], error))
      return FALSE;
  if (!read_sizes (g_tensor_port_get_name (port), rank, used, sizes, error))
    return FALSE;

  for (gsize d = 1; d < rank; d++)
    if (sizes[d] < 0)
      return fail_open_sizes (port, error);
  if (rank > 0 && sizes[0] < 0)
    sizes[0] = 1;
  return TRUE;
}

/* Random numbers, or ones for integers, which suit token ids and masks alike. */
static GTensor *
make_up (GTensorPort *port, GHashTable *used, GError **error)
{
  gsize rank;
  const gint64 *declared = g_tensor_port_get_sizes (port, &rank);
  g_autofree gint64 *sizes = g_memdup2 (declared, rank * sizeof *sizes);
  GTensorDType dtype = g_tensor_port_get_dtype (port);

  if (!choose_sizes (port, rank, used, sizes, error))
    return NULL;
  if (gtensor_dtype_get_kind (dtype) == G_TENSOR_DTYPE_KIND_REAL_FLOATING)
    return g_tensor_rand (sizes, rank, dtype, G_TENSOR_LAYOUT_STRIDED, NULL, error);
  return g_tensor_ones (sizes, rank, dtype, G_TENSOR_LAYOUT_STRIDED, error);
}

/* Makes up the tensors that no file gave, and prints all. */
static gboolean
complete_inputs (GTensorModel *model, GHashTable *inputs, GError **error)
{
  g_autoptr (GPtrArray) ports = g_tensor_model_get_inputs (model);
  g_autoptr (GHashTable) used = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < ports->len; i++)
    {
      GTensorPort *port = ports->pdata[i];
      const char *name = g_tensor_port_get_name (port);
      GTensor *tensor = g_hash_table_lookup (inputs, name);

      if (tensor == NULL && g_tensor_port_get_tag (port) != G_TENSOR_TAG_TENSOR)
        continue;
      if (tensor == NULL)
        {
          tensor = make_up (port, used, error);
          if (tensor == NULL)
            return FALSE;
          g_hash_table_insert (inputs, g_strdup (name), tensor);
        }
      g_autofree char *type = describe_tensor (tensor);
      print_line ("%s: %s", name, type);
    }
  for (char **option = size_options; option != NULL && *option != NULL; option++)
    if (!g_hash_table_contains (used, *option))
      return fail_usage (
          error,
          _ ("“%s” sets neither a symbolic size nor all sizes of an input that no file gives"),
          *option);
  return TRUE;
}

static double
milliseconds_since (gint64 start)
{
  return (double) (g_get_monotonic_time () - start) / G_TIME_SPAN_MILLISECOND;
}

static gboolean
time_run (GTensorModel *model, GHashTable *inputs, double *milliseconds, GError **error)
{
  gint64 start = g_get_monotonic_time ();
  g_autoptr (GPtrArray) outputs = g_tensor_model_run_values (model, inputs, NULL, error);

  *milliseconds = milliseconds_since (start);
  return outputs != NULL;
}

static gboolean
print_times (GTensorModel *model, GHashTable *inputs, GError **error)
{
  g_autoptr (GArray) samples = g_array_new (FALSE, FALSE, sizeof (double));
  double sample;

  if (!time_run (model, inputs, &sample, error))
    return FALSE;
  print_line (_ ("First run: %.3f ms"), sample);

  gint64 start = g_get_monotonic_time ();
  do
    {
      if (!time_run (model, inputs, &sample, error))
        return FALSE;
      g_array_append_val (samples, sample);
    }
  while (runs_option > 0 ? samples->len < runs_option
                         : milliseconds_since (start) < seconds_option * 1e3);

  g_array_sort (samples, compare_doubles);
  print_line (_ ("Runs: %u"), samples->len);
  print_line (_ ("Median: %.3f ms"), g_array_index (samples, double, samples->len / 2));
  print_line (_ ("Minimum: %.3f ms"), g_array_index (samples, double, 0));
  return TRUE;
}

/* The time comes first, so that compare_doubles() can sort these. */
typedef struct
{
  double seconds;
  guint n_nodes;
  const char *op;
} OperatorTime;

static double
total_seconds (GPtrArray *profile)
{
  double total = 0;

  for (guint i = 0; i < profile->len; i++)
    total += g_tensor_node_timing_get_seconds (profile->pdata[i]);
  return total;
}

static void
print_operators (GPtrArray *profile)
{
  g_autoptr (GArray) times = g_array_new (FALSE, FALSE, sizeof (OperatorTime));
  double total = total_seconds (profile);

  for (guint i = 0; i < profile->len; i++)
    {
      OperatorTime fresh = { .op = g_tensor_node_timing_get_operator (profile->pdata[i]) };
      guint index = 0;

      while (index < times->len
             && !g_str_equal (g_array_index (times, OperatorTime, index).op, fresh.op))
        index++;
      if (index == times->len)
        g_array_append_val (times, fresh);
      g_array_index (times, OperatorTime, index).seconds +=
          g_tensor_node_timing_get_seconds (profile->pdata[i]);
      g_array_index (times, OperatorTime, index).n_nodes++;
    }

  g_array_sort (times, compare_doubles);
  print_line (_ ("Operators (time, share, nodes):"));
  for (guint i = times->len; i-- > 0;)
    {
      const OperatorTime *entry = &g_array_index (times, OperatorTime, i);
      print_line ("%10.3f ms %5.1f%% %5u  %s", entry->seconds * 1e3, 100 * entry->seconds / total,
                  entry->n_nodes, entry->op);
    }
}

/* Prints the profile of the fastest of a few runs, which other programs disturbed the least. */
static gboolean
print_profile (GTensorModel *model, GHashTable *inputs, GError **error)
{
  g_autoptr (GPtrArray) best = NULL;

  for (int i = 0; i < PROFILED_RUNS; i++)
    {
      g_autoptr (GPtrArray) profile = g_tensor_model_profile (model, inputs, NULL, error);

      if (profile == NULL)
        return FALSE;
      if (best == NULL || total_seconds (profile) < total_seconds (best))
        {
          g_clear_pointer (&best, g_ptr_array_unref);
          best = g_steal_pointer (&profile);
        }
    }

  print_line (_ ("Nodes (time, operator, output, name):"));
  for (guint i = 0; i < best->len; i++)
    {
      GTensorNodeTiming *node = best->pdata[i];
      gsize rank;
      const gint64 *sizes = g_tensor_node_timing_get_sizes (node, &rank);
      g_autofree char *shape = describe_type (NULL, sizes, rank);

      print_line ("%10.3f ms  %-22s %-22s %s", g_tensor_node_timing_get_seconds (node) * 1e3,
                  g_tensor_node_timing_get_operator (node), shape,
                  g_tensor_node_timing_get_name (node));
    }
  print_operators (best);
  return TRUE;
}

static gboolean
bench (const char *path, char **arguments, GError **error)
{
  if (runs_option > 0 && has_seconds)
    return fail_usage (error, _ ("give either --runs or --seconds, not both"));
  if (has_tokens || has_ending (path, "gguf|safetensors") || g_file_test (path, G_FILE_TEST_IS_DIR))
    {
      language.n_runs = runs_option > 0 ? runs_option : LANGUAGE_RUNS;
      if (arguments[0] != NULL || size_options != NULL || has_seconds || profile_option)
        return fail_usage (error,
                           _ ("inputs, --size, --seconds and --profile are only for an ONNX file"));
      return bench_language_model (path, &language, error);
    }

  gint64 start = g_get_monotonic_time ();
  g_autoptr (GTensorModel) model = g_tensor_model_new_from_file (path, error);
  double load_milliseconds = milliseconds_since (start);
  g_autoptr (GHashTable) inputs = model != NULL ? read_inputs (model, arguments, error) : NULL;
  guint n_given = inputs != NULL ? g_hash_table_size (inputs) : 0;
  if (inputs == NULL || !complete_inputs (model, inputs, error))
    return FALSE;

  g_object_set (model, "precision", precision_option, NULL);
  print_line (_ ("Threads: %d"), gtensor_get_num_threads ());
  print_line (_ ("Load: %.3f ms"), load_milliseconds);
  if (print_times (model, inputs, error))
    return !profile_option || print_profile (model, inputs, error);
  if (g_hash_table_size (inputs) > n_given)
    g_prefix_error_literal (
        error,
        _ ("the model fails on made-up inputs; set other sizes with --size, or give files: "));
  return FALSE;
}

const Command bench_command = {
  .name = "bench",
  .parameters = N_ ("MODEL [INPUT...]"),
  .summary = N_ ("Times an ONNX or language model. Inputs that no file gives are made up."),
  .options = options,
  .kind = COMMAND_RUNS_MODEL,
  .run = bench,
};
