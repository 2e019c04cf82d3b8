/* Values as text for people, much as Python would write them. */
#pragma once

#include "gtensor/core/value/value.h"

/* A small value that shares its parts can have a vast text. Past this, the rest shows as "...". */
#define GT_PRINT_MAX_BYTES ((gsize) 16 << 20)

/* A container inside itself shows as "..." between its brackets. */
char *gt_value_to_string (const GtValue *value);

/* The fewest digits that read back as @real, written so that it does not look like an integer. */
void gt_append_double (GString *text, double real);
