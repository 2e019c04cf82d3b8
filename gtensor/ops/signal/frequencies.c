/* The frequencies of a spectrum's bins, and their order. */
#include "gtensor/ops/operators.h"
#include "gtensor/ops/signal/checks.h"

/* The bins from @n_positive on stand for negative frequencies. */
static GtTensor *
list_frequencies (const GtCall *call, gint64 n, double spacing, gint64 n_bins, gint64 n_positive,
                  GError **error)
{
  g_autoptr (GtTensor) bins = gt_check_positive ("n", n, error)
                                  ? gt_tensor_new (GT_FLOAT64, GT_INTS (n_bins), error)
                                  : NULL;
  if (bins == NULL)
    return NULL;

  double *frequencies = gt_tensor_data (bins);
  for (gint64 i = 0; i < n_bins; i++)
    frequencies[i] = (double) (i < n_positive ? i : i - n) / ((double) n * spacing);
  return gt_cast (bins, call->dtype, error);
}

GtTensor *
gt_fftfreq_impl (const GtCall *call, gint64 n, double d, GtDType dtype, GError **error)
{
  return list_frequencies (call, n, d, n, n - n / 2, error);
}

GtTensor *
gt_rfftfreq_impl (const GtCall *call, gint64 n, double d, GtDType dtype, GError **error)
{
  return list_frequencies (call, n, d, n / 2 + 1, n / 2 + 1, error);
}

static GtTensor *
roll_halfway (GtTensor *self, GtInts dims, int direction, GError **error)
{
  gint64 all[GT_MAX_RANK], shifts[GT_MAX_RANK];
  GtDimSet named = ~(GtDimSet) 0;

  if (dims.length > 0 && !gt_dims_resolve (dims, self->rank, &named, error))
    return NULL;
  if (self->rank == 0)
    return gt_clone (self, error);
  for (int d = 0; d < self->rank; d++)
    {
      all[d] = d;
      shifts[d] = named >> d & 1 ? direction * (self->sizes[d] / 2) : 0;
    }
  return gt_roll (self, (GtInts){ shifts, self->rank }, (GtInts){ all, self->rank }, error);
}

GtTensor *
gt_fftshift_impl (const GtCall *call, GtTensor *self, GtInts dims, GError **error)
{
  return roll_halfway (self, dims, 1, error);
}

GtTensor *
gt_ifftshift_impl (const GtCall *call, GtTensor *self, GtInts dims, GError **error)
{
  return roll_halfway (self, dims, -1, error);
}
