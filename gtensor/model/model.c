#include "gtensor/model/model.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/crew.h"
#include "gtensor/base/quota.h"
#include "gtensor/io/bytes.h"
#include "gtensor/model/import/import.h"
#include "gtensor/model/passes/passes.h"
#include "gtensor/model/plans.h"
#include "gtensor/model/ports.h"
#include "gtensor/model/run.h"

/* Where the stages of loading end. Reading a file that is mapped takes no time. */
#define READ_UNTIL 0.3
#define IMPORT_UNTIL 0.6

/* A part of the work that @whole stands for. */
typedef struct
{
  GtProgress progress;
  const GtProgress *whole;
  GtShare share;
} Stage;

static void
report_stage (double fraction, gpointer data)
{
  const Stage *stage = data;

  stage->whole->report (gt_share_at (stage->share, fraction), stage->whole->data);
}

static const GtProgress *
begin_stage (Stage *stage, const GtProgress *whole, double start, double end)
{
  if (whole == NULL || whole->report == NULL)
    return whole;
  *stage = (Stage){ { whole->cancellable, report_stage, stage }, whole, { start, end } };
  return &stage->progress;
}

static void
model_dispose (GtObject *object)
{
  GtModel *model = (GtModel *) object;

  /* Plans refer to the graph's schedules. */
  gt_plan_cache_free (model->plans);
  gt_graph_free (model->graph);
  g_array_unref (model->inputs);
  g_array_unref (model->outputs);
  g_free (model->producer_name);
  g_free (model->producer_version);
  g_free (model->description);
  g_strfreev (model->metadata);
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

/* Takes @bytes, to drop them before the compiler needs memory. */
static gboolean
build_graph (GtModel *model, GBytes *bytes, GFile *file, const GtProgress *progress, double start,
             GError **error)
{
  Stage stage;
  gboolean ok = gt_progress_step (progress, start, error)
                && gt_import_model (model, bytes, file,
                                    begin_stage (&stage, progress, start, IMPORT_UNTIL), error);
  g_bytes_unref (bytes);
  return ok
         && gt_graph_compile (model->graph, begin_stage (&stage, progress, IMPORT_UNTIL, 1), error);
}

/* Takes @bytes. */
static GtModel *
load (GBytes *bytes, GFile *file, const GtProgress *progress, double start, GError **error)
{
  g_auto (GtCrewScope) crew = gt_crew_scope_enter ();
  g_autoptr (GtModel) model = gt_model_new_empty ();
  gsize outer_quota =
      gt_quota_exchange (GT_MAX_LOAD_GROWTH * g_bytes_get_size (bytes) + GT_SPARE_LOAD_BYTES);
  gboolean ok = build_graph (model, bytes, file, progress, start, error);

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
  /* What loading freed has the sizes of weights, which runs will not ask for. */
  gt_allocator_trim ();
  return gt_progress_step (progress, 1, error) ? g_steal_pointer (&model) : NULL;
}

GtModel *
gt_model_new_from_file (GFile *file, const GtProgress *progress, GError **error)
{
  double read_until = gt_file_is_mapped (file) ? 0 : READ_UNTIL;
  Stage stage;
  GBytes *bytes = gt_read_file (file, begin_stage (&stage, progress, 0, read_until), error);

  return bytes != NULL ? load (bytes, file, progress, read_until, error) : NULL;
}

GtModel *
gt_model_new_from_bytes (GBytes *bytes, const GtProgress *progress, GError **error)
{
  return load (g_bytes_ref (bytes), NULL, progress, 0, error);
}

int
gt_model_find_input (const GtModel *model, const char *name, GError **error)
{
  for (guint i = 0; i < model->inputs->len; i++)
    if (g_str_equal (gt_port_at (model->inputs, i)->name, name))
      return (int) i;

  g_autoptr (GString) names = g_string_new (NULL);
  for (guint i = 0; i < model->inputs->len; i++)
    g_string_append_printf (names, "%s“%s”", i > 0 ? ", " : "",
                            gt_port_at (model->inputs, i)->name);
  if (names->len == 0)
    g_set_error (error, gt_error_quark (), GT_ERROR_NOT_FOUND,
                 _ ("the model has no input “%s”; it takes none"), name);
  else
    g_set_error (error, gt_error_quark (), GT_ERROR_NOT_FOUND,
                 _ ("the model has no input “%s”; it takes %s"), name, names->str);
  make_message_valid (error);
  return -1;
}

gboolean
gt_model_run (GtModel *model, const GtValue *inputs, GtValue *outputs, const GtProgress *progress,
              GArray *profile, GError **error)
{
  GtRun run = {
    .progress = progress, .plans = model->plans, .profile = profile, .share = GT_WHOLE_SHARE
  };
  g_auto (GtCrewScope) crew = gt_crew_scope_enter ();
  g_auto (GtValues) arguments = { 0 };
  gboolean ok = gt_values_init (&arguments, model->inputs->len, error);

  for (guint i = 0; i < model->outputs->len; i++)
    outputs[i] = GT_NONE;
  for (guint i = 0; ok && i < model->inputs->len; i++)
    ok = gt_port_admit (gt_port_at (model->inputs, i), &inputs[i], &arguments.items[i], error);
  ok = ok && gt_run_graph (&run, model->graph, arguments.items, outputs, GT_WHOLE_SHARE, error);
  for (guint i = 0; ok && i < model->outputs->len; i++)
    ok = gt_value_make_own (&outputs[i], error);
  for (guint i = 0; !ok && i < model->outputs->len; i++)
    gt_value_clear (&outputs[i]);

  atomic_fetch_add_explicit (&model->n_nodes_run, run.n_nodes_run, memory_order_relaxed);
  atomic_fetch_add_explicit (&model->n_nodes_skipped, run.n_nodes_skipped, memory_order_relaxed);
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
