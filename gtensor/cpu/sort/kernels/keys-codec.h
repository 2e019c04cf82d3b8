/* From values to keys and back. A part of keys-template.h. */
#pragma once

#include "gtensor/cpu/simd/loops.h"
#include "gtensor/cpu/sort/keys.h"

#include <string.h>

/* GT_ISA_NAME for a name that is itself a macro. */
#define GT_ISA_NAME_OF(name) GT_ISA_NAME (name)

static inline gboolean
is_nan (Key bits)
{
  return (bits & KEY_MAX) > INFINITY_BITS;
}

/* A float's bits are a sign and a magnitude. Negating the magnitude also gives both zeros one
 * key. */
static inline Key
key_of (Key bits, GtKeyOrder order)
{
  Key of_float = is_nan (bits) ? KEY_MAX : bits < 0 ? -(bits & KEY_MAX) : bits;

  return (order.is_float ? of_float : bits) ^ (Key) order.flip;
}

static inline Key
is_lossy_float (Key bits)
{
  return is_nan (bits) | (bits == KEY_MIN);
}

static gboolean
encode (gpointer to, const GtKeySource *source)
{
  GtKeySource in = *source;
  const Key *values = in.data;
  Key *keys = to;
  Key is_lossy = 0;

#pragma omp simd reduction(| : is_lossy)
  for (gint64 i = 0; i < in.count; i++)
    {
      is_lossy |= is_lossy_float (values[i]);
      keys[i] = key_of (values[i], in.order);
    }
  return is_lossy && in.order.is_float;
}

static void
decode (gpointer data, gint64 count, GtKeyOrder order)
{
  Key *keys = data;

  GT_SIMD
  for (gint64 i = 0; i < count; i++)
    {
      Key key = keys[i] ^ (Key) order.flip;

      keys[i] = order.is_float && key < 0 ? -key | KEY_MIN : key;
    }
}

static GtKeyBounds
bound (const GtKeySource *source)
{
  GtKeySource in = *source;
  const Key *values = in.data;
  Key lowest = KEY_MAX;
  Key highest = KEY_MIN;
  Key is_lossy = 0;

  for (gint64 i = 0; i < in.count; i++)
    {
      Key key = key_of (values[i], in.order);

      lowest = MIN (lowest, key);
      highest = MAX (highest, key);
      is_lossy |= in.order.is_float ? is_lossy_float (values[i]) : 0;
    }
  return (GtKeyBounds){ lowest, highest, is_lossy != 0 };
}
