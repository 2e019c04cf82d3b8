/* What an operator expects of its inputs. Errors name the input, and one that is left out passes.
 */
#pragma once

#include "gtensor/model/step.h"

typedef enum
{
  /* Anything but complex numbers. */
  GT_ANY_REAL,
  GT_ANY_FLOAT,
  GT_ANY_INTEGER,
  /* int8 or uint8. */
  GT_ANY_8_BIT,
} GtDTypeSet;

typedef struct
{
  GtDTypeSet dtypes;
  /* The exact rank, or the lowest. 0 allows any. */
  gint16 rank, min_rank;
} GtInputSpec;

typedef struct
{
  const GtInputSpec *values;
  int length;
} GtInputSpecs;

#define GT_INPUTS(...)                                                                             \
  ((GtInputSpecs){ (const GtInputSpec[]){ __VA_ARGS__ },                                           \
                   sizeof ((GtInputSpec[]){ __VA_ARGS__ }) / sizeof (GtInputSpec) })

/* Checks the first inputs, one for each of @specs, as in
 * GT_INPUTS ({ GT_ANY_FLOAT, .min_rank = 3 }, { GT_ANY_INTEGER }). */
gboolean gt_step_expect (const GtStep *step, GtInputSpecs specs, GError **error);

gboolean gt_step_expect_sizes (const GtStep *step, int index, GtInts sizes, GError **error);

gboolean gt_step_expect_dtype (const GtStep *step, int index, GtDType dtype, GError **error);

/* Checks that input @index has the dtype of input @model, which is not left out. */
gboolean gt_step_expect_dtype_of (const GtStep *step, int index, int model, GError **error);

/* Checks that the attribute @name, if the node has it, is not below @least. */
gboolean gt_node_expect_at_least (const GtNode *node, const char *name, gint64 least,
                                  GError **error);
