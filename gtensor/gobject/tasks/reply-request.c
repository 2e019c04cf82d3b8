#include "gtensor/gobject/tasks/generation-private.h"

static void
deliver (const char *text, gpointer data)
{
  GtReplyRequest *request = data;

  gt_message_add_text (request->reply, text);
  gt_generation_task_emit_text (request->task, text, request->reply);
}

static void
deliver_pending (GtReplyRequest *request)
{
  gt_lock (&request->lock);
  g_autofree char *text = g_strdup (request->pending->str);
  g_string_truncate (request->pending, 0);
  gt_unlock (&request->lock);

  if (text[0] != '\0')
    deliver (text, request);
}

/* On the thread, which never waits for the caller. Pieces merge until the main loop turns. */
static void
enqueue (const char *text, gpointer data)
{
  GtReplyRequest *request = data;

  gt_lock (&request->lock);
  g_string_append (request->pending, text);
  gt_unlock (&request->lock);
  g_source_set_ready_time (&request->source, 0);
}

static gboolean
dispatch (GSource *source, GSourceFunc callback, gpointer user_data)
{
  g_source_set_ready_time (source, -1);
  deliver_pending ((GtReplyRequest *) source);
  return G_SOURCE_CONTINUE;
}

static void
finalize (GSource *source)
{
  GtReplyRequest *request = (GtReplyRequest *) source;

  gt_generation_clear (&request->call);
  g_string_free (request->pending, TRUE);
  g_object_unref (request->reply);
  g_object_unref (request->task);
}

GtReplyRequest *
gt_reply_request_new (gpointer task, GError **error)
{
  static GSourceFuncs funcs = { .dispatch = dispatch, .finalize = finalize };
  g_autoptr (GtReplyRequest) request = (GtReplyRequest *) g_source_new (&funcs, sizeof *request);

  request->task = g_object_ref (task);
  request->reply = gt_message_new ("assistant", "");
  request->pending = g_string_new (NULL);
  request->call.data = request;
  return gt_generation_task_prepare (task, &request->call, error) ? g_steal_pointer (&request)
                                                                  : NULL;
}

void
gt_reply_request_unref (gpointer request)
{
  g_source_unref (request);
}

/* Its result is a reference to the request. */
static gpointer
run (gpointer data, const GtProgress *progress, GError **error)
{
  GtReplyRequest *request = data;
  GError *cause = NULL;

  if (request->run (&request->call, progress, &cause))
    return g_source_ref (data);
  if (g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    request->call.info.stop_reason = GT_STOP_CANCELLED;
  g_propagate_error (error, cause);
  return NULL;
}

/* On the caller's side. Takes the request. */
static void
end (gpointer data)
{
  g_autoptr (GtReplyRequest) request = data;

  if (g_source_get_context (data) != NULL)
    g_source_destroy (data);
  deliver_pending (request);
  gt_message_end (request->reply, &request->call.info);
  if (request->settle != NULL)
    request->settle (request);
}

/* Takes @result. NULL gives NULL. */
static GTensorMessage *
to_reply (GtReplyRequest *result)
{
  g_autoptr (GtReplyRequest) request = result;

  return request != NULL ? g_object_ref (request->reply) : NULL;
}

GTensorMessage *
gt_reply_request_run (GtReplyRequest *request, GCancellable *cancellable, GError **error)
{
  if (request == NULL)
    return NULL;
  request->call.write = deliver;

  GtReplyRequest *result = run (request, &(GtProgress){ cancellable }, error);
  end (request);
  return to_reply (result);
}

/* A reply that is whole has been shown, so a later cancel does not make it fail. */
static const GtJobClass job = {
  .run = run, .free_data = end, .free_result = gt_reply_request_unref, .is_irreversible = TRUE
};

void
gt_reply_request_start (gpointer task, GtReplyRequest *request, GError *error,
                        const GtAsyncCall *call)
{
  if (request == NULL)
    {
      gt_job_refuse (&job, task, error, call);
      return;
    }
  request->call.write = enqueue;
  /* Below drawing, which a slow handler would otherwise starve. */
  g_source_set_priority (&request->source, G_PRIORITY_DEFAULT_IDLE);
  g_source_attach (&request->source, g_main_context_get_thread_default ());
  gt_job_start (&job, task, request, call);
}

GTensorMessage *
gt_reply_request_finish (gpointer task, GAsyncResult *result, GError **error)
{
  return to_reply (gt_job_finish (&job, task, result, error));
}
