/* Times a call from C, as worker.py does from Python. */
#pragma once

#include <glib.h>

typedef void (*TimedFunc) (gpointer data);

/* The median time of one call in seconds, from calling it for about @seconds. */
double median_time (TimedFunc call, gpointer data, double seconds);
