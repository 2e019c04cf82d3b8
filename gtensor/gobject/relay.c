#include "gtensor/base/lock.h"
#include "gtensor/gobject/relay-private.h"

struct GtRelay
{
  GSource source;
  GtDeliverFunc deliver;
  gpointer data;
  GDestroyNotify free_item;
  gboolean is_attached;
  /* NULL if nothing waits. */
  GPtrArray *pending;
  GtLock lock;
};

static void
deliver_pending (GtRelay *self)
{
  gt_lock (&self->lock);
  g_autoptr (GPtrArray) items = g_steal_pointer (&self->pending);
  gt_unlock (&self->lock);

  if (items != NULL)
    self->deliver (items, self->data);
}

static gboolean
dispatch (GSource *source, GSourceFunc callback, gpointer user_data)
{
  g_source_set_ready_time (source, -1);
  deliver_pending ((GtRelay *) source);
  return G_SOURCE_CONTINUE;
}

GtRelay *
gt_relay_new (GtDeliverFunc deliver, gpointer data, GDestroyNotify free_item)
{
  static GSourceFuncs funcs = { .dispatch = dispatch };
  GtRelay *self = (GtRelay *) g_source_new (&funcs, sizeof *self);

  self->deliver = deliver;
  self->data = data;
  self->free_item = free_item;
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
  if (self->pending == NULL)
    self->pending = g_ptr_array_new_with_free_func (self->free_item);
  g_ptr_array_add (self->pending, item);
  gt_unlock (&self->lock);

  if (self->is_attached)
    g_source_set_ready_time (&self->source, 0);
  else
    deliver_pending (self);
}

void
gt_relay_end (GtRelay *self)
{
  if (self->is_attached)
    g_source_destroy (&self->source);
  deliver_pending (self);
  g_source_unref (&self->source);
}
