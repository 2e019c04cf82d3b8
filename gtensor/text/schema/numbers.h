/* JSON numbers within bounds, read one byte at a time. */
#pragma once

#include <glib.h>

/* The length of what cannot be written. */
#define GT_NEVER ((gint64) G_MAXINT32)

/* The fraction is in units of 10⁻¹⁸. */
typedef struct
{
  gint64 whole, fraction;
} GtDecimal;

/* The magnitudes that numbers of one sign may have, ends included. */
typedef struct
{
  GtDecimal low, high;
  gboolean exists;
  /* Only where no exponent could break a bound. */
  gboolean allows_exponent;
} GtMagnitudes;

typedef struct
{
  GtMagnitudes positive, negative;
  gboolean is_integer;
} GtNumberRange;

/* Starts zeroed. */
typedef struct
{
  GtDecimal value;
  guint8 part;
  /* In that part. */
  guint8 n_digits;
  guint8 is_negative;
} GtNumberPrefix;

/* The bounds are inclusive, and may be infinite. */
GtNumberRange gt_number_range_for (double minimum, double maximum, gboolean is_integer);

/* FALSE if the syntax has no place for @byte. */
gboolean gt_number_prefix_push (GtNumberPrefix *self, const GtNumberRange *range, char byte);

/* The fewest bytes that make it a number in the range, or GT_NEVER. */
gint64 gt_number_prefix_measure (const GtNumberPrefix *self, const GtNumberRange *range);
