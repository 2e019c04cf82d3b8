#include "gtensor/gobject/tasks/generation-private.h"

/* Pieces that came faster than the main loop turned are merged. */
static void
deliver (GtRelay *relay, gpointer data)
{
  g_autoptr (GtReplyRequest) request = g_atomic_rc_box_acquire (data);
  g_autoptr (GString) text = g_string_new (NULL);

  for (char *piece; (piece = gt_relay_take (relay)) != NULL; g_free (piece))
    g_string_append (text, piece);
  if (text->len == 0)
    return;
  gt_message_add_text (request->reply, text->str);
  gt_generation_task_emit_text (request->task, text->str, request->reply);
}

static void
send_text (const char *text, gpointer data)
{
  gt_relay_send (((GtReplyRequest *) data)->relay, g_strdup (text));
}

static void
clear (gpointer data)
{
  GtReplyRequest *request = data;

  gt_generation_clear (&request->call);
  g_object_unref (request->reply);
  g_object_unref (request->task);
}

GtReplyRequest *
gt_reply_request_new (gpointer task, GError **error)
{
  g_autoptr (GtReplyRequest) request = g_atomic_rc_box_new0 (GtReplyRequest);

  request->task = g_object_ref (task);
  request->reply = gt_message_new ("assistant", "");
  request->call.write = send_text;
  request->call.data = request;
  return gt_generation_task_prepare (task, &request->call, error) ? g_steal_pointer (&request)
                                                                  : NULL;
}

void
gt_reply_request_unref (gpointer request)
{
  g_atomic_rc_box_release_full (request, clear);
}

/* Its result is a reference to the request. */
static gpointer
run (gpointer data, const GtProgress *progress, GError **error)
{
  GtReplyRequest *request = data;
  GError *cause = NULL;

  if (request->run (&request->call, progress, &cause))
    return g_atomic_rc_box_acquire (data);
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

  gt_relay_end (request->relay);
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
  request->relay = gt_relay_new (deliver, request);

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
  request->relay = gt_relay_new (deliver, request);
  gt_relay_attach (request->relay);
  gt_job_start (&job, task, request, call);
}

GTensorMessage *
gt_reply_request_finish (gpointer task, GAsyncResult *result, GError **error)
{
  return to_reply (gt_job_finish (&job, task, result, error));
}
