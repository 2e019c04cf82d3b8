#include "gtensor/model/defaults.h"

#include "gtensor/core/overlap.h"

#include <stdatomic.h>

struct GtDefault
{
  GtObject object;
  /* NULL while only the packed weights are kept. */
  GtTensor *_Atomic value;
  GtDType dtype;
  GtShape shape;
  GtPackedWeights *packed;
  /* Of the view that was packed. */
  GtGeometry geometry;
};

static void
default_dispose (GtObject *object)
{
  gt_unref (((GtDefault *) object)->value);
  gt_unref (((GtDefault *) object)->packed);
}

GtDefault *
gt_default_new (GtTensor *value)
{
  static const GtObjectClass klass = { .dispose = default_dispose };
  GtDefault *self = gt_object_new0 (&klass, sizeof *self);

  self->value = gt_ref (value);
  self->dtype = value->dtype;
  gt_shape_init (&self->shape, gt_tensor_sizes (value));
  return self;
}

void
gt_default_note_packing (GtDefault *self, const GtTensor *weight, GtPackedWeights *packed)
{
  const GtTensor *value = self->value;

  /* The value can be restored only if the view covers each of its elements exactly once. */
  if (value == NULL || value->storage != weight->storage || value->dtype != weight->dtype
      || !value->is_contiguous || gt_tensor_n_bytes (value) != value->storage->n_bytes
      || value->numel != weight->numel || !gt_tensor_check_no_self_overlap (weight, NULL))
    return;
  self->packed = gt_ref (packed);
  gt_tensor_get_geometry (weight, &self->geometry);
  gt_unref (atomic_exchange (&self->value, NULL));
}

/* Threads that come here together each do the work, and one result is kept. */
GtTensor *
gt_default_get (GtDefault *self, GError **error)
{
  if (self->value != NULL)
    return gt_ref (self->value);

  g_autoptr (GtTensor) value = gt_tensor_new (self->dtype, gt_shape_sizes (&self->shape), error);
  g_autoptr (GtTensor) weight =
      value != NULL ? gt_tensor_new_view (value, &self->geometry, error) : NULL;
  GtTensor *none = NULL;
  if (weight == NULL)
    return NULL;

  gt_packed_weights_unpack (self->packed, weight);
  if (atomic_compare_exchange_strong (&self->value, &none, value))
    value = NULL;
  return gt_ref (self->value);
}
