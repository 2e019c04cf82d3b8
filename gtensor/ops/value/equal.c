#include "gtensor/ops/value/equal.h"

#include "gtensor/cpu/sparse/entries.h"
#include "gtensor/cpu/sparse/sparse.h"
#include "gtensor/ops/operators.h"

static gboolean
compare_dense (GtTensor *a, GtTensor *b, gboolean *is_equal, GError **error)
{
  g_autoptr (GtTensor) matches = gt_eq (a, b, error);
  g_autoptr (GtTensor) all = matches != NULL ? gt_all (matches, GT_NO_INTS, FALSE, error) : NULL;

  *is_equal = all != NULL && *(const guint8 *) gt_tensor_data (all);
  return all != NULL;
}

/* The canonical form: coalesced, with no zeros and no dense dimensions. */
static gboolean
read_canonical (GtEntries *entries, const GtTensor *sparse, GError **error)
{
  return gt_entries_read (entries, sparse, sparse->rank, error) && gt_entries_merge (entries, error)
         && gt_entries_drop_zeros (entries, error);
}

static gboolean
compare_sparse (const GtTensor *a, const GtTensor *b, gboolean *is_equal, GError **error)
{
  g_auto (GtEntries) left = { 0 };
  g_auto (GtEntries) right = { 0 };

  if (!read_canonical (&left, a, error) || !read_canonical (&right, b, error))
    return FALSE;
  return !gt_ints_equal ((GtInts){ left.keys, left.count }, (GtInts){ right.keys, right.count })
         || compare_dense (left.values, right.values, is_equal, error);
}

gboolean
gt_tensor_equal (GtTensor *a, GtTensor *b, gboolean *is_equal, GError **error)
{
  *is_equal = FALSE;
  if (!gt_tensor_check_defined (a, error) || !gt_tensor_check_defined (b, error))
    return FALSE;
  if (!gt_ints_equal (gt_tensor_sizes (a), gt_tensor_sizes (b)))
    return TRUE;
  if (gt_tensor_is_sparse (a) && gt_tensor_is_sparse (b))
    return compare_sparse (a, b, is_equal, error);

  g_autoptr (GtTensor) left = gt_cpu_densify (a, error);
  g_autoptr (GtTensor) right = left != NULL ? gt_cpu_densify (b, error) : NULL;
  return right != NULL && compare_dense (left, right, is_equal, error);
}
