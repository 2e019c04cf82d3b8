#include "gtensor/core/shape.h"

#include "gtensor/base/dtype.h"
#include "gtensor/base/error.h"

GtIntsText
gt_ints_format (GtInts ints)
{
  GtIntsText result = { "[" };
  gsize used = 1;

  for (gsize i = 0; i < MIN (ints.length, GT_MAX_RANK); i++)
    used += g_snprintf (result.text + used, sizeof result.text - used, "%s%" PRId64,
                        i > 0 ? ", " : "", ints.values[i]);
  g_strlcat (result.text, ints.length > GT_MAX_RANK ? ", ...]" : "]", sizeof result.text);
  return result;
}

gboolean
gt_rank_check (gsize rank, GError **error)
{
  if (rank > GT_MAX_RANK)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("rank %zu is above the limit of %d"), rank,
                    GT_MAX_RANK);
  return TRUE;
}

gboolean
gt_sizes_check (GtInts sizes, GError **error)
{
  gint64 bytes = GT_MAX_ITEM_SIZE;

  if (!gt_rank_check (sizes.length, error))
    return FALSE;
  for (gsize d = 0; d < sizes.length; d++)
    {
      if (sizes.values[d] < 0)
        return gt_fail (error, GT_ERROR_SHAPE, _ ("sizes %s include a negative one"),
                        GT_TEXT (sizes));
      if (__builtin_mul_overflow (bytes, MAX (sizes.values[d], 1), &bytes))
        return gt_fail (error, GT_ERROR_SHAPE, _ ("sizes %s are too large"), GT_TEXT (sizes));
    }
  return TRUE;
}

gboolean
gt_shape_broadcast (GtShape *shape, GtInts sizes, GError **error)
{
  int rank = MAX (shape->rank, (int) sizes.length);
  gint64 result[GT_MAX_RANK];

  for (int from_end = 1; from_end <= rank; from_end++)
    {
      gint64 a = from_end <= shape->rank ? shape->sizes[shape->rank - from_end] : 1;
      gint64 b = from_end <= (int) sizes.length ? sizes.values[sizes.length - from_end] : 1;

      if (a != b && a != 1 && b != 1)
        return gt_fail (error, GT_ERROR_SHAPE, _ ("sizes %s and %s do not broadcast"),
                        GT_TEXT (gt_shape_sizes (shape)), GT_TEXT (sizes));
      result[rank - from_end] = a == 1 ? b : a;
    }
  gt_shape_init (shape, (GtInts){ result, rank });
  return TRUE;
}

gboolean
gt_sizes_broadcast_to (GtInts sizes, GtInts target)
{
  if (sizes.length > target.length)
    return FALSE;
  for (gsize d = 0; d < sizes.length; d++)
    if (sizes.values[d] != 1 && sizes.values[d] != target.values[target.length - sizes.length + d])
      return FALSE;
  return TRUE;
}

gboolean
gt_dim_resolve (gint64 *dim, int rank, GError **error)
{
  if (*dim < -rank || *dim >= rank)
    return gt_fail (error, GT_ERROR_INDEX, _ ("dimension %" PRId64 " is out of range for rank %d"),
                    *dim, rank);
  if (*dim < 0)
    *dim += rank;
  return TRUE;
}

gboolean
gt_dims_resolve (GtInts dims, int rank, GtDimSet *set, GError **error)
{
  *set = 0;
  for (gsize i = 0; i < dims.length; i++)
    {
      gint64 dim = dims.values[i];

      if (!gt_dim_resolve (&dim, rank, error))
        return FALSE;
      if (*set & 1U << dim)
        return gt_fail (error, GT_ERROR_ARGUMENT, _ ("dimensions %s name one dimension twice"),
                        GT_TEXT (dims));
      *set |= 1U << dim;
    }
  return TRUE;
}
