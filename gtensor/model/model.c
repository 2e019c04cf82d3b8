#include "gtensor/model/model.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/progress.h"
#include "gtensor/base/quota.h"
#include "gtensor/model/cache.h"
#include "gtensor/model/onnx/import/import.h"
#include "gtensor/model/passes/passes.h"
#include "gtensor/model/plans.h"
#include "gtensor/model/ports.h"
#include "gtensor/model/run.h"

/* The fraction of a load's progress that importing takes. Compiling takes the rest. */
#define IMPORT_UNTIL 0.6
/* The fraction of a run's progress that the graph takes. The rest makes the outputs contiguous. */
#define RUN_UNTIL 0.98

static void
model_dispose (GtObject *object)
{
  GtModel *model = (GtModel *) object;

  /* Plans refer to the graph's schedules. */
  gt_plan_cache_free (model->plans);
  gt_graph_free (model->graph);
  gt_graph_free (model->default_graph);
  g_array_unref (model->inputs);
  g_array_unref (model->outputs);
  g_free (model->producer_name);
  g_free (model->producer_version);
  g_free (model->description);
  g_strfreev (model->metadata);
  gt_unref (model->whole);
}

static const GtObjectClass model_class = { .dispose = model_dispose };

static GArray *
port_array_new (void)
{
  GArray *ports = g_array_new (FALSE, FALSE, sizeof (GtPort));

  g_array_set_clear_func (ports, gt_port_clear);
  return ports;
}

GtModel *
gt_model_new_empty (void)
{
  GtModel *model = gt_object_new0 (&model_class, sizeof (GtModel));

  model->inputs = port_array_new ();
  model->outputs = port_array_new ();
  model->plans = gt_plan_cache_new ();
  return model;
}

/* Messages quote names from the file, which need not be UTF-8. */
static void
make_message_valid (GError **error)
{
  if (error != NULL && *error != NULL)
    {
      g_autofree char *message = (*error)->message;

      (*error)->message = g_utf8_make_valid (message, -1);
    }
}

static gboolean
compile (GtModel *model, const GtProgress *progress, GError **error)
{
  if (model->default_graph == NULL)
    return gt_graph_compile (model->graph, NULL, progress, error);

  g_autoptr (GHashTable) defaults = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < model->inputs->len; i++)
    {
      GtDefault *each = gt_port_at (model->inputs, i)->default_value;
      g_autoptr (GtTensor) value = each != NULL ? gt_default_get (each, NULL) : NULL;

      if (value != NULL)
        g_hash_table_insert (defaults, value->storage, each);
    }

  /* The graph whose weights are inputs has little to pack, so it gets little of the progress. */
  GtProgressPart start;
  gt_progress_part_init (&start, progress, 0, 0);
  return gt_graph_compile (model->graph, NULL, &start.progress, error)
         && gt_graph_compile (model->default_graph, defaults, progress, error);
}

/* From @bytes or from @file. */
static GtModel *
load (GBytes *bytes, GFile *file, const GtProgress *progress, GError **error)
{
  /* Packed weights take the place of plain ones. */
  g_auto (GtFrugalScope) frugal = gt_frugal_scope_enter ();
  g_autoptr (GtModel) model = gt_model_new_empty ();
  GtProgressPart importing, compiling;

  gt_progress_part_init (&importing, progress, 0, IMPORT_UNTIL);
  gt_progress_part_init (&compiling, progress, IMPORT_UNTIL, 1);

  /* The allocation quota grows with each file that is opened. */
  gsize outer_quota = gt_quota_exchange (GT_SPARE_LOAD_BYTES);
  gboolean ok = gt_import_model (model, bytes, file, &importing.progress, error)
                && compile (model, &compiling.progress, error);

  if (gt_quota_exchange (outer_quota) == 0 && !ok)
    {
      g_clear_error (error);
      return gt_fail_null (
          error, GT_ERROR_NOT_SUPPORTED,
          _ ("loading the model takes more than the limit of %d bytes for each byte of its files, and %zu more"),
          GT_MAX_LOAD_GROWTH, GT_SPARE_LOAD_BYTES);
    }
  if (!ok)
    {
      make_message_valid (error);
      return NULL;
    }
  gt_graph_schedule (model->graph);
  if (model->default_graph != NULL)
    gt_graph_schedule (model->default_graph);
  /* The buffers that loading freed have the sizes of weights, so no run would reuse them. */
  gt_allocator_trim ();
  return gt_progress_step (progress, 1, error) ? g_steal_pointer (&model) : NULL;
}

GtModel *
gt_model_new_from_file (GFile *file, const GtProgress *progress, GError **error)
{
  return load (NULL, file, progress, error);
}

GtModel *
gt_model_new_from_bytes (GBytes *bytes, const GtProgress *progress, GError **error)
{
  return load (bytes, NULL, progress, error);
}

GtModel *
gt_model_describe_file (GFile *file, GError **error)
{
  g_autoptr (GtModel) model = gt_model_new_empty ();
  gsize outer_quota = gt_quota_exchange (GT_SPARE_LOAD_BYTES);
  gboolean ok = gt_import_description (model, file, error);

  gt_quota_exchange (outer_quota);
  make_message_valid (error);
  return ok ? g_steal_pointer (&model) : NULL;
}

gboolean
gt_model_check_runs (const GtModel *model, GError **error)
{
  return model->graph != NULL
         || gt_fail (error, GT_ERROR_STATE, _ ("the model was only described, not loaded"));
}

/* The index of @name, or else -1. @names then gets those of the ports that have no default. */
static int
find_port (const GArray *ports, const char *name, GString *names)
{
  for (guint i = 0; i < ports->len; i++)
    if (g_str_equal (gt_port_at (ports, i)->name, name))
      return (int) i;
  for (guint i = 0; i < ports->len; i++)
    if (gt_port_at (ports, i)->default_value == NULL)
      g_string_append_printf (names, "%s“%s”", names->len > 0 ? ", " : "",
                              gt_port_at (ports, i)->name);
  return -1;
}

int
gt_model_find_input (const GtModel *model, const char *name, GError **error)
{
  g_autoptr (GString) names = g_string_new (NULL);
  int index = find_port (model->inputs, name, names);

  if (index >= 0)
    return index;
  if (names->len == 0)
    g_set_error (error, gt_error_quark (), GT_ERROR_NOT_FOUND,
                 _ ("the model has no input “%s”; it takes none"), name);
  else
    g_set_error (error, gt_error_quark (), GT_ERROR_NOT_FOUND,
                 _ ("the model has no input “%s”; it takes %s"), name, names->str);
  make_message_valid (error);
  return -1;
}

int
gt_model_find_output (const GtModel *model, const char *name, GError **error)
{
  g_autoptr (GString) names = g_string_new (NULL);
  int index = find_port (model->outputs, name, names);

  if (index >= 0)
    return index;
  g_set_error (error, gt_error_quark (), GT_ERROR_NOT_FOUND,
               _ ("the model has no output “%s”; it gives %s"), name, names->str);
  make_message_valid (error);
  return -1;
}

static gboolean
replaces_a_default (const GtModel *model, const GtValue *inputs)
{
  for (guint i = 0; i < model->inputs->len; i++)
    if (gt_port_at (model->inputs, i)->default_value != NULL && inputs[i].tag != GT_TAG_NONE)
      return TRUE;
  return FALSE;
}

static gboolean
execute (GtModel *model, const GtGraph *graph, GtValue *arguments, GtValue *outputs,
         const GtProgress *progress, GArray *profile, GError **error)
{
  g_auto (GtMonitor) monitor;
  g_auto (GtBurst) burst = gt_burst_enter ();
  g_autoptr (GHashTable) profiled = profile != NULL ? g_hash_table_new (NULL, NULL) : NULL;
  gboolean extends_caches = FALSE;

  for (guint i = 0; i < graph->inputs->len; i++)
    extends_caches |=
        arguments[i].tag == GT_TAG_TENSOR && arguments[i].tensor->storage->holds_cache;
  gt_monitor_enter (&monitor, progress);
  GtRun run = { .monitor = gt_monitor_get (),
                .plans = model->plans,
                .profile = profile,
                .profiled = profiled,
                .range = GT_WHOLE_RANGE };
  gboolean ok =
      gt_run_graph (&run, graph, arguments, outputs, (GtProgressRange){ 0, RUN_UNTIL }, error)
      && gt_monitor_step (run.monitor, RUN_UNTIL, 1, error);
  for (guint i = 0; ok && i < model->outputs->len; i++)
    ok = (extends_caches && outputs[i].tag == GT_TAG_TENSOR
          && gt_tensor_is_growing_cache (outputs[i].tensor))
         || gt_value_make_own (&outputs[i], error);

  atomic_fetch_add_explicit (&model->n_nodes_run, run.n_nodes_run, memory_order_relaxed);
  atomic_fetch_add_explicit (&model->n_nodes_skipped, run.n_nodes_skipped, memory_order_relaxed);
  return ok && gt_monitor_step (run.monitor, 1, 1, error);
}

gboolean
gt_model_run (GtModel *model, const GtValue *inputs, GtValue *outputs, const GtProgress *progress,
              GArray *profile, GError **error)
{
  g_auto (GtValues) arguments = { 0 };
  const GtGraph *graph = model->default_graph == NULL || replaces_a_default (model, inputs)
                             ? model->graph
                             : model->default_graph;
  gboolean ok =
      gt_model_check_runs (model, error) && gt_values_init (&arguments, graph->inputs->len, error);

  for (guint i = 0; i < model->outputs->len; i++)
    outputs[i] = GT_NONE;
  /* An application's opaque tensor runs its own code here, which a cancel must not cut short. */
  for (guint i = 0, n_admitted = 0; ok && i < model->inputs->len; i++)
    {
      const GtPort *port = gt_port_at (model->inputs, i);

      if (graph == model->graph || port->default_value == NULL)
        ok = gt_port_admit (port, &inputs[i], &arguments.items[n_admitted++], error);
    }
  if (ok && !(ok = execute (model, graph, arguments.items, outputs, progress, profile, error)))
    gt_ports_explain_failure (model->inputs, inputs, error);
  for (guint i = 0; !ok && i < model->outputs->len; i++)
    gt_value_clear (&outputs[i]);
  return ok;
}

GtModelCounters
gt_model_get_counters (GtModel *model)
{
  GtModelCounters counters = { .n_nodes = model->graph->nodes->len,
                               .n_nodes_run = model->n_nodes_run,
                               .n_nodes_skipped = model->n_nodes_skipped };

  gt_plan_cache_measure (model->plans, &counters.n_plans, &counters.plan_bytes);
  return counters;
}
