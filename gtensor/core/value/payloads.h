/* The reference-counted payloads of values that are not containers. They are immutable. */
#pragma once

#include "gtensor/core/value/value.h"

typedef struct GtComplex
{
  GtObject object;
  double parts[2]; /* real, imaginary */
} GtComplex;

static inline gboolean
gt_complex_equal (const GtComplex *a, const GtComplex *b)
{
  return a->parts[0] == b->parts[0] && a->parts[1] == b->parts[1];
}

typedef struct GtString
{
  GtObject object;
  char *text;
  guint hash;
} GtString;

typedef struct GtEnum
{
  GtObject object;
  char *type_name;
  char *name;
  gint64 number;
} GtEnum;

typedef struct GtBlob
{
  GtObject object;
  char *type_name;
  GBytes *bytes;
} GtBlob;

typedef struct GtCapsule
{
  GtObject object;
  gpointer pointer;
  GDestroyNotify destroy;
} GtCapsule;

typedef struct GtForeign
{
  GtObject object;
  /* A GObject or a boxed instance, which is how a language lends its own objects. Not NULL. */
  GValue held;
} GtForeign;

GtValue gt_value_new_complex (double real, double imaginary);
GtValue gt_value_new_string (const char *text);
GtValue gt_value_new_enum (const char *type_name, const char *name, gint64 number);
GtValue gt_value_new_blob (const char *type_name, GBytes *bytes);

/* @destroy may be NULL. */
GtValue gt_value_new_capsule (gpointer pointer, GDestroyNotify destroy);

/* A Foreign or an RRef with its own reference to, or copy of, @instance. NULL gives a null value.
 */
GtValue gt_value_new_foreign (GtTag tag, GType type, gpointer instance);
