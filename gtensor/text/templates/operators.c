#include "gtensor/text/templates/operators.h"

#include "gtensor/text/templates/print.h"

#include <math.h>

const char *const gt_jinja_operator_names[] = {
  "==", "!=", "<", "<=", ">",  ">=", "in", "not", "+",
  "-",  "~",  "*", "/",  "//", "%",  "**", "or",  "and",
};

gssize
gt_jinja_find (GtJinja *jinja, GtJinjaValue string, GtJinjaValue part)
{
  const char *bytes = gt_jinja_bytes (string);
  const char *found = memmem (bytes, string.length, gt_jinja_bytes (part), part.length);

  gt_jinja_spend_bytes (jinja, found != NULL ? found - bytes + part.length : string.length);
  return found != NULL ? found - bytes : -1;
}

static gboolean
is_in (GtJinja *jinja, GtJinjaValue item, GtJinjaValue container)
{
  if (container.type == GT_JINJA_DICT)
    return gt_jinja_lookup (jinja, container, item) != NULL;
  if (container.type == GT_JINJA_STRING && item.type == GT_JINJA_STRING)
    return gt_jinja_find (jinja, container, item) >= 0;
  if (container.type != GT_JINJA_UNDEFINED && container.type <= GT_JINJA_STRING)
    gt_jinja_refuse (jinja, "in", container.type == GT_JINJA_STRING ? item : container);

  GtJinjaValue items = gt_jinja_iterate (jinja, container);
  for (gsize i = 0; i < items.length && gt_jinja_is_ok (jinja); i++)
    if (gt_jinja_equal (jinja, item, gt_jinja_at (items, i)))
      {
        if (container.type == GT_JINJA_GENERATOR)
          *container.cell = gt_jinja_cut (items, i + 1, items.length);
        return TRUE;
      }
  return FALSE;
}

static gboolean
holds (GtJinja *jinja, GtJinjaOperator op, GtJinjaValue a, GtJinjaValue b)
{
  if (op == GT_JINJA_EQUAL || op == GT_JINJA_NOT_EQUAL)
    return gt_jinja_equal (jinja, a, b) == (op == GT_JINJA_EQUAL);
  if (op == GT_JINJA_IN || op == GT_JINJA_NOT_IN)
    return is_in (jinja, a, b) == (op == GT_JINJA_IN);

  int order = gt_jinja_compare (jinja, a, b);
  if (order == 0)
    return op == GT_JINJA_LESS_OR_EQUAL || op == GT_JINJA_GREATER_OR_EQUAL;
  return (order < 0) == (op == GT_JINJA_LESS || op == GT_JINJA_LESS_OR_EQUAL);
}

/* FALSE if the result does not fit. */
static gboolean
calculate_integer (GtJinjaOperator op, gint64 a, gint64 b, gint64 *result)
{
  switch (op)
    {
    case GT_JINJA_ADD:
      return !__builtin_add_overflow (a, b, result);
    case GT_JINJA_SUBTRACT:
      return !__builtin_sub_overflow (a, b, result);
    case GT_JINJA_MULTIPLY:
      return !__builtin_mul_overflow (a, b, result);
    case GT_JINJA_POWER:
      for (*result = 1; b > 0; b /= 2)
        if ((b % 2 == 1 && __builtin_mul_overflow (*result, a, result))
            || (b > 1 && __builtin_mul_overflow (a, a, &a)))
          return FALSE;
      return TRUE;
    default:
      if (b == 0 || (a == G_MININT64 && b == -1))
        return FALSE;

      /* Python rounds a quotient down, and C toward zero. */
      gboolean differs = a % b != 0 && (a < 0) != (b < 0);
      *result = op == GT_JINJA_MODULO ? a % b + (differs ? b : 0) : a / b - differs;
      return TRUE;
    }
}

static double
calculate_real (GtJinjaOperator op, double a, double b)
{
  switch (op)
    {
    case GT_JINJA_ADD:
      return a + b;
    case GT_JINJA_SUBTRACT:
      return a - b;
    case GT_JINJA_MULTIPLY:
      return a * b;
    case GT_JINJA_DIVIDE:
      return a / b;
    case GT_JINJA_POWER:
      return pow (a, b);
    default:
      {
        double rest = fmod (a, b);

        rest = rest == 0 ? copysign (0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
        return op == GT_JINJA_MODULO ? rest : round ((a - rest) / b);
      }
    }
}

static GtJinjaValue
calculate (GtJinja *jinja, GtJinjaOperator op, GtJinjaValue a, GtJinjaValue b)
{
  GtJinjaValue result = gt_jinja_integer (0);
  gboolean is_valid;

  if (gt_jinja_is_integral (a) && gt_jinja_is_integral (b) && op != GT_JINJA_DIVIDE
      && (op != GT_JINJA_POWER || b.integer >= 0))
    is_valid = calculate_integer (op, a.integer, b.integer, &result.integer);
  else
    {
      result = gt_jinja_float (calculate_real (op, gt_jinja_get_real (a), gt_jinja_get_real (b)));
      is_valid = op < GT_JINJA_DIVIDE || isfinite (result.real);
    }
  if (!is_valid)
    gt_jinja_fail (jinja, GT_ERROR_ARGUMENT, _ ("“%s” overflows or divides by zero"),
                   gt_jinja_operator_names[op]);
  return result;
}

static gboolean
can_join (GtJinjaValue value)
{
  return value.type >= GT_JINJA_STRING && value.type <= GT_JINJA_TUPLE;
}

static GtJinjaValue
add (GtJinja *jinja, GtJinjaValue a, GtJinjaValue b)
{
  gboolean is_markup = a.is_markup || b.is_markup;

  if (is_markup)
    {
      a = gt_jinja_escape (jinja, a);
      b = gt_jinja_escape (jinja, b);
    }
  gt_jinja_append (jinja, &a, b);
  a.is_markup = is_markup;
  return a;
}

static GtJinjaValue
repeat (GtJinja *jinja, GtJinjaValue value, gint64 count)
{
  GtJinjaValue result = { value.type };

  for (gint64 i = 0; i < count && value.length > 0 && gt_jinja_spend (jinja, 1); i++)
    gt_jinja_append (jinja, &result, value);
  return result;
}

GtJinjaValue
gt_jinja_operate (GtJinja *jinja, GtJinjaOperator op, GtJinjaValue a, GtJinjaValue b)
{
  if (op <= GT_JINJA_NOT_IN)
    return gt_jinja_boolean (holds (jinja, op, a, b));
  if (op == GT_JINJA_CONCATENATE)
    {
      a = gt_jinja_to_string (jinja, a);
      gt_jinja_append (jinja, &a, gt_jinja_to_string (jinja, b));
      return a;
    }
  if (gt_jinja_is_number (a) && gt_jinja_is_number (b))
    return calculate (jinja, op, a, b);
  if (op == GT_JINJA_ADD && can_join (a) && a.type == b.type)
    return add (jinja, a, b);
  if (op == GT_JINJA_MULTIPLY && can_join (a) && gt_jinja_is_integral (b))
    return repeat (jinja, a, b.integer);
  if (op == GT_JINJA_MULTIPLY && can_join (b) && gt_jinja_is_integral (a))
    return repeat (jinja, b, a.integer);
  if (op == GT_JINJA_MODULO && a.type == GT_JINJA_STRING)
    return gt_jinja_refuse_unsupported (jinja, gt_jinja_string (jinja, "str % values"));

  gboolean is_first_fine = gt_jinja_is_number (a) || (op == GT_JINJA_ADD && can_join (a));
  return gt_jinja_refuse (jinja, gt_jinja_operator_names[op], is_first_fine ? b : a);
}

typedef struct
{
  GtJinja *jinja;
  GtJinjaValue keys;
  gboolean is_reversed;
} Sorting;

static int
compare_keys (gconstpointer a, gconstpointer b, gpointer data)
{
  const Sorting *sorting = data;
  const guint32 *first = sorting->is_reversed ? b : a, *second = sorting->is_reversed ? a : b;

  return gt_jinja_compare (sorting->jinja, gt_jinja_at (sorting->keys, *first),
                           gt_jinja_at (sorting->keys, *second));
}

GtJinjaValue
gt_jinja_sort (GtJinja *jinja, GtJinjaValue items, GtJinjaValue keys, gboolean is_reversed)
{
  gsize width = items.type == GT_JINJA_DICT ? 2 : 1;
  GtJinjaValue sorted = width == 2 ? GT_JINJA_EMPTY (DICT) : GT_JINJA_EMPTY (LIST);
  guint32 *order = gt_jinja_alloc (jinja, (keys.length + 1) * (guint64) sizeof *order);

  if (order == NULL
      || !gt_check_headroom (keys.length, sizeof *order, gt_work_error (&jinja->work)))
    return sorted;
  for (gsize i = 0; i < keys.length; i++)
    order[i] = i;
  g_qsort_with_data (order, keys.length, sizeof *order, compare_keys,
                     &(Sorting){ jinja, keys, is_reversed });
  for (gsize i = 0; i < keys.length * width; i++)
    gt_jinja_push (jinja, &sorted, gt_jinja_at (items, order[i / width] * width + i % width));
  return gt_jinja_is_ok (jinja) ? sorted : GT_JINJA_EMPTY (LIST);
}
