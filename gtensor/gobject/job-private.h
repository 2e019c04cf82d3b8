/* The work of an _async call, on a thread.
 *
 * Every such call ends with these parameters, which GJS's promisify and Vala's yield can take:
 *
 *   @cancellable: (nullable): …
 *   @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): …
 *   @progress_data: …
 *   @progress_destroy: (nullable): …
 *   @callback: (nullable) (scope async): …
 *   @user_data: … */
#pragma once

#include "gtensor/base/error.h"
#include "gtensor/base/progress.h"
#include "gtensor/gobject/g-tensor-progress.h"

typedef struct
{
  GCancellable *cancellable;
  GTensorProgressFunc progress;
  gpointer progress_data;
  GDestroyNotify progress_destroy;
  GAsyncReadyCallback callback;
  gpointer user_data;
} GtAsyncCall;

/* Gathers the parameters above, in a function that has them. */
#define GT_ASYNC_CALL                                                                              \
  (&(GtAsyncCall){ cancellable, progress, progress_data, progress_destroy, callback, user_data })

/* A static description of one kind of job. */
typedef struct
{
  /* Runs on the thread, so it works on cores, not wrappers. NULL means that it set the error. */
  gpointer (*run) (gpointer data, const GtProgress *progress, GError **error);
  /* Both are called on the caller's main context, and may be NULL. */
  GDestroyNotify free_data;
  GDestroyNotify free_result;
  /* Its effect cannot be taken back, so a cancel that comes after its end is ignored. */
  gboolean is_irreversible;
} GtJobClass;

/* Takes @data. @source is the object whose method was called, or NULL. */
void gt_job_start (const GtJobClass *klass, gpointer source, gpointer data,
                   const GtAsyncCall *call);

/* Ends the call with @error, which it takes, and runs nothing. */
void gt_job_refuse (const GtJobClass *klass, gpointer source, GError *error,
                    const GtAsyncCall *call);

/* What the job returned. A result of another call, or one that was taken before, is an error. */
gpointer gt_job_finish (const GtJobClass *klass, gpointer source, GAsyncResult *result,
                        GError **error);

/* For any finish call: whether @result is a task of @source with that source tag. The tag is then
 * cleared, since a script can pass any result, and pass it twice. */
static inline gboolean
gt_task_claim (GAsyncResult *result, gpointer source, gconstpointer tag, GError **error)
{
  if (!g_task_is_valid (result, source) || g_task_get_source_tag (G_TASK (result)) != tag)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("the result belongs to another call, or was taken before"));

  (g_task_set_source_tag) (G_TASK (result), NULL);
  return TRUE;
}
