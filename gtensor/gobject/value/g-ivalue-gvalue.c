#include "gtensor/gobject/value/g-ivalue-gvalue.h"

#include "gtensor/core/value/container.h"
#include "gtensor/core/value/payloads.h"
#include "gtensor/gobject/g-tensor-enum-types.h"
#include "gtensor/gobject/tensor/generator-private.h"
#include "gtensor/gobject/value/g-ivalue-objects.h"
#include "gtensor/gobject/value/g-ivalue-variant.h"
#include "gtensor/gobject/value/ivalue-private.h"

/**
 * SECTION:g-ivalue-gvalue
 * @title: Values and GValue
 * @short_description: Conversion to and from GObject’s own container
 *
 * PyGObject puts any Python object into a #GValue, and takes it out again. So in Python these two
 * functions also convert numbers and strings, and keep any other object in a Foreign.
 */

static GIValue *
from_object (gpointer object)
{
  if (G_IS_IVALUE (object))
    return g_ivalue_copy (object);
  if (G_IS_TENSOR (object))
    return g_ivalue_new_tensor (object);
  if (G_IS_STORAGE (object))
    return g_ivalue_new_storage (object);
  if (G_IS_TENSOR_GENERATOR (object))
    return g_ivalue_new_generator (object);
  if (G_IS_TENSOR_QUANTIZER (object))
    return g_ivalue_new_quantizer (object);
  if (G_IS_TENSOR_FUTURE (object))
    return g_ivalue_new_future (object);
  return G_IS_TENSOR_RREF (object) ? g_ivalue_new_rref (object) : g_ivalue_new_foreign (object);
}

static gboolean
from_strings (const char *const *strings, GtValue *result, GError **error)
{
  g_autoptr (GArray) items = gt_value_array_new ();

  for (; *strings != NULL; strings++)
    gt_value_array_add (items, gt_value_new_string (*strings));
  return gt_value_new_list (GT_TAG_STRING, (GtValue *) items->data, items->len, result, error);
}

static gboolean
from_enum (GType type, int number, GtValue *result, GError **error)
{
  g_autoptr (GTypeClass) klass = g_type_class_ref (type);
  const GEnumValue *member = g_enum_get_value (G_ENUM_CLASS (klass), number);

  if (member == NULL)
    /* Translators: %s is the name of an argument or of an enum. */
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("%d is not a valid “%s”"), number,
                    g_type_name (type));
  *result = type == G_TYPE_TENSOR_DEVICE
                ? GT_DEVICE_VALUE (number)
                : gt_value_new_enum (g_type_name (type), member->value_nick, number);
  return TRUE;
}

static gboolean
from_number (const GValue *gvalue, GtValue *result, GError **error)
{
  GType type = G_VALUE_TYPE (gvalue);
  gboolean is_real = type == G_TYPE_FLOAT || type == G_TYPE_DOUBLE;
  g_auto (GValue) wide = G_VALUE_INIT;

  if (!g_value_transform (gvalue, g_value_init (&wide, is_real ? G_TYPE_DOUBLE : G_TYPE_INT64)))
    /* Translators: %s is a type, which cannot be converted. */
    return gt_fail (error, GT_ERROR_TYPE, _ ("%s has no counterpart"), g_type_name (type));
  *result = is_real ? GT_DOUBLE_VALUE (g_value_get_double (&wide))
                    : GT_INT_VALUE (g_value_get_int64 (&wide));
  if ((type == G_TYPE_UINT64 || type == G_TYPE_ULONG) && result->integer < 0)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("%" PRIu64 " does not fit in an Int"),
                    (guint64) result->integer);
  return TRUE;
}

/* For what is not NULL, an object or a variant. */
static gboolean
from_data (const GValue *gvalue, GtValue *result, GError **error)
{
  GType type = G_VALUE_TYPE (gvalue);

  if (type == G_TYPE_BOOLEAN)
    *result = GT_BOOL_VALUE (g_value_get_boolean (gvalue));
  else if (type == G_TYPE_STRING)
    *result = gt_value_new_string (g_value_get_string (gvalue));
  else if (type == G_TYPE_POINTER)
    *result = gt_value_new_capsule (g_value_get_pointer (gvalue), NULL);
  else if (type == G_TYPE_BYTES)
    *result = gt_value_new_blob (g_type_name (type), g_value_get_boxed (gvalue));
  else if (type == G_TYPE_STRV)
    return from_strings (g_value_get_boxed (gvalue), result, error);
  else if (G_TYPE_IS_BOXED (type))
    *result = gt_value_new_foreign (GT_TAG_FOREIGN, type, g_value_get_boxed (gvalue));
  else if (G_TYPE_IS_ENUM (type))
    return from_enum (type, g_value_get_enum (gvalue), result, error);
  else
    return from_number (gvalue, result, error);
  return TRUE;
}

/**
 * g_ivalue_new_from_gvalue:
 * @gvalue: an initialised #GValue
 * @error: return location for an error
 *
 * Makes a value from a #GValue. Integers and flags give an Int, floats a Double, an enum an Enum
 * with its nick, #GBytes a Blob, #GStrv a List, and a plain pointer a Capsule that does not own it.
 * The library’s objects give their own tags, and a #GVariant what g_ivalue_new_from_variant()
 * gives. Any other object or boxed instance gives a Foreign, and %NULL of any type None.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_from_gvalue (const GValue *gvalue, GError **error)
{
  GtValue value;

  if (!G_IS_VALUE (gvalue))
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("%s: the GValue is not initialised"),
                         "new_from_gvalue");
  if (g_value_fits_pointer (gvalue) && g_value_peek_pointer (gvalue) == NULL)
    return gt_ivalue_wrap (GT_NONE);
  if (G_VALUE_HOLDS_OBJECT (gvalue))
    return from_object (g_value_get_object (gvalue));
  if (G_VALUE_HOLDS_VARIANT (gvalue))
    return g_ivalue_new_from_variant (g_value_get_variant (gvalue), error);
  return gt_ivalue_wrap_result (from_data (gvalue, &value, error), &value, "new_from_gvalue",
                                error);
}

/* FALSE unless GObject knows that member of that enumeration. */
static gboolean
store_enum (const GtEnum *member, GValue *gvalue)
{
  GType type = g_type_from_name (member->type_name);
  if (!G_TYPE_IS_ENUM (type) || type == G_TYPE_ENUM)
    return FALSE;

  g_autoptr (GTypeClass) klass = g_type_class_ref (type);
  const GEnumValue *known = g_enum_get_value_by_nick (G_ENUM_CLASS (klass), member->name);
  if (known != NULL)
    g_value_set_enum (g_value_init (gvalue, type), known->value);
  return known != NULL;
}

/* The object that stands for @value, of which the caller gets a reference. */
static gpointer
to_object (const GtValue *value)
{
  switch (value->tag)
    {
    case GT_TAG_TENSOR:
      return gt_tensor_wrap (gt_ref (value->object));
    case GT_TAG_STORAGE:
      return gt_storage_wrap (gt_ref (value->object));
    case GT_TAG_GENERATOR:
      return gt_generator_wrap (gt_ref (value->object));
    case GT_TAG_QUANTIZER:
      return gt_quantizer_wrap (gt_ref (value->object));
    case GT_TAG_FUTURE:
      return gt_future_wrap (gt_ref (value->object));
    default:
      return gt_ivalue_wrap (gt_value_copy (value));
    }
}

/**
 * g_ivalue_to_gvalue:
 * @self: a value
 * @gvalue: (out caller-allocates): a #GValue that is not initialised yet
 *
 * Does the reverse of g_ivalue_new_from_gvalue(). None and null values give a %NULL object, an Int
 * a #gint64, and an Enum its registered type if it has one. What has no counterpart, such as a
 * container, gives a #GIValue.
 */
void
g_ivalue_to_gvalue (GIValue *self, GValue *gvalue)
{
  g_return_if_fail (G_IS_IVALUE (self) && gvalue != NULL);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  *gvalue = (GValue) G_VALUE_INIT;
  if (value.tag == GT_TAG_NONE || gt_value_is_null (&value))
    g_value_init (gvalue, G_TYPE_OBJECT);
  else if (value.tag == GT_TAG_BOOL)
    g_value_set_boolean (g_value_init (gvalue, G_TYPE_BOOLEAN), value.boolean);
  else if (value.tag == GT_TAG_INT)
    g_value_set_int64 (g_value_init (gvalue, G_TYPE_INT64), value.integer);
  else if (value.tag == GT_TAG_DOUBLE)
    g_value_set_double (g_value_init (gvalue, G_TYPE_DOUBLE), value.real);
  else if (value.tag == GT_TAG_DEVICE)
    g_value_set_enum (g_value_init (gvalue, G_TYPE_TENSOR_DEVICE), value.device);
  else if (value.tag == GT_TAG_STRING)
    g_value_set_string (g_value_init (gvalue, G_TYPE_STRING), value.string->text);
  else if (value.tag == GT_TAG_BLOB)
    g_value_set_boxed (g_value_init (gvalue, G_TYPE_BYTES), value.blob->bytes);
  else if (value.tag == GT_TAG_CAPSULE)
    g_value_set_pointer (g_value_init (gvalue, G_TYPE_POINTER), value.capsule->pointer);
  else if (value.tag == GT_TAG_FOREIGN || value.tag == GT_TAG_RREF)
    g_value_copy (&value.foreign->held, g_value_init (gvalue, G_VALUE_TYPE (&value.foreign->held)));
  else if (value.tag != GT_TAG_ENUM || !store_enum (value.member, gvalue))
    {
      gpointer object = to_object (&value);

      g_value_take_object (g_value_init (gvalue, G_OBJECT_TYPE (object)), object);
    }
}
