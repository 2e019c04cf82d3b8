/* Arithmetic on sizes, strides and dimension numbers. */
#pragma once

#include <glib.h>

#define GT_MAX_RANK 16

/* A borrowed list of integers: sizes, strides or dimensions. */
typedef struct
{
  const gint64 *values;
  gsize length;
} GtInts;

#define GT_INTS(...)                                                                               \
  ((GtInts){ (const gint64[]){ __VA_ARGS__ },                                                      \
             sizeof ((gint64[]){ __VA_ARGS__ }) / sizeof (gint64) })
#define GT_NO_INTS ((GtInts){ NULL, 0 })

/* Sizes that are being computed. */
typedef struct
{
  int rank;
  gint64 sizes[GT_MAX_RANK];
} GtShape;

/* Bit d stands for dimension d. */
typedef guint32 GtDimSet;

static inline GtInts
gt_shape_sizes (const GtShape *shape)
{
  return (GtInts){ shape->sizes, shape->rank };
}

/* @sizes has at most GT_MAX_RANK entries. */
static inline void
gt_shape_init (GtShape *shape, GtInts sizes)
{
  shape->rank = (int) sizes.length;
  for (gsize d = 0; d < sizes.length; d++)
    shape->sizes[d] = sizes.values[d];
}

static inline gboolean
gt_ints_equal (GtInts a, GtInts b)
{
  if (a.length != b.length)
    return FALSE;
  for (gsize i = 0; i < a.length; i++)
    if (a.values[i] != b.values[i])
      return FALSE;
  return TRUE;
}

/* For sizes that gt_sizes_check() has passed. */
static inline gint64
gt_ints_product (GtInts ints)
{
  gint64 product = 1;

  for (gsize i = 0; i < ints.length; i++)
    product *= ints.values[i];
  return product;
}

typedef struct
{
  char text[GT_MAX_RANK * 22 + 8];
} GtIntsText;

GtIntsText gt_ints_format (GtInts ints);

/* "[2, 3]" for a message. The text lasts until the end of the statement. */
#define GT_TEXT(ints) (gt_ints_format (ints).text)

gboolean gt_rank_check (gsize rank, GError **error);

/* Refuses a rank past the limit, negative sizes, and sizes whose bytes no 64-bit offset reaches. */
gboolean gt_sizes_check (GtInts sizes, GError **error);

static inline void
gt_default_strides (GtInts sizes, gint64 *strides)
{
  gint64 stride = 1;

  for (gsize d = sizes.length; d-- > 0;)
    {
      strides[d] = stride;
      stride *= MAX (sizes.values[d], 1);
    }
}

/* Widens @shape to what it and @sizes broadcast to. */
gboolean gt_shape_broadcast (GtShape *shape, GtInts sizes, GError **error);

gboolean gt_sizes_broadcast_to (GtInts sizes, GtInts target);

/* Checks a dimension number, and counts a negative one from the end. */
gboolean gt_dim_resolve (gint64 *dim, int rank, GError **error);

/* The same for a list without repeats. */
gboolean gt_dims_resolve (GtInts dims, int rank, GtDimSet *set, GError **error);
