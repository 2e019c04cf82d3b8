#include "gtensor/gobject/g-tensor-progress.h"

#include "gtensor/base/async-pool.h"
#include "gtensor/base/error.h"
#include "gtensor/gobject/job-private.h"

/**
 * SECTION:g-tensor-progress
 * @title: Progress
 * @short_description: How asynchronous calls report
 *
 * A call whose name ends in `_async` works on a thread. Its #GTensorProgressFunc and its
 * #GAsyncReadyCallback run on the thread-default main context of the caller.
 *
 * The fraction only rises, and steps that come faster than the main loop turns are merged. A call
 * that succeeds reports 1 last. Nothing is reported once the #GAsyncReadyCallback has been called.
 */

/* A GSource, so that any number of reports from the thread cost one dispatch on the caller's
 * context. */
typedef struct
{
  GSource source;
  const GtJobClass *klass;
  gpointer data;
  GTask *task;
  GTensorProgressFunc progress;
  gpointer progress_data;
  _Atomic double fraction;
  double delivered;
} Job;

static void
deliver (Job *job, double fraction)
{
  if (job->progress == NULL || !(fraction > job->delivered))
    return;
  job->delivered = fraction;
  job->progress (fraction, job->progress_data);
}

static gboolean
job_dispatch (GSource *source, GSourceFunc callback, gpointer user_data)
{
  g_source_set_ready_time (source, -1);
  deliver ((Job *) source, ((Job *) source)->fraction);
  return G_SOURCE_CONTINUE;
}

static void
report (double fraction, gpointer data)
{
  Job *job = data;

  job->fraction = CLAMP (fraction, 0, 1);
  g_source_set_ready_time (&job->source, 0);
}

static void
run_on_thread (gpointer taken)
{
  g_autoptr (GTask) work = taken;
  Job *job = g_task_get_task_data (work);
  GtProgress progress = { g_task_get_cancellable (job->task), job->progress ? report : NULL, job };
  GError *error = NULL;
  gpointer result = NULL;

  if (gt_progress_step (&progress, 0, &error))
    result = job->klass->run (job->data, &progress, &error);
  if (result != NULL)
    g_task_return_pointer (work, result, NULL);
  else
    g_task_return_error (work, error);
}

/* The pool thread may drop the last reference to @work, so that task holds none of the caller's
 * data. It is all released here, on the caller's context. */
static void
on_work_done (GObject *source, GAsyncResult *work, gpointer data)
{
  Job *job = data;
  const GtJobClass *klass = job->klass;
  g_autoptr (GTask) task = job->task;
  GError *error = NULL;
  gpointer result = g_task_propagate_pointer (G_TASK (work), &error);

  if (result != NULL)
    deliver (job, 1);
  if (klass->free_data != NULL)
    klass->free_data (job->data);
  g_source_destroy (&job->source);
  g_source_unref (&job->source);

  if (result != NULL)
    g_task_return_pointer (task, result, klass->free_result);
  else
    g_task_return_error (task, error);
}

static GTask *
task_new (const GtJobClass *klass, gpointer source, const GtAsyncCall *call)
{
  GTask *task = g_task_new (source, call->cancellable, call->callback, call->user_data);

  /* The data marks the kind of job, until the result is taken. */
  g_task_set_task_data (task, (gpointer) klass, NULL);
  g_task_set_check_cancellable (task, !klass->is_irreversible);
  return task;
}

void
gt_job_start (const GtJobClass *klass, gpointer source, gpointer data, const GtAsyncCall *call)
{
  static GSourceFuncs job_funcs = { .dispatch = job_dispatch };
  Job *job = (Job *) g_source_new (&job_funcs, sizeof *job);

  job->klass = klass;
  job->data = data;
  job->task = task_new (klass, source, call);
  job->progress = call->progress;
  job->progress_data = call->progress_data;
  /* The source keeps the closure while it is dispatched, even if the job ends in a nested loop. */
  g_source_set_callback (&job->source, NULL, call->progress_data, call->progress_destroy);
  g_source_attach (&job->source, g_task_get_context (job->task));

  g_autoptr (GTask) work = g_task_new (NULL, NULL, on_work_done, job);
  GError *error = NULL;
  g_task_set_task_data (work, job, NULL);
  if (gt_async_pool_push (run_on_thread, work, &error))
    work = NULL;
  else
    g_task_return_error (work, error);
}

void
gt_job_refuse (const GtJobClass *klass, gpointer source, GError *error, const GtAsyncCall *call)
{
  g_autoptr (GTask) task = task_new (klass, source, call);

  if (call->progress_destroy != NULL)
    call->progress_destroy (call->progress_data);
  g_task_return_error (task, error);
}

gpointer
gt_job_finish (const GtJobClass *klass, gpointer source, GAsyncResult *result, GError **error)
{
  if (!g_task_is_valid (result, source) || g_task_get_task_data (G_TASK (result)) != klass)
    return gt_fail_null (error, GT_ERROR_ARGUMENT,
                         _ ("the result belongs to another call, or was taken before"));

  g_task_set_task_data (G_TASK (result), NULL, NULL);
  return g_task_propagate_pointer (G_TASK (result), error);
}
