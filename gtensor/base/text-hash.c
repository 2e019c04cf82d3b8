#include "gtensor/base/text-hash.h"

#include <stdatomic.h>

#define PRIME G_MAXINT32

static guint32
get_point (void)
{
  static _Atomic guint32 point;

  if (point == 0)
    {
      /* A generator of its own, since an application may have seeded GLib's. */
      g_autoptr (GRand) generator = g_rand_new ();

      atomic_compare_exchange_strong (&point, &(guint32){ 0 },
                                      g_rand_int_range (generator, 256, PRIME));
    }
  return point;
}

/* A polynomial hash, evaluated at a random point modulo a prime. Two texts of n bytes collide at no
 * more than n points. */
guint
gt_text_hash (gconstpointer text)
{
  guint64 point = get_point ();
  guint64 hash = 0;

  for (const guint8 *byte = text; *byte != '\0'; byte++)
    hash = (hash + *byte) * point % PRIME;
  return hash;
}
