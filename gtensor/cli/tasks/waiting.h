/* Waits for the library's asynchronous calls, with a progress bar if there is a terminal. */
#pragma once

#include "gtensor/cli/command.h"

typedef struct
{
  const char *activity;
  GAsyncResult *result;
  gint64 next_drawing;
  gboolean is_shown;
} Wait;

void wait_clear (Wait *wait);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Wait, wait_clear)

void wait_on_progress (double fraction, gpointer wait);
void wait_on_end (GObject *source, GAsyncResult *result, gpointer wait);

/* The last arguments of an _async call. */
#define WAITING(wait) NULL, wait_on_progress, (wait), NULL, wait_on_end, (wait)

/* Takes the bar away until its next step, so that something else can be printed. */
void wait_hide (Wait *wait);

/* Runs the main loop until that call ends, and takes the bar away. @wait keeps the result. */
GAsyncResult *wait_for (Wait *wait);
