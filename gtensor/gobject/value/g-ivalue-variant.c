#include "gtensor/gobject/value/g-ivalue-variant.h"

#include "gtensor/base/allocator.h"
#include "gtensor/core/value/dict.h"
#include "gtensor/core/value/payloads.h"
#include "gtensor/gobject/value/ivalue-private.h"

/**
 * SECTION:g-ivalue-variant
 * @title: Values and GVariant
 * @short_description: Conversion to and from the type of D-Bus and GSettings
 *
 * | Value | To #GVariant | Also from |
 * |---|---|---|
 * | None | an empty `mv` | any empty maybe |
 * | Bool, Double | `b`, `d` | |
 * | Int | `x` | any other integer that fits |
 * | String | `s` | `o`, `g` |
 * | Blob | `ay` | |
 * | Tuple | a tuple | a dictionary entry |
 * | List | `ab`, `ax`, `ad` or `as` by its element tag; or else `av` | any other array |
 * | Dict | a dictionary, whose keys must have one basic type | |
 *
 * No other tag has a counterpart. Containers may nest 40 deep, which #GVariant can always hold.
 */

/* GVariant nests at most 128 deep, and a dict takes three of its levels. This also bounds the
 * recursion here. */
#define MAX_DEPTH 40

/* What GLib allocates for an item in either direction, roughly. */
#define ITEM_BYTES 128

static gboolean
check_container (int depth, gsize n_items, GError **error)
{
  if (depth >= MAX_DEPTH)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("containers are nested more than %d deep"),
                    MAX_DEPTH);
  return gt_check_headroom (n_items, ITEM_BYTES, error);
}

static GtTag
tag_of_type (const GVariantType *type)
{
  char code = *g_variant_type_peek_string (type);

  if (strchr ("ynqiuxth", code) != NULL)
    return GT_TAG_INT;
  if (strchr ("sog", code) != NULL)
    return GT_TAG_STRING;
  return code == 'b' ? GT_TAG_BOOL : code == 'd' ? GT_TAG_DOUBLE : GT_TAG_ANY;
}

/* The type of elements of @tag, which is "v" unless they have a basic one. */
static const GVariantType *
type_of_tag (GtTag tag)
{
  switch (tag)
    {
    case GT_TAG_BOOL:
      return G_VARIANT_TYPE_BOOLEAN;
    case GT_TAG_INT:
      return G_VARIANT_TYPE_INT64;
    case GT_TAG_DOUBLE:
      return G_VARIANT_TYPE_DOUBLE;
    case GT_TAG_STRING:
      return G_VARIANT_TYPE_STRING;
    default:
      return G_VARIANT_TYPE_VARIANT;
    }
}

static gint64
read_integer (GVariant *variant)
{
  switch (g_variant_classify (variant))
    {
    case G_VARIANT_CLASS_BYTE:
      return g_variant_get_byte (variant);
    case G_VARIANT_CLASS_INT16:
      return g_variant_get_int16 (variant);
    case G_VARIANT_CLASS_UINT16:
      return g_variant_get_uint16 (variant);
    case G_VARIANT_CLASS_INT32:
      return g_variant_get_int32 (variant);
    case G_VARIANT_CLASS_UINT32:
      return g_variant_get_uint32 (variant);
    case G_VARIANT_CLASS_HANDLE:
      return g_variant_get_handle (variant);
    case G_VARIANT_CLASS_UINT64:
      return (gint64) g_variant_get_uint64 (variant);
    default:
      return g_variant_get_int64 (variant);
    }
}

static gboolean
read_basic (GVariant *variant, GtValue *result, GError **error)
{
  GtTag tag = tag_of_type (g_variant_get_type (variant));

  if (tag == GT_TAG_BOOL)
    *result = GT_BOOL_VALUE (g_variant_get_boolean (variant));
  else if (tag == GT_TAG_DOUBLE)
    *result = GT_DOUBLE_VALUE (g_variant_get_double (variant));
  else if (tag == GT_TAG_STRING)
    *result = gt_value_new_string (g_variant_get_string (variant, NULL));
  else if (g_variant_is_of_type (variant, G_VARIANT_TYPE_UINT64) && read_integer (variant) < 0)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("%" PRIu64 " does not fit in an Int"),
                    g_variant_get_uint64 (variant));
  else
    *result = GT_INT_VALUE (read_integer (variant));
  return TRUE;
}

static gboolean read_variant (GVariant *variant, int depth, GtValue *result, GError **error);

static gboolean
read_child (GVariant *variant, gsize index, int depth, GtValue *result, GError **error)
{
  g_autoptr (GVariant) child = g_variant_get_child_value (variant, index);

  return read_variant (child, depth + 1, result, error);
}

static gboolean
read_dict (GVariant *variant, int depth, GtValue *result, GError **error)
{
  const GVariantType *entry_type = g_variant_type_element (g_variant_get_type (variant));
  g_auto (GtValue) dict = GT_NONE;

  gt_value_new_dict (tag_of_type (g_variant_type_key (entry_type)),
                     tag_of_type (g_variant_type_value (entry_type)), &dict, NULL);
  for (gsize i = 0; i < g_variant_n_children (variant); i++)
    {
      g_autoptr (GVariant) entry = g_variant_get_child_value (variant, i);
      g_auto (GtValue) key = GT_NONE;
      g_auto (GtValue) value = GT_NONE;

      if (!read_child (entry, 0, depth, &key, error) || !read_child (entry, 1, depth, &value, error)
          || !gt_dict_put (dict.dict, &key, &value, error))
        return FALSE;
    }
  *result = gt_value_move (&dict);
  return TRUE;
}

static gboolean
read_sequence (GVariant *variant, int depth, GtValue *result, GError **error)
{
  const GVariantType *type = g_variant_get_type (variant);
  g_autoptr (GArray) items = gt_value_array_new ();

  for (gsize i = 0; i < g_variant_n_children (variant); i++)
    {
      GtValue item;

      if (!read_child (variant, i, depth, &item, error))
        return FALSE;
      gt_value_array_add (items, item);
    }
  if (!g_variant_type_is_array (type))
    return gt_value_new_tuple ((GtValue *) items->data, items->len, result, error);
  return gt_value_new_list (tag_of_type (g_variant_type_element (type)), (GtValue *) items->data,
                            items->len, result, error);
}

/* What is inside any variants and maybes, or NULL for an empty maybe. */
static GVariant *
unbox (GVariant *variant)
{
  g_variant_ref (variant);
  while (variant != NULL && strchr ("vm", (char) g_variant_classify (variant)) != NULL)
    {
      g_autoptr (GVariant) box = variant;

      variant = g_variant_n_children (box) > 0 ? g_variant_get_child_value (box, 0) : NULL;
    }
  return variant;
}

static gboolean
read_variant (GVariant *variant, int depth, GtValue *result, GError **error)
{
  g_autoptr (GVariant) inner = unbox (variant);

  *result = GT_NONE;
  if (inner == NULL)
    return TRUE;
  if (!g_variant_is_container (inner))
    return read_basic (inner, result, error);
  if (g_variant_is_of_type (inner, G_VARIANT_TYPE_BYTESTRING))
    {
      g_autoptr (GBytes) bytes = g_variant_get_data_as_bytes (inner);

      *result = gt_value_new_blob (g_type_name (G_TYPE_BYTES), bytes);
      return TRUE;
    }
  if (!check_container (depth, g_variant_n_children (inner), error))
    return FALSE;
  return (g_variant_is_of_type (inner, G_VARIANT_TYPE_DICTIONARY) ? read_dict : read_sequence) (
      inner, depth, result, error);
}

/**
 * g_ivalue_new_from_variant:
 * @variant: a variant, which is consumed if it is floating
 * @error: return location for an error
 *
 * Makes a value from a #GVariant. Variants and maybes give what is inside them.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_from_variant (GVariant *variant, GError **error)
{
  g_return_val_if_fail (variant != NULL, NULL);

  g_autoptr (GVariant) held = g_variant_ref_sink (variant);
  GtValue value;
  return gt_ivalue_wrap_result (read_variant (held, 0, &value, error), &value, "new_from_variant",
                                error);
}

/* The functions that write return floating references. */
static GVariant *write_variant (const GtValue *value, int depth, GError **error);

/* Adds @item to a container whose elements are of @type. */
static gboolean
add_item (GVariantBuilder *builder, const GtValue *item, const GVariantType *type, int depth,
          GError **error)
{
  GVariant *child = write_variant (item, depth + 1, error);

  if (child != NULL)
    g_variant_builder_add_value (
        builder, g_variant_type_is_variant (type) ? g_variant_new_variant (child) : child);
  return child != NULL;
}

static GVariant *
write_sequence (const GtValue *value, int depth, GError **error)
{
  gboolean is_list = value->tag == GT_TAG_LIST;
  const GVariantType *item_type =
      is_list ? type_of_tag (value->list->element_tag) : G_VARIANT_TYPE_ANY;
  g_autoptr (GVariantType) array_type = g_variant_type_new_array (item_type);
  g_auto (GVariantBuilder) builder;

  g_variant_builder_init (&builder, is_list ? array_type : G_VARIANT_TYPE_TUPLE);
  for (gsize i = 0; i < value->container->n_items; i++)
    if (!add_item (&builder, &value->container->items[i], item_type, depth, error))
      return NULL;
  return g_variant_builder_end (&builder);
}

/* The one tag that a dict's keys have. That of an empty dict of any keys is String. */
static gboolean
find_key_tag (const GtDict *dict, GtTag *tag, GError **error)
{
  const GtValue *key;

  *tag = dict->key_tag == GT_TAG_ANY && dict->length == 0 ? GT_TAG_STRING : dict->key_tag;
  for (gsize position = 0; (key = gt_container_next (&dict->container, &position)) != NULL;
       position++)
    if (*tag == GT_TAG_ANY)
      *tag = key->tag;
    else if (key->tag != *tag)
      return gt_fail (error, GT_ERROR_TYPE, _ ("keys of both %s and %s have no counterpart"),
                      gt_tag_name (*tag), gt_tag_name (key->tag));
  if (!g_variant_type_is_basic (type_of_tag (*tag)))
    return gt_fail (error, GT_ERROR_TYPE, _ ("keys of %s have no counterpart"), gt_tag_name (*tag));
  return TRUE;
}

static GVariant *
write_dict (const GtDict *dict, int depth, GError **error)
{
  GtTag key_tag;
  if (!find_key_tag (dict, &key_tag, error))
    return NULL;

  const GVariantType *key_type = type_of_tag (key_tag);
  const GVariantType *value_type = type_of_tag (dict->value_tag);
  g_autoptr (GVariantType) entry_type = g_variant_type_new_dict_entry (key_type, value_type);
  g_autoptr (GVariantType) type = g_variant_type_new_array (entry_type);
  g_auto (GVariantBuilder) builder;
  const GtValue *key;

  g_variant_builder_init (&builder, type);
  for (gsize position = 0; (key = gt_container_next (&dict->container, &position)) != NULL;
       position++)
    {
      g_variant_builder_open (&builder, entry_type);
      if (!add_item (&builder, key, key_type, depth, error)
          || !add_item (&builder, key + 1, value_type, depth, error))
        return NULL;
      g_variant_builder_close (&builder);
    }
  return g_variant_builder_end (&builder);
}

static GVariant *
write_variant (const GtValue *value, int depth, GError **error)
{
  switch (gt_value_is_nothing (value) ? GT_TAG_NONE : value->tag)
    {
    case GT_TAG_NONE:
      return g_variant_new_maybe (G_VARIANT_TYPE_VARIANT, NULL);
    case GT_TAG_BOOL:
      return g_variant_new_boolean (value->boolean);
    case GT_TAG_INT:
      return g_variant_new_int64 (value->integer);
    case GT_TAG_DOUBLE:
      return g_variant_new_double (value->real);
    case GT_TAG_STRING:
      if (!g_utf8_validate (value->string->text, -1, NULL))
        return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("a string is not valid UTF-8"));
      return g_variant_new_string (value->string->text);
    case GT_TAG_BLOB:
      return g_variant_new_from_bytes (G_VARIANT_TYPE_BYTESTRING, value->blob->bytes, TRUE);
    case GT_TAG_TUPLE:
    case GT_TAG_LIST:
      return check_container (depth, value->container->n_items, error)
                 ? write_sequence (value, depth, error)
                 : NULL;
    case GT_TAG_DICT:
      return check_container (depth, value->container->n_items, error)
                 ? write_dict (value->dict, depth, error)
                 : NULL;
    default:
      return gt_fail_null (error, GT_ERROR_TYPE, _ ("%s has no counterpart"),
                           gt_tag_name (value->tag));
    }
}

/**
 * g_ivalue_to_variant:
 * @self: a value
 * @error: return location for an error
 *
 * Makes a #GVariant. It fails if anything in @self has no counterpart, and on a cycle.
 *
 * Returns: (transfer full): the variant, which is not floating
 */
GVariant *
g_ivalue_to_variant (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  GVariant *variant = write_variant (&value, 0, error);
  return gt_checked (variant != NULL, "to_variant", error) ? g_variant_ref_sink (variant) : NULL;
}
