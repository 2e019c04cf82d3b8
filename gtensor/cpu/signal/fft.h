/* Discrete Fourier transforms of any length, in O(n log n). */
#pragma once

#include <glib.h>

/* Replaces each of @n_lines lines, of @length pairs of a real and an imaginary part, with its
 * forward transform. */
gboolean gt_cpu_fft (double *lines, gint64 n_lines, gint64 length, GError **error);
