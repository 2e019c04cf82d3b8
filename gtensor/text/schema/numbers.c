#include "gtensor/text/schema/numbers.h"

#include "gtensor/base/allocator.h"

#include <math.h>

/* 2⁵³ − 1, up to which JavaScript reads integers exactly. */
#define MAX_WHOLE G_GINT64_CONSTANT (9007199254740991)
#define MAX_WHOLE_DIGITS 16
#define MAX_FRACTION_DIGITS 18
#define ONE G_GINT64_CONSTANT (1000000000000000000)
#define MAX_EXPONENT_DIGITS 2

enum
{
  WHOLE,
  FRACTION,
  EXPONENT,
  SIGNED_EXPONENT,
};

/* What a 1 is worth at this place after the point. */
static gint64
get_unit (int place)
{
  gint64 unit = 1;

  for (; place < MAX_FRACTION_DIGITS; place++)
    unit *= 10;
  return unit;
}

/* The shortest decimal that is read as @x, or else the next one in the @direction of 1 or -1. */
static GtDecimal
to_decimal (double x, int direction)
{
  char text[MAX_WHOLE_DIGITS + MAX_FRACTION_DIGITS + 2], format[8], *point;
  double read;
  int n_digits = 0;

  do
    {
      g_snprintf (format, sizeof format, "%%.%df", ++n_digits);
      read = g_ascii_strtod (g_ascii_formatd (text, sizeof text, format, x), NULL);
    }
  while (read != x && n_digits < MAX_FRACTION_DIGITS);

  GtDecimal decimal = { .whole = g_ascii_strtoll (text, &point, 10) };
  decimal.fraction = g_ascii_strtoll (point + 1, NULL, 10) * get_unit (n_digits);
  /* Only a number below 1 can need more digits, so this never carries. */
  if (direction > 0 ? read < x : read > x)
    decimal.fraction += direction;
  return decimal;
}

static GtMagnitudes
get_magnitudes (double low, double high, gboolean is_integer)
{
  /* The first double above 0 stands for an exclusive bound of 0. */
  gboolean allows_exponent = !is_integer && low <= nextafter (0, 1) && isinf (high);

  low = low > 0 ? low : 0;
  high = MIN (high, (double) MAX_WHOLE);
  if (low > high)
    return (GtMagnitudes){ .exists = FALSE };
  return (GtMagnitudes){ to_decimal (low, 1), to_decimal (fabs (high), -1), TRUE, allows_exponent };
}

GtNumberRange
gt_number_range_for (double minimum, double maximum, gboolean is_integer)
{
  GtNumberRange range = { .is_integer = is_integer };

  if (is_integer)
    {
      minimum = ceil (minimum);
      maximum = floor (maximum);
    }
  range.positive = get_magnitudes (minimum, maximum, is_integer);
  if (minimum < 0)
    range.negative =
        get_magnitudes (is_integer ? MAX (-maximum, 1) : -maximum, -minimum, is_integer);
  return range;
}

static const GtMagnitudes *
select_sign (const GtNumberPrefix *self, const GtNumberRange *range)
{
  return self->is_negative ? &range->negative : &range->positive;
}

static gboolean
push_digit (GtNumberPrefix *self, int digit)
{
  self->n_digits++;
  if (self->part == WHOLE)
    {
      gboolean follows_zero = self->n_digits > 1 && self->value.whole == 0;

      self->value.whole = self->value.whole * 10 + digit;
      return !follows_zero && self->n_digits <= MAX_WHOLE_DIGITS;
    }
  if (self->part != FRACTION)
    return self->n_digits <= MAX_EXPONENT_DIGITS;
  self->value.fraction += digit * get_unit (self->n_digits);
  return self->n_digits <= MAX_FRACTION_DIGITS;
}

gboolean
gt_number_prefix_push (GtNumberPrefix *self, const GtNumberRange *range, char byte)
{
  gboolean has_digits = self->n_digits > 0;

  if (g_ascii_isdigit (byte))
    return push_digit (self, byte - '0');

  if (byte == '-' && self->part == WHOLE && !has_digits && !self->is_negative)
    self->is_negative = TRUE;
  else if (byte == '.' && self->part == WHOLE && has_digits && !range->is_integer)
    self->part = FRACTION;
  else if ((byte == 'e' || byte == 'E') && self->part < EXPONENT
           && select_sign (self, range)->allows_exponent
           && gt_number_prefix_measure (self, range) == 0)
    self->part = EXPONENT;
  else if ((byte == '-' || byte == '+') && self->part == EXPONENT && !has_digits)
    self->part = SIGNED_EXPONENT;
  else
    return FALSE;
  self->n_digits = 0;
  return TRUE;
}

/* The fewest digits to add to the @n_digits after the point. */
static gint64
measure_fraction (GtDecimal value, int n_digits, const GtMagnitudes *range)
{
  gint64 low = value.fraction, high = low + get_unit (n_digits) - 1;

  if (value.whole == range->low.whole)
    low = MAX (low, range->low.fraction);
  if (value.whole == range->high.whole)
    high = MIN (high, range->high.fraction);
  for (int place = MAX (n_digits, 1); place <= MAX_FRACTION_DIGITS; place++)
    if (gt_round_up (low, get_unit (place)) <= high)
      return place - n_digits;
  return GT_NEVER;
}

/* Each further digit gives an interval of whole parts. Only the lowest that the range has can need
 * a fraction. */
static gint64
measure_whole (gint64 whole, const GtMagnitudes *range)
{
  gint64 fewest = GT_NEVER;

  for (gint64 n = 0, low = whole, high = whole; low <= range->high.whole;
       n++, low *= 10, high = high * 10 + 9)
    {
      gint64 highest = MIN (high, range->high.whole);

      if (highest >= range->low.whole + (range->low.fraction > 0))
        return MIN (fewest, n);
      if (highest == range->low.whole)
        fewest = n + 1 + measure_fraction ((GtDecimal){ .whole = highest }, 0, range);
      if (whole == 0)
        break;
    }
  return MIN (fewest, GT_NEVER);
}

static gint64
measure_magnitude (const GtMagnitudes *range)
{
  gint64 fewest = GT_NEVER;

  for (int digit = 0; range->exists && digit < 10; digit++)
    fewest = MIN (fewest, 1 + measure_whole (digit, range));
  return fewest;
}

gint64
gt_number_prefix_measure (const GtNumberPrefix *self, const GtNumberRange *range)
{
  const GtMagnitudes *magnitudes = select_sign (self, range);

  if (self->part == WHOLE && self->n_digits == 0)
    return self->is_negative
               ? measure_magnitude (magnitudes)
               : MIN (measure_magnitude (magnitudes), 1 + measure_magnitude (&range->negative));
  if (!magnitudes->exists)
    return GT_NEVER;
  if (self->part == WHOLE)
    return measure_whole (self->value.whole, magnitudes);
  if (self->part != FRACTION)
    return self->n_digits == 0;
  return self->value.whole >= magnitudes->low.whole
             ? measure_fraction (self->value, self->n_digits, magnitudes)
             : GT_NEVER;
}
