/* How a main loop fares while a model loads and runs: responsiveness MODEL INPUT.npy
 *
 * It prints a line for loading and one for running. Each has three times in seconds: the call's,
 * the worst delay of a 60 Hz timer during it, and the longest that a cancel took to end it. */
#include <gtensor/gtensor.h>

#define FRAME_MILLISECONDS 16
/* A cancel comes at each of this many moments, spread over the call. */
#define CANCELS 8

static GFile *file;
static GTensorModel *model;
static GHashTable *inputs;

typedef struct
{
  GCancellable *cancellable;
  gint64 last_tick;
  gint64 worst_delay;
  gint64 cancelled_at;
  gint64 ended_at;
} Call;

typedef void (*StartFunc) (Call *call);

static gboolean
on_tick (gpointer data)
{
  Call *call = data;
  gint64 now = g_get_monotonic_time ();

  call->worst_delay =
      MAX (call->worst_delay, now - call->last_tick - FRAME_MILLISECONDS * G_TIME_SPAN_MILLISECOND);
  call->last_tick = now;
  return G_SOURCE_CONTINUE;
}

static gboolean
on_cancel_time (gpointer data)
{
  Call *call = data;

  if (call->cancelled_at == 0)
    call->cancelled_at = g_get_monotonic_time ();
  g_cancellable_cancel (call->cancellable);
  return G_SOURCE_CONTINUE;
}

static void
end_call (Call *call, const GError *error)
{
  call->ended_at = g_get_monotonic_time ();
  on_tick (call);
  if (error != NULL && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    g_error ("%s", error->message);
}

static void
on_loaded (GObject *source, GAsyncResult *result, gpointer call)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GTensorModel) loaded = g_tensor_model_new_from_gfile_finish (result, &error);

  end_call (call, error);
  if (model == NULL)
    model = g_steal_pointer (&loaded);
}

static void
on_run (GObject *source, GAsyncResult *result, gpointer call)
{
  g_autoptr (GError) error = NULL;
  G_GNUC_UNUSED g_autoptr (GPtrArray) outputs = g_tensor_model_run_finish (model, result, &error);

  end_call (call, error);
}

/* An application that shows a progress bar has the loop woken for it. */
static void
on_progress (double fraction, gpointer data)
{
}

static void
start_loading (Call *call)
{
  g_tensor_model_new_from_gfile_async (file, call->cancellable, on_progress, NULL, NULL, on_loaded,
                                       call);
}

static void
start_running (Call *call)
{
  g_tensor_model_run_async (model, inputs, call->cancellable, on_progress, NULL, NULL, on_run,
                            call);
}

static Call
make_call (StartFunc start, guint cancel_milliseconds)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  Call call = { .cancellable = cancellable, .last_tick = g_get_monotonic_time () };
  guint ticker = g_timeout_add (FRAME_MILLISECONDS, on_tick, &call);
  guint canceller = g_timeout_add (cancel_milliseconds, on_cancel_time, &call);

  start (&call);
  while (call.ended_at == 0)
    g_main_context_iteration (NULL, TRUE);
  g_source_remove (ticker);
  g_source_remove (canceller);
  call.cancellable = NULL;
  return call;
}

static void
measure (StartFunc start)
{
  gint64 begun_at = g_get_monotonic_time ();
  Call whole = make_call (start, G_MAXINT);
  gint64 length = whole.ended_at - begun_at;
  gint64 worst_delay = whole.worst_delay;
  gint64 worst_cancel = 0;

  for (int i = 0; i < CANCELS; i++)
    {
      Call call = make_call (start, (guint) (length * i / CANCELS / G_TIME_SPAN_MILLISECOND));

      worst_delay = MAX (worst_delay, call.worst_delay);
      if (call.cancelled_at != 0)
        worst_cancel = MAX (worst_cancel, call.ended_at - call.cancelled_at);
    }
  g_print ("%g %g %g\n", (double) length / G_USEC_PER_SEC, (double) worst_delay / G_USEC_PER_SEC,
           (double) worst_cancel / G_USEC_PER_SEC);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  g_return_val_if_fail (argc == 3, EXIT_FAILURE);
  g_autoptr (GTensorArchive) archive = g_tensor_archive_new_from_file (argv[2], &error);
  g_assert_no_error (error);
  g_autoptr (GTensor) input = g_tensor_archive_get_tensor (archive, "arr_0", &error);
  g_assert_no_error (error);

  file = g_file_new_for_path (argv[1]);
  measure (start_loading);

  g_autoptr (GPtrArray) ports = g_tensor_model_get_inputs (model);
  inputs = g_hash_table_new (g_str_hash, g_str_equal);
  g_hash_table_insert (inputs, (char *) g_tensor_port_get_name (ports->pdata[0]), input);
  measure (start_running);
  return EXIT_SUCCESS;
}
