#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-version.h"

#include <gio/gio.h>

G_BEGIN_DECLS

/**
 * GTensorProgressFunc:
 * @fraction: how much is done, from 0 to 1
 * @user_data: (closure): the data that was passed with the function
 *
 * Hears how far an asynchronous call is.
 */
typedef void (*GTensorProgressFunc) (double fraction, gpointer user_data);

G_END_DECLS
