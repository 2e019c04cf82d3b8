#include "gtensor/base/lock.h"
#include "gtensor/gobject/relay-private.h"

struct GtRelay
{
  GSource source;
  GtDeliverFunc deliver;
  gpointer data;
  gboolean is_attached;
  GQueue pending;
  GtLock lock;
};

static gboolean
dispatch (GSource *source, GSourceFunc callback, gpointer user_data)
{
  GtRelay *self = (GtRelay *) source;

  g_source_set_ready_time (source, -1);
  self->deliver (self, self->data);
  return G_SOURCE_CONTINUE;
}

GtRelay *
gt_relay_new (GtDeliverFunc deliver, gpointer data)
{
  static GSourceFuncs funcs = { .dispatch = dispatch };
  GtRelay *self = (GtRelay *) g_source_new (&funcs, sizeof *self);

  self->deliver = deliver;
  self->data = data;
  return self;
}

void
gt_relay_attach (GtRelay *self)
{
  self->is_attached = TRUE;
  /* Below drawing, which a slow handler would otherwise starve. */
  g_source_set_priority (&self->source, G_PRIORITY_DEFAULT_IDLE);
  g_source_attach (&self->source, g_main_context_get_thread_default ());
}

void
gt_relay_send (GtRelay *self, gpointer item)
{
  gt_lock (&self->lock);
  g_queue_push_tail (&self->pending, item);
  gt_unlock (&self->lock);

  if (self->is_attached)
    g_source_set_ready_time (&self->source, 0);
  else
    self->deliver (self, self->data);
}

gpointer
gt_relay_take (GtRelay *self)
{
  g_autoptr (GtLock) lock = gt_lock (&self->lock);

  return g_queue_pop_head (&self->pending);
}

void
gt_relay_end (GtRelay *self)
{
  if (self->is_attached)
    g_source_destroy (&self->source);
  self->deliver (self, self->data);
  g_source_unref (&self->source);
}
