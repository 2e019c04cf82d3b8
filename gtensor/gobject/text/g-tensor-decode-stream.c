#include "gtensor/gobject/text/g-tensor-decode-stream.h"

#include "gtensor/gobject/text/tokenizer-private.h"
#include "gtensor/gobject/wrapper-private.h"

/**
 * SECTION:g-tensor-decode-stream
 * @title: GTensorDecodeStream
 * @short_description: Text from ids that come one by one
 *
 * A token may hold only a part of a character, and its text may depend on those before it. A
 * stream gives whole characters as soon as they are certain. Its pieces, with that of
 * g_tensor_decode_stream_flush(), join to the text of g_tensor_tokenizer_decode().
 */

/**
 * GTensorDecodeStream:
 *
 * A text that is being decoded. Pushing to one that was constructed bare is an error.
 *
 * Since: 1.1
 */
struct _GTensorDecodeStream
{
  GObject parent_instance;
  GtTokenizer *tokenizer;
  GMutex mutex;
  GtDecodeStream core;
};

G_DEFINE_FINAL_TYPE (GTensorDecodeStream, g_tensor_decode_stream, G_TYPE_OBJECT)

static void
g_tensor_decode_stream_finalize (GObject *object)
{
  GTensorDecodeStream *self = G_TENSOR_DECODE_STREAM (object);

  gt_decode_stream_clear (&self->core);
  g_mutex_clear (&self->mutex);
  gt_unref (self->tokenizer);
  G_OBJECT_CLASS (g_tensor_decode_stream_parent_class)->finalize (object);
}

static void
g_tensor_decode_stream_class_init (GTensorDecodeStreamClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = g_tensor_decode_stream_finalize;
}

static void
g_tensor_decode_stream_init (GTensorDecodeStream *self)
{
  g_mutex_init (&self->mutex);
}

/**
 * g_tensor_decode_stream_new:
 * @tokenizer: a tokenizer
 * @flags: what to do about special tokens
 * @error: return location for an error
 *
 * Starts a text.
 *
 * Returns: (transfer full): the stream
 *
 * Since: 1.1
 */
GTensorDecodeStream *
g_tensor_decode_stream_new (GTensorTokenizer *tokenizer, GTensorTokenizerFlags flags,
                            GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TOKENIZER (tokenizer), NULL);

  GtTokenizer *core = gt_tokenizer_peek (tokenizer, flags, error);
  if (core == NULL)
    return NULL;

  GTensorDecodeStream *self = g_object_new (G_TYPE_TENSOR_DECODE_STREAM, NULL);
  self->tokenizer = gt_ref (core);
  gt_tokenizer_start_decoding (core, (flags & G_TENSOR_TOKENIZER_FLAGS_KEEP_SPECIAL) != 0,
                               &self->core);
  return self;
}

/**
 * g_tensor_decode_stream_push:
 * @self: a stream
 * @id: the next token
 * @error: return location for an error
 *
 * Decodes one more token.
 *
 * Returns: (transfer full): the new text, which may be empty
 *
 * Since: 1.1
 */
char *
g_tensor_decode_stream_push (GTensorDecodeStream *self, gint64 id, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_DECODE_STREAM (self), NULL);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  gboolean is_done = self->tokenizer != NULL
                         ? gt_decode_stream_push (&self->core, id, error)
                         : gt_fail (error, GT_ERROR_STATE, _ ("the stream has no tokenizer"));
  return gt_checked (is_done, "push", error) ? gt_decode_stream_take_text (&self->core) : NULL;
}

/**
 * g_tensor_decode_stream_flush:
 * @self: a stream
 *
 * Ends the text. The next token starts a new one.
 *
 * Returns: (transfer full): what was held back, which may be empty
 *
 * Since: 1.1
 */
char *
g_tensor_decode_stream_flush (GTensorDecodeStream *self)
{
  g_return_val_if_fail (G_IS_TENSOR_DECODE_STREAM (self), NULL);

  if (self->tokenizer == NULL)
    return g_strdup ("");

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  gt_decode_stream_flush (&self->core);
  return gt_decode_stream_take_text (&self->core);
}
