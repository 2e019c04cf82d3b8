/* Steps that turn the geometry of a tensor into that of a view. Dimensions are already resolved. */
#pragma once

#include "gtensor/core/tensor.h"

/* A slice as Python reads it. Bounds are clamped, so G_MININT64 and G_MAXINT64 are the open ends.
 */
typedef struct
{
  gint64 start;
  gint64 stop;
  gint64 step;
} GtSlice;

static inline GtInts
gt_geometry_sizes (const GtGeometry *view)
{
  return (GtInts){ view->sizes, view->rank };
}

/* Checks that @sizes hold @numel elements. One of −1 takes what is left. */
gboolean gt_sizes_infer (GtInts sizes, gint64 numel, GtShape *shape, GError **error);

/* Keeps @length indices, all in range, from @start and @step apart. */
void gt_geometry_keep (GtGeometry *view, int dim, gint64 start, gint64 length, gint64 step);

gboolean gt_geometry_slice (GtGeometry *view, int dim, GtSlice slice, GError **error);

/* Keeps one index, of which a negative one counts from the end. The dimension stays. */
gboolean gt_geometry_pick (GtGeometry *view, int dim, gint64 index, GError **error);

void gt_geometry_remove_dim (GtGeometry *view, int dim);

/* The rank must be below the limit. */
void gt_geometry_insert_dim (GtGeometry *view, int dim, gint64 size, gint64 stride);

/* Copies between two parts, with no element in common, that lie within @to and @from. */
void gt_copy_part (GtTensor *to, const GtGeometry *to_part, GtTensor *from,
                   const GtGeometry *from_part);

/* The error for an index that a dimension of @size does not have. */
gboolean gt_refuse_index (gint64 index, gint64 size, GError **error);
