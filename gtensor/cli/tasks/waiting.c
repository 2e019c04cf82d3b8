#include "gtensor/cli/tasks/waiting.h"

#include <unistd.h>

#define BAR_CELLS 30
#define DRAWING_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)
#define CLEAR_LINE "\r\033[K"

void
wait_clear (Wait *wait)
{
  g_clear_object (&wait->result);
}

void
wait_on_progress (double fraction, gpointer data)
{
  Wait *wait = data;
  gint64 now = g_get_monotonic_time ();

  if (now < wait->next_drawing || !isatty (STDERR_FILENO)
      || g_strcmp0 (g_getenv ("TERM"), "dumb") == 0)
    return;

  g_autofree char *done = g_strnfill ((gsize) (fraction * BAR_CELLS), '#');
  g_printerr (CLEAR_LINE "%s [%-*s] %3.0f%%", wait->activity, BAR_CELLS, done, 100 * fraction);
  wait->is_shown = TRUE;
  wait->next_drawing = now + DRAWING_INTERVAL;
}

void
wait_on_end (GObject *source, GAsyncResult *result, gpointer wait)
{
  ((Wait *) wait)->result = g_object_ref (result);
}

void
wait_hide (Wait *wait)
{
  if (wait->is_shown)
    g_printerr (CLEAR_LINE);
  wait->is_shown = FALSE;
  wait->next_drawing = 0;
}

GAsyncResult *
wait_for (Wait *wait)
{
  while (wait->result == NULL)
    g_main_context_iteration (NULL, TRUE);
  wait_hide (wait);
  return wait->result;
}
