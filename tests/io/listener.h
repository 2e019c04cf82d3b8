/* The caller's side of an asynchronous call. It checks what every such call promises. */
#pragma once

#include "tests/support/values.h"

typedef struct
{
  GThread *thread;
  double fraction;
  int n_reports;
  gboolean is_freed;
  GAsyncResult *result;
} Listener;

/* The arguments after the cancellable. */
#define HEARD_BY(listener) on_progress, listen_here (listener), on_freed, on_ready, listener

static inline Listener *
listen_here (Listener *listener)
{
  *listener = (Listener){ g_thread_self () };
  return listener;
}

static inline void
on_progress (double fraction, gpointer data)
{
  Listener *listener = data;

  g_assert_true (g_thread_self () == listener->thread);
  g_assert_true (listener->result == NULL && !listener->is_freed);
  g_assert_true (fraction > listener->fraction && fraction <= 1);
  listener->fraction = fraction;
  listener->n_reports++;
}

static inline void
on_freed (gpointer data)
{
  Listener *listener = data;

  g_assert_true (g_thread_self () == listener->thread && !listener->is_freed);
  listener->is_freed = TRUE;
}

static inline void
on_ready (GObject *source, GAsyncResult *result, gpointer listener)
{
  ((Listener *) listener)->result = keep_object (g_object_ref (result));
}

static inline GAsyncResult *
await (Listener *listener)
{
  GMainContext *context = g_main_context_get_thread_default ();

  g_assert_null (listener->result);
  while (listener->result == NULL)
    g_main_context_iteration (context, TRUE);
  g_assert_true (listener->is_freed);
  g_assert_false (g_main_context_iteration (context, FALSE));
  return listener->result;
}
