/* The error domain, and the way every layer reports a failure. */
#pragma once

#include "config.h"

#include <glib/gi18n-lib.h>
#include <inttypes.h>

/* GTensorError documents these and shares their values. */
typedef enum
{
  GT_ERROR_ARGUMENT,
  GT_ERROR_SHAPE,
  GT_ERROR_DTYPE,
  GT_ERROR_INDEX,
  GT_ERROR_LAYOUT,
  GT_ERROR_UNDEFINED,
  GT_ERROR_NOT_WRITABLE,
  GT_ERROR_NO_MEMORY,
  GT_ERROR_NOT_FOUND,
  GT_ERROR_INVALID_FILE,
  GT_ERROR_TYPE,
  GT_ERROR_STATE,
  GT_ERROR_NOT_SUPPORTED,
} GtErrorCode;

GQuark gt_error_quark (void);

/* Each sets the error and yields what the failing function returns. */
#define gt_fail(error, code, ...) (g_set_error (error, gt_error_quark (), code, __VA_ARGS__), FALSE)
#define gt_fail_null(error, code, ...)                                                             \
  (g_set_error (error, gt_error_quark (), code, __VA_ARGS__), NULL)

/* Puts the name of the failed operation in front of the message. */
void gt_error_name_operation (GError **error, const char *operation);
