#include "gtensor/core/value/payloads.h"

GtValue
gt_value_new_complex (double real, double imaginary)
{
  static const GtObjectClass klass = { .dispose = NULL };
  GtComplex *number = gt_object_new (&klass, sizeof *number);

  number->parts[0] = real;
  number->parts[1] = imaginary;
  return gt_value_take (GT_TAG_COMPLEX, number);
}

static void
string_dispose (GtObject *object)
{
  g_free (((GtString *) object)->text);
}

GtValue
gt_value_new_string (const char *text)
{
  static const GtObjectClass klass = { .dispose = string_dispose };
  GtString *string = gt_object_new (&klass, sizeof *string);

  string->text = g_strdup (text);
  string->hash = g_str_hash (text);
  return gt_value_take (GT_TAG_STRING, string);
}

static void
enum_dispose (GtObject *object)
{
  GtEnum *member = (GtEnum *) object;

  g_free (member->type_name);
  g_free (member->name);
}

GtValue
gt_value_new_enum (const char *type_name, const char *name, gint64 number)
{
  static const GtObjectClass klass = { .dispose = enum_dispose };
  GtEnum *member = gt_object_new (&klass, sizeof *member);

  member->type_name = g_strdup (type_name);
  member->name = g_strdup (name);
  member->number = number;
  return gt_value_take (GT_TAG_ENUM, member);
}

static void
blob_dispose (GtObject *object)
{
  GtBlob *blob = (GtBlob *) object;

  g_free (blob->type_name);
  g_bytes_unref (blob->bytes);
}

GtValue
gt_value_new_blob (const char *type_name, GBytes *bytes)
{
  static const GtObjectClass klass = { .dispose = blob_dispose };
  GtBlob *blob = gt_object_new (&klass, sizeof *blob);

  blob->type_name = g_strdup (type_name);
  blob->bytes = g_bytes_ref (bytes);
  return gt_value_take (GT_TAG_BLOB, blob);
}

static void
capsule_dispose (GtObject *object)
{
  GtCapsule *capsule = (GtCapsule *) object;

  if (capsule->destroy != NULL)
    capsule->destroy (capsule->pointer);
}

GtValue
gt_value_new_capsule (gpointer pointer, GDestroyNotify destroy)
{
  static const GtObjectClass klass = { .dispose = capsule_dispose };
  GtCapsule *capsule = gt_object_new (&klass, sizeof *capsule);

  capsule->pointer = pointer;
  capsule->destroy = destroy;
  return gt_value_take (GT_TAG_CAPSULE, capsule);
}

static void
foreign_dispose (GtObject *object)
{
  g_value_unset (&((GtForeign *) object)->held);
}

GtValue
gt_value_new_foreign (GtTag tag, GType type, gpointer instance)
{
  static const GtObjectClass klass = { .dispose = foreign_dispose };

  if (instance == NULL)
    return gt_value_take (tag, NULL);

  GtForeign *foreign = gt_object_new (&klass, sizeof *foreign);
  foreign->held = (GValue) G_VALUE_INIT;
  if (G_TYPE_IS_BOXED (type))
    g_value_set_boxed (g_value_init (&foreign->held, type), instance);
  else
    g_value_set_object (g_value_init (&foreign->held, G_OBJECT_TYPE (instance)), instance);
  return gt_value_take (tag, foreign);
}
