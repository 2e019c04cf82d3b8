#include <glib.h>

typedef gint32 Key;
typedef guint32 UnsignedKey;
typedef float Real;

#define KEY_MIN G_MININT32
#define KEY_MAX G_MAXINT32
#define INFINITY_BITS 0x7f800000
#define KERNEL_NAME gt_kernel_keys32

#include "gtensor/cpu/sort/kernels/keys-template.h"
