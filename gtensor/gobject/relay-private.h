/* Takes what a job streams, such as pieces of text, from its thread to the caller's signals. */
#pragma once

#include <glib.h>

typedef struct GtRelay GtRelay;

/* Takes what waits. A signal's handler may run a main loop in which the job ends, so it holds a
 * reference to whatever it uses of @data. */
typedef void (*GtDeliverFunc) (GtRelay *relay, gpointer data);

GtRelay *gt_relay_new (GtDeliverFunc deliver, gpointer data);

/* For an asynchronous call: items then go to the thread-default main context, and the sender never
 * waits. Otherwise they are delivered as they are sent. */
void gt_relay_attach (GtRelay *self);

/* Takes @item. */
void gt_relay_send (GtRelay *self, gpointer item);

/* The oldest item, or NULL. */
gpointer gt_relay_take (GtRelay *self);

/* On the caller's side, once the job has ended. It delivers the rest, and frees @self. */
void gt_relay_end (GtRelay *self);
