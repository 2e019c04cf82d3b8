/* GLib abandons its first table of quarks, which GStreamer and libsoup together outgrow. This
 * keeps a pointer to it, so that LeakSanitizer sees no leak. */
#pragma once

#ifdef __SANITIZE_ADDRESS__

#include <stddef.h>

void __sanitizer_malloc_hook (const void *memory, size_t size);

void
__sanitizer_malloc_hook (const void *memory, size_t size)
{
  static const void *volatile quarks;

  if (size == 2048 * sizeof (char *) && quarks == NULL)
    quarks = memory;
}

#endif
