#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-version.h"

G_BEGIN_DECLS

/**
 * GTensorTag:
 * @G_TENSOR_TAG_ANY: no value’s tag; as the type of a container’s elements or keys, it admits all
 * @G_TENSOR_TAG_NONE: nothing
 * @G_TENSOR_TAG_BOOL: true or false
 * @G_TENSOR_TAG_INT: a signed integer of 64 bits
 * @G_TENSOR_TAG_DOUBLE: a float of 64 bits
 * @G_TENSOR_TAG_DEVICE: a #GTensorDevice
 * @G_TENSOR_TAG_COMPLEX: two doubles
 * @G_TENSOR_TAG_STRING: text
 * @G_TENSOR_TAG_ENUM: a named member of a named enumeration
 * @G_TENSOR_TAG_TENSOR: a #GTensor, which may be undefined; compared by elements, hashed by
 * identity
 * @G_TENSOR_TAG_STORAGE: a #GStorage; compared and hashed by identity
 * @G_TENSOR_TAG_TUPLE: a fixed sequence; compared and hashed by its items
 * @G_TENSOR_TAG_LIST: a sequence that can change; compared by element tag and items
 * @G_TENSOR_TAG_DICT: entries by key; compared by entries, in any order
 * @G_TENSOR_TAG_OBJECT: a class name and named slots
 * @G_TENSOR_TAG_GENERATOR: a #GTensorGenerator
 * @G_TENSOR_TAG_QUANTIZER: a #GTensorQuantizer
 * @G_TENSOR_TAG_BLOB: bytes with a type name
 * @G_TENSOR_TAG_CAPSULE: a native pointer with its destructor
 * @G_TENSOR_TAG_FOREIGN: an object of the application’s
 * @G_TENSOR_TAG_FUTURE: a #GTensorFuture
 * @G_TENSOR_TAG_RREF: a #GTensorRRef
 *
 * The type of a value. The tags up to Enum are compared and hashed by value. Those from List on
 * have no hash, and those from Object on are compared by identity.
 */
typedef enum
{
  G_TENSOR_TAG_ANY,
  G_TENSOR_TAG_NONE,
  G_TENSOR_TAG_BOOL,
  G_TENSOR_TAG_INT,
  G_TENSOR_TAG_DOUBLE,
  G_TENSOR_TAG_DEVICE,
  G_TENSOR_TAG_COMPLEX,
  G_TENSOR_TAG_STRING,
  G_TENSOR_TAG_ENUM,
  G_TENSOR_TAG_TENSOR,
  G_TENSOR_TAG_STORAGE,
  G_TENSOR_TAG_TUPLE,
  G_TENSOR_TAG_LIST,
  G_TENSOR_TAG_DICT,
  G_TENSOR_TAG_OBJECT,
  G_TENSOR_TAG_GENERATOR,
  G_TENSOR_TAG_QUANTIZER,
  G_TENSOR_TAG_BLOB,
  G_TENSOR_TAG_CAPSULE,
  G_TENSOR_TAG_FOREIGN,
  G_TENSOR_TAG_FUTURE,
  G_TENSOR_TAG_RREF,
} GTensorTag;

/**
 * G_TYPE_IVALUE:
 *
 * The #GType of #GIValue.
 */
#define G_TYPE_IVALUE (g_ivalue_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_FINAL_TYPE (GIValue, g_ivalue, G, IVALUE, GObject)

G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_copy (GIValue *self);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_move (GIValue *self);
G_TENSOR_AVAILABLE_IN_ALL
void g_ivalue_release (GIValue *self);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_deepcopy (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensorTag g_ivalue_get_tag (GIValue *self);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_ivalue_is_none (GIValue *self);
G_TENSOR_AVAILABLE_IN_ALL
guint g_ivalue_get_use_count (GIValue *self);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_ivalue_is_same (GIValue *self, GIValue *other);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_ivalue_is_same_identity (GIValue *self, GIValue *other);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_eq (GIValue *self, GIValue *other, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_ivalue_equals (GIValue *self, GIValue *other, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
guint g_ivalue_hash (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
char *g_ivalue_to_string (GIValue *self);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_ivalue_is_alias_of (GIValue *self, GIValue *other);
G_TENSOR_AVAILABLE_IN_ALL
guint g_ivalue_hash_aliased (GIValue *self);
G_TENSOR_AVAILABLE_IN_ALL
GPtrArray *g_ivalue_get_sub_values (GIValue *self);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_ivalue_overlaps (GIValue *self, GIValue *other);

G_END_DECLS
