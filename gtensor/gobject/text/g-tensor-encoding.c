#include "gtensor/gobject/text/g-tensor-encoding.h"

#include "gtensor/gobject/text/tokenizer-private.h"
#include "gtensor/gobject/wrapper-private.h"

/* What a short string takes from malloc(), with its pointer. */
#define STRING_COST 40

/**
 * SECTION:g-tensor-encoding
 * @title: GTensorEncoding
 * @short_description: The tokens of a text, and where each came from
 *
 * g_tensor_tokenizer_encode_full() makes one. Its getters make copies, and fail only if memory is
 * short.
 */

/**
 * GTensorEncoding:
 *
 * The tokens of a text or a pair. It never changes. One that was constructed bare is empty.
 *
 * Since: 1.1
 */
struct _GTensorEncoding
{
  GObject parent_instance;
  GtTokenizer *tokenizer;
  GtEncoding core;
};

G_DEFINE_FINAL_TYPE (GTensorEncoding, g_tensor_encoding, G_TYPE_OBJECT)

static void
g_tensor_encoding_finalize (GObject *object)
{
  gt_unref (G_TENSOR_ENCODING (object)->tokenizer);
  gt_encoding_clear (&G_TENSOR_ENCODING (object)->core);
  G_OBJECT_CLASS (g_tensor_encoding_parent_class)->finalize (object);
}

static void
g_tensor_encoding_class_init (GTensorEncodingClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = g_tensor_encoding_finalize;
}

static void
g_tensor_encoding_init (GTensorEncoding *self)
{
}

GTensorEncoding *
gt_encoding_wrap (GtTokenizer *tokenizer, GtEncoding *encoding)
{
  GTensorEncoding *self = g_object_new (G_TYPE_TENSOR_ENCODING, NULL);

  self->tokenizer = gt_ref (tokenizer);
  self->core = *encoding;
  return self;
}

/* Even an empty list is not NULL, which means a failure. */
static gint64 *
list_new (const GtEncoding *encoding, gsize *length, GError **error)
{
  gboolean fits = gt_check_headroom (encoding->length, sizeof (gint64), error);

  *length = fits ? encoding->length : 0;
  return fits ? g_new (gint64, *length + 1) : NULL;
}

gint64 *
gt_encoding_copy_ids (const GtEncoding *encoding, gsize *length, GError **error)
{
  gint64 *ids = list_new (encoding, length, error);

  for (gsize i = 0; i < *length; i++)
    ids[i] = encoding->ids[i];
  return ids;
}

/**
 * g_tensor_encoding_get_ids:
 * @self: an encoding
 * @length: (out): the length of the result
 * @error: return location for an error
 *
 * Gets the id of each token.
 *
 * Returns: (array length=length) (transfer full): the ids
 *
 * Since: 1.1
 */
gint64 *
g_tensor_encoding_get_ids (GTensorEncoding *self, gsize *length, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_ENCODING (self) && length != NULL, NULL);

  return gt_encoding_copy_ids (&self->core, length, error);
}

/**
 * g_tensor_encoding_get_type_ids:
 * @self: an encoding
 * @length: (out): the length of the result
 * @error: return location for an error
 *
 * Gets the segment of each token. For BERT it is 0 in the first text and 1 in the second.
 *
 * Returns: (array length=length) (transfer full): the type ids
 *
 * Since: 1.1
 */
gint64 *
g_tensor_encoding_get_type_ids (GTensorEncoding *self, gsize *length, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_ENCODING (self) && length != NULL, NULL);

  gint64 *type_ids = list_new (&self->core, length, error);
  for (gsize i = 0; i < *length; i++)
    type_ids[i] = self->core.type_ids[i];
  return type_ids;
}

/**
 * g_tensor_encoding_get_tokens:
 * @self: an encoding
 * @error: return location for an error
 *
 * Gets each token as the vocabulary spells it.
 *
 * Returns: (transfer full): the tokens
 *
 * Since: 1.1
 */
char **
g_tensor_encoding_get_tokens (GTensorEncoding *self, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_ENCODING (self), NULL);

  gsize n_bytes = 0;
  for (gsize i = 0; i < self->core.length; i++)
    n_bytes += strlen (gt_tokenizer_id_to_token (self->tokenizer, self->core.ids[i])) + STRING_COST;
  if (!gt_check_headroom (n_bytes, 1, error))
    return NULL;

  char **tokens = g_new0 (char *, self->core.length + 1);
  for (gsize i = 0; i < self->core.length; i++)
    tokens[i] = g_strdup (gt_tokenizer_id_to_token (self->tokenizer, self->core.ids[i]));
  return tokens;
}

static GTensor *
copy_offsets (const GtOffsets *offsets, gsize length, GError **error)
{
  GtTensor *tensor = gt_tensor_new (GT_INT64, GT_INTS (length, 2), error);
  if (tensor == NULL)
    return NULL;

  gint64 *out = (gint64 *) gt_tensor_data (tensor);
  for (gsize i = 0; i < length; i++)
    {
      *out++ = offsets[i].start;
      *out++ = offsets[i].end;
    }
  return gt_tensor_wrap (tensor);
}

/**
 * g_tensor_encoding_get_offsets:
 * @self: an encoding
 * @error: return location for an error
 *
 * Tells where each token starts and ends in its own text, in Unicode characters, as Python counts
 * them. Both are 0 for the special tokens around the texts.
 *
 * Returns: (transfer full): an int64 tensor with a row of two for each token
 *
 * Since: 1.1
 */
GTensor *
g_tensor_encoding_get_offsets (GTensorEncoding *self, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_ENCODING (self), NULL);

  return copy_offsets (self->core.character_offsets, self->core.length, error);
}

/**
 * g_tensor_encoding_get_byte_offsets:
 * @self: an encoding
 * @error: return location for an error
 *
 * Does g_tensor_encoding_get_offsets() in bytes of UTF-8, as C and Vala count them. They never
 * fall inside a character.
 *
 * Returns: (transfer full): an int64 tensor with a row of two for each token
 *
 * Since: 1.1
 */
GTensor *
g_tensor_encoding_get_byte_offsets (GTensorEncoding *self, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_ENCODING (self), NULL);

  return copy_offsets (self->core.byte_offsets, self->core.length, error);
}

/**
 * g_tensor_encoding_is_truncated:
 * @self: an encoding
 *
 * Checks whether tokens were cut off to meet the maximum length.
 *
 * Returns: whether any were
 *
 * Since: 1.1
 */
gboolean
g_tensor_encoding_is_truncated (GTensorEncoding *self)
{
  g_return_val_if_fail (G_IS_TENSOR_ENCODING (self), FALSE);

  return self->core.is_truncated;
}
