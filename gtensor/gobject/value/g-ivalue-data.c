#include "gtensor/gobject/value/g-ivalue-data.h"

#include "gtensor/core/value/dict.h"
#include "gtensor/core/value/payloads.h"
#include "gtensor/gobject/value/ivalue-private.h"

/**
 * SECTION:g-ivalue-data
 * @title: Values of plain data
 * @short_description: Numbers, strings, enums, bytes and pointers
 *
 * Reading a value as another tag than its own is a %G_TENSOR_ERROR_TYPE. Nothing is converted: an
 * Int cannot be read as a Double.
 */

/**
 * g_ivalue_new_none:
 *
 * Makes None.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_none (void)
{
  return gt_ivalue_wrap (GT_NONE);
}

/**
 * g_ivalue_new_bool:
 * @value: the truth value
 *
 * Makes a Bool.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_bool (gboolean value)
{
  return gt_ivalue_wrap (GT_BOOL_VALUE (value));
}

/**
 * g_ivalue_get_bool:
 * @self: a Bool
 * @error: return location for an error
 *
 * Reads a Bool.
 *
 * Returns: the truth value; %FALSE on failure too
 */
gboolean
g_ivalue_get_bool (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), FALSE);

  g_auto (GtValue) value = GT_NONE;
  if (!gt_ivalue_unwrap_as (self, GT_TAG_BOOL, &value, "get_bool", error))
    return FALSE;
  return value.boolean;
}

/**
 * g_ivalue_new_int:
 * @value: the number
 *
 * Makes an Int.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_int (gint64 value)
{
  return gt_ivalue_wrap (GT_INT_VALUE (value));
}

/**
 * g_ivalue_get_int:
 * @self: an Int
 * @error: return location for an error
 *
 * Reads an Int.
 *
 * Returns: the number, or 0 on failure
 */
gint64
g_ivalue_get_int (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), 0);

  g_auto (GtValue) value = GT_NONE;
  if (!gt_ivalue_unwrap_as (self, GT_TAG_INT, &value, "get_int", error))
    return 0;
  return value.integer;
}

/**
 * g_ivalue_new_double:
 * @value: the number
 *
 * Makes a Double.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_double (double value)
{
  return gt_ivalue_wrap (GT_DOUBLE_VALUE (value));
}

/**
 * g_ivalue_get_double:
 * @self: a Double
 * @error: return location for an error
 *
 * Reads a Double.
 *
 * Returns: the number, or 0 on failure
 */
double
g_ivalue_get_double (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), 0);

  g_auto (GtValue) value = GT_NONE;
  if (!gt_ivalue_unwrap_as (self, GT_TAG_DOUBLE, &value, "get_double", error))
    return 0;
  return value.real;
}

/**
 * g_ivalue_new_complex:
 * @real: the real part
 * @imag: the imaginary part
 *
 * Makes a Complex.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_complex (double real, double imag)
{
  return gt_ivalue_wrap (gt_value_new_complex (real, imag));
}

/**
 * g_ivalue_get_complex:
 * @self: a Complex
 * @imag: (out) (optional): the imaginary part
 * @error: return location for an error
 *
 * Reads a Complex.
 *
 * Returns: the real part, or 0 on failure
 */
double
g_ivalue_get_complex (GIValue *self, double *imag, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), 0);

  g_auto (GtValue) value = GT_NONE;
  if (!gt_ivalue_unwrap_as (self, GT_TAG_COMPLEX, &value, "get_complex", error))
    return 0;
  if (imag != NULL)
    *imag = value.number->parts[1];
  return value.number->parts[0];
}

/**
 * g_ivalue_new_device:
 * @device: the device
 * @error: return location for an error
 *
 * Makes a Device.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_device (GTensorDevice device, GError **error)
{
  if (device != G_TENSOR_DEVICE_CPU)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("%s: %d is not a device"), "new_device",
                         (int) device);
  return gt_ivalue_wrap (GT_DEVICE_VALUE ((GtDevice) device));
}

/**
 * g_ivalue_get_device:
 * @self: a Device
 * @error: return location for an error
 *
 * Reads a Device.
 *
 * Returns: the device, or %G_TENSOR_DEVICE_CPU on failure
 */
GTensorDevice
g_ivalue_get_device (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), G_TENSOR_DEVICE_CPU);

  g_auto (GtValue) value = GT_NONE;
  if (!gt_ivalue_unwrap_as (self, GT_TAG_DEVICE, &value, "get_device", error))
    return G_TENSOR_DEVICE_CPU;
  return (GTensorDevice) value.device;
}

/**
 * g_ivalue_new_string:
 * @text: the text, in UTF-8
 *
 * Makes a String, with a copy of @text.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_string (const char *text)
{
  g_return_val_if_fail (text != NULL, NULL);

  return gt_ivalue_wrap (gt_value_new_string (text));
}

/**
 * g_ivalue_get_string:
 * @self: a String
 * @error: return location for an error
 *
 * Reads a String.
 *
 * Returns: (transfer full): the text
 */
char *
g_ivalue_get_string (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  g_auto (GtValue) value = GT_NONE;
  if (!gt_ivalue_unwrap_as (self, GT_TAG_STRING, &value, "get_string", error))
    return NULL;
  return g_strdup (value.string->text);
}

/**
 * g_ivalue_new_enum:
 * @type_name: the name of the enumeration
 * @name: the name of the member
 * @number: its number
 *
 * Makes an Enum. Two are equal if both names are.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_enum (const char *type_name, const char *name, gint64 number)
{
  g_return_val_if_fail (type_name != NULL && name != NULL, NULL);

  return gt_ivalue_wrap (gt_value_new_enum (type_name, name, number));
}

/**
 * g_ivalue_get_enum:
 * @self: an Enum
 * @number: (out) (optional): the member’s number
 * @error: return location for an error
 *
 * Reads an Enum. g_ivalue_get_type_name() gives its enumeration.
 *
 * Returns: (transfer full): the member’s name
 */
char *
g_ivalue_get_enum (GIValue *self, gint64 *number, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  g_auto (GtValue) value = GT_NONE;
  if (!gt_ivalue_unwrap_as (self, GT_TAG_ENUM, &value, "get_enum", error))
    return NULL;
  if (number != NULL)
    *number = value.member->number;
  return g_strdup (value.member->name);
}

/**
 * g_ivalue_new_blob:
 * @type_name: what the bytes are, in the application’s own terms
 * @bytes: the bytes, which are not copied
 *
 * Makes a Blob.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_blob (const char *type_name, GBytes *bytes)
{
  g_return_val_if_fail (type_name != NULL && bytes != NULL, NULL);

  return gt_ivalue_wrap (gt_value_new_blob (type_name, bytes));
}

/**
 * g_ivalue_get_blob:
 * @self: a Blob
 * @error: return location for an error
 *
 * Reads a Blob. g_ivalue_get_type_name() says what the bytes are.
 *
 * Returns: (transfer full): the bytes
 */
GBytes *
g_ivalue_get_blob (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  g_auto (GtValue) value = GT_NONE;
  if (!gt_ivalue_unwrap_as (self, GT_TAG_BLOB, &value, "get_blob", error))
    return NULL;
  return g_bytes_ref (value.blob->bytes);
}

/**
 * g_ivalue_new_capsule:
 * @pointer: (nullable): anything
 * @destroy: (nullable) (scope async): what frees @pointer when the last holder goes
 *
 * Makes a Capsule, which owns a native pointer.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_capsule (gpointer pointer, GDestroyNotify destroy)
{
  return gt_ivalue_wrap (gt_value_new_capsule (pointer, destroy));
}

/**
 * g_ivalue_get_capsule:
 * @self: a Capsule
 * @error: return location for an error
 *
 * Reads a Capsule.
 *
 * Returns: (transfer none) (nullable): the pointer, which is valid while the capsule is held
 */
gpointer
g_ivalue_get_capsule (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  g_auto (GtValue) value = GT_NONE;
  if (!gt_ivalue_unwrap_as (self, GT_TAG_CAPSULE, &value, "get_capsule", error))
    return NULL;
  return value.capsule->pointer;
}

/**
 * g_ivalue_get_type_name:
 * @self: an Enum, a Blob or an Object
 * @error: return location for an error
 *
 * Gets the name of an Enum’s enumeration, of a Blob’s type or of an Object’s class.
 *
 * Returns: (transfer full): the name
 */
char *
g_ivalue_get_type_name (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  switch (value.tag)
    {
    case GT_TAG_ENUM:
      return g_strdup (value.member->type_name);
    case GT_TAG_BLOB:
      return g_strdup (value.blob->type_name);
    case GT_TAG_OBJECT:
      return g_strdup (value.dict->class_name);
    default:
      return gt_fail_null (error, GT_ERROR_TYPE, _ ("%s: expected Enum, Blob or Object, got %s"),
                           "get_type_name", gt_tag_name (value.tag));
    }
}
