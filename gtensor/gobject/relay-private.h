/* Takes what a job streams, such as pieces of text, from its thread to the caller's signals. */
#pragma once

#include <glib.h>

typedef struct GtRelay GtRelay;

/* Gets the items that came since its last call, at least one, in their order. */
typedef void (*GtDeliverFunc) (GPtrArray *items, gpointer data);

/* @free_item frees each after its delivery. */
GtRelay *gt_relay_new (GtDeliverFunc deliver, gpointer data, GDestroyNotify free_item);

/* For an asynchronous call: items then go to the thread-default main context, and the sender never
 * waits. Otherwise they are delivered as they are sent. */
void gt_relay_attach (GtRelay *self);

/* Takes @item. */
void gt_relay_send (GtRelay *self, gpointer item);

/* On the caller's side, once the job has ended. It delivers the rest, and frees @self. */
void gt_relay_end (GtRelay *self);
