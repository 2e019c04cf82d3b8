#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/sort/search.h"
#include "gtensor/ops/operators.h"

GtTensor *
gt_nonzero_impl (const GtCall *call, GtTensor *self, GError **error)
{
  if (self->rank == 0)
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("a tensor of rank 0 has no indices"));

  g_autoptr (GtTensor) mask = gt_cpu_contiguous (self, GT_BOOL, error);
  return mask != NULL ? gt_find_nonzero (mask, error) : NULL;
}

/* Rounds to the call's dtype first, since a weak scalar may hold more than that does. */
static GtTensor *
searchable (const GtCall *call, GtTensor *tensor, GError **error)
{
  g_autoptr (GtTensor) promoted = gt_cast (tensor, call->operand_dtype, error);

  return promoted != NULL ? gt_cpu_contiguous (promoted, gt_dtype_for_keys (promoted->dtype), error)
                          : NULL;
}

static GtTensor *
search (const GtCall *call, GtTensor *sorted, GtTensor *values, GtSearch kind, GError **error)
{
  g_autoptr (GtTensor) known = searchable (call, sorted, error);
  g_autoptr (GtTensor) sought = known != NULL ? searchable (call, values, error) : NULL;
  GtTensor *results =
      sought != NULL ? gt_tensor_new (call->dtype, gt_tensor_sizes (values), error) : NULL;

  if (results != NULL)
    gt_search_run (results, known, sought, kind);
  return results;
}

static gboolean
check_lanes_match (const GtTensor *sorted, const GtTensor *values, GError **error)
{
  gsize n_outer = MAX (sorted->rank - 1, 0);

  if (sorted->rank == 1
      || (sorted->rank > 1 && values->rank == sorted->rank
          && gt_ints_equal ((GtInts){ sorted->sizes, n_outer },
                            (GtInts){ values->sizes, n_outer })))
    return TRUE;
  return gt_fail (error, GT_ERROR_SHAPE, _ ("cannot search sizes %s for values of sizes %s"),
                  GT_SIZES_TEXT (sorted), GT_SIZES_TEXT (values));
}

GtTensor *
gt_searchsorted_impl (const GtCall *call, GtTensor *self, GtTensor *values, GtSide side,
                      GtTensor *sorter, GError **error)
{
  if (!check_lanes_match (self, values, error))
    return NULL;
  if (sorter != NULL && (self->rank != 1 || sorter->rank != 1 || sorter->numel != self->numel))
    return gt_fail_null (
        error, GT_ERROR_SHAPE,
        _ ("a sorter and its tensor must have one dimension of one size, not %s and %s"),
        GT_SIZES_TEXT (sorter), GT_SIZES_TEXT (self));

  g_autoptr (GtTensor) sorted =
      sorter != NULL ? gt_index_select (self, 0, sorter, error) : gt_ref (self);
  if (sorted == NULL)
    return NULL;
  return search (call, sorted, values, side == GT_SIDE_LEFT ? GT_SEARCH_LEFT : GT_SEARCH_RIGHT,
                 error);
}

GtTensor *
gt_isin_impl (const GtCall *call, GtTensor *self, GtTensor *test_elements, gboolean invert,
              GError **error)
{
  g_autoptr (GtTensor) sorted = gt_reshape (test_elements, GT_INTS (test_elements->numel), error);

  if (sorted == NULL || !gt_replace (&sorted, gt_sort (sorted, 0, FALSE, error)))
    return NULL;
  return search (call, sorted, self, invert ? GT_SEARCH_ABSENT : GT_SEARCH_PRESENT, error);
}

static gboolean
check_bincount (const GtTensor *self, const GtTensor *weights, gint64 minlength, GError **error)
{
  if (gt_dtype_category (self->dtype) > GT_CATEGORY_INTEGER)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("only integers can be counted, not %s"),
                    gt_dtype_name (self->dtype));
  if (self->rank != 1)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("sizes %s are not of one dimension"),
                    GT_SIZES_TEXT (self));
  if (weights != NULL && !gt_ints_equal (gt_tensor_sizes (weights), gt_tensor_sizes (self)))
    return gt_fail (error, GT_ERROR_SHAPE, _ ("weights of sizes %s do not match sizes %s"),
                    GT_SIZES_TEXT (weights), GT_SIZES_TEXT (self));
  if (minlength < 0)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("there cannot be %" PRId64 " bins"), minlength);
  return TRUE;
}

/* Raises @n_bins to what the contiguous int64 @indices need. Read as unsigned, a negative one is
 * above any that can have a bin, so one pass finds both. */
static gboolean
count_bins (GtTensor *indices, gboolean are_signed, gint64 *n_bins, GError **error)
{
  GtGeometry geometry;

  gt_tensor_get_geometry (indices, &geometry);
  g_autoptr (GtTensor) largest =
      gt_tensor_new_strided (indices->storage, GT_UINT64, &geometry, error);
  if (largest == NULL || !gt_replace (&largest, gt_max (largest, GT_NO_INTS, FALSE, error)))
    return FALSE;

  guint64 value = *(const guint64 *) gt_tensor_data (largest);
  if (are_signed && (gint64) value < 0)
    return gt_fail (error, GT_ERROR_INDEX, _ ("%" PRId64 " is negative, so it has no bin"),
                    (gint64) value);
  if (value >= G_MAXINT64)
    return gt_fail (error, GT_ERROR_INDEX, _ ("%" PRIu64 " is too large to have a bin"), value);
  *n_bins = MAX (*n_bins, (gint64) value + 1);
  return TRUE;
}

GtTensor *
gt_bincount_impl (const GtCall *call, GtTensor *self, GtTensor *weights, gint64 minlength,
                  GError **error)
{
  if (!check_bincount (self, weights, minlength, error))
    return NULL;

  GtDType wide = gt_dtype_category (call->dtype) == GT_CATEGORY_FLOAT ? GT_FLOAT64 : call->dtype;
  gint64 n_bins = minlength;
  g_autoptr (GtTensor) indices = gt_cpu_contiguous (self, GT_INT64, error);
  g_autoptr (GtTensor) terms = NULL;
  g_autoptr (GtTensor) bins = NULL;

  if (indices == NULL
      || (self->numel > 0
          && !count_bins (indices, gt_dtype_info[self->dtype].is_signed, &n_bins, error))
      || (weights != NULL && !gt_replace (&terms, gt_cpu_contiguous (weights, wide, error)))
      || !gt_replace (&bins, gt_zeros (GT_INTS (n_bins), wide, GT_LAYOUT_STRIDED, error))
      || !gt_count_run (bins, indices, terms, error))
    return NULL;
  return gt_cast (bins, call->dtype, error);
}
