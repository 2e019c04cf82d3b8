#include <glib.h>

typedef gint64 Key;
typedef guint64 UnsignedKey;
typedef double Real;

#define KEY_MIN G_MININT64
#define KEY_MAX G_MAXINT64
#define INFINITY_BITS 0x7ff0000000000000
#define KERNEL_NAME gt_kernel_keys64

#include "gtensor/cpu/sort/kernels/keys-template.h"
