#include "gtensor/gobject/text/g-tensor-tokenizer.h"

#include "gtensor/gobject/job-private.h"
#include "gtensor/gobject/tasks/options-private.h"
#include "gtensor/gobject/text/tokenizer-private.h"
#include "gtensor/gobject/wrapper-private.h"
#include "gtensor/io/files/bytes.h"

/**
 * SECTION:g-tensor-tokenizer
 * @title: GTensorTokenizer
 * @short_description: Text to the ids that a model takes, and back
 *
 * A tokenizer reads the `tokenizer.json` of a model from the Hugging Face hub, and gives the ids
 * that the tokenizers library gives. A file with a part that GTensor lacks is refused, with that
 * part named.
 *
 * The spelling of a special token in a text stays text, unless you pass
 * %G_TENSOR_TOKENIZER_FLAGS_PARSE_SPECIAL. A tokenizer never changes, and any number of threads may
 * use one at once.
 */

/**
 * GTensorTokenizer:
 *
 * A model's vocabulary and its rules. One that was constructed bare has no tokens, and encoding or
 * decoding with it is an error.
 *
 * Since: 1.1
 */
struct _GTensorTokenizer
{
  GObject parent_instance;
  GtTokenizer *core;
};

G_DEFINE_FINAL_TYPE (GTensorTokenizer, g_tensor_tokenizer, G_TYPE_OBJECT)

enum
{
  PROP_VOCABULARY_SIZE = 1,
  PROP_PAD_ID,
  PROP_MAX_LENGTH,
};

static void
g_tensor_tokenizer_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GTensorTokenizer *self = G_TENSOR_TOKENIZER (object);

  if (id == PROP_VOCABULARY_SIZE)
    g_value_set_int64 (value, g_tensor_tokenizer_get_vocabulary_size (self));
  else if (id == PROP_PAD_ID)
    g_value_set_int64 (value, g_tensor_tokenizer_get_pad_id (self));
  else
    g_value_set_int64 (value, g_tensor_tokenizer_get_max_length (self));
}

static void
g_tensor_tokenizer_finalize (GObject *object)
{
  gt_unref (G_TENSOR_TOKENIZER (object)->core);
  G_OBJECT_CLASS (g_tensor_tokenizer_parent_class)->finalize (object);
}

static void
g_tensor_tokenizer_class_init (GTensorTokenizerClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = g_tensor_tokenizer_get_property;
  object_class->finalize = g_tensor_tokenizer_finalize;

  /**
   * GTensorTokenizer:vocabulary-size:
   *
   * The highest id plus 1. Added tokens count too.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_VOCABULARY_SIZE,
      g_param_spec_int64 ("vocabulary-size", NULL, NULL, 0, G_MAXINT64, 0, GT_RESULT_FLAGS));

  /**
   * GTensorTokenizer:pad-id:
   *
   * The token that fills the short rows of a batch. It is -1 if there is none, and they are then
   * filled with 0.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_PAD_ID,
      g_param_spec_int64 ("pad-id", NULL, NULL, -1, G_MAXINT64, -1, GT_RESULT_FLAGS));

  /**
   * GTensorTokenizer:max-length:
   *
   * The most tokens that the model takes, as its `tokenizer_config.json` says, or else 0. Nothing
   * is cut to that unless you pass it on.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_MAX_LENGTH,
      g_param_spec_int64 ("max-length", NULL, NULL, 0, G_MAXINT64, 0, GT_RESULT_FLAGS));
}

static void
g_tensor_tokenizer_init (GTensorTokenizer *self)
{
}

GTensorTokenizer *
gt_tokenizer_wrap (GtTokenizer *taken)
{
  if (taken == NULL)
    return NULL;

  GTensorTokenizer *self = g_object_new (G_TYPE_TENSOR_TOKENIZER, NULL);
  self->core = taken;
  return self;
}

GtTokenizer *
gt_tokenizer_peek (GTensorTokenizer *self, GTensorTokenizerFlags flags, GError **error)
{
  const guint known = G_TENSOR_TOKENIZER_FLAGS_OMIT_SPECIAL | G_TENSOR_TOKENIZER_FLAGS_PARSE_SPECIAL
                      | G_TENSOR_TOKENIZER_FLAGS_KEEP_SPECIAL;

  if (self->core == NULL)
    return gt_fail_null (error, GT_ERROR_UNDEFINED, _ ("the tokenizer was not loaded from a file"));
  if ((flags & ~known) != 0)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("unknown flags %#x"), flags & ~known);
  return self->core;
}

static GtEncodeOptions
make_options (GTensorTokenizerFlags flags, gint64 max_length)
{
  return (GtEncodeOptions){
    .omits_special_tokens = (flags & G_TENSOR_TOKENIZER_FLAGS_OMIT_SPECIAL) != 0,
    .parses_special_tokens = (flags & G_TENSOR_TOKENIZER_FLAGS_PARSE_SPECIAL) != 0,
    .max_length = max_length,
  };
}

static gpointer
load (gpointer file, const GtProgress *progress, GError **error)
{
  return gt_tokenizer_new_from_file (file, progress, error);
}

static const GtJobClass load_job = {
  .run = load,
  .free_data = g_object_unref,
  .free_result = gt_unref,
};

/**
 * g_tensor_tokenizer_new_from_file:
 * @path: (type filename): a model's folder, a `tokenizer.json`, or a GGUF file
 * @error: return location for an error
 *
 * Loads a tokenizer. In a folder, `tokenizer_config.json` and `special_tokens_map.json` count too,
 * and BERT's `vocab.txt` can stand in for `tokenizer.json`.
 *
 * Returns: (transfer full): the tokenizer
 *
 * Since: 1.1
 */
GTensorTokenizer *
g_tensor_tokenizer_new_from_file (const char *path, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL ? gt_tokenizer_wrap (load (file, NULL, error)) : NULL;
}

/**
 * g_tensor_tokenizer_new_from_gfile:
 * @file: a model's folder, a `tokenizer.json`, or a GGUF file
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Loads a tokenizer as g_tensor_tokenizer_new_from_file() does, from anywhere that GIO can read.
 *
 * Returns: (transfer full): the tokenizer
 *
 * Since: 1.1
 */
GTensorTokenizer *
g_tensor_tokenizer_new_from_gfile (GFile *file, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_FILE (file), NULL);

  return gt_tokenizer_wrap (load (file, &(GtProgress){ cancellable }, error));
}

/**
 * g_tensor_tokenizer_new_from_gfile_async:
 * @file: a model's folder, a `tokenizer.json`, or a GGUF file
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_tokenizer_new_from_gfile() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_tokenizer_new_from_gfile_async (GFile *file, GCancellable *cancellable,
                                         GTensorProgressFunc progress, gpointer progress_data,
                                         GDestroyNotify progress_destroy,
                                         GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_FILE (file));

  gt_job_start (&load_job, NULL, g_object_ref (file), GT_ASYNC_CALL);
}

/**
 * g_tensor_tokenizer_new_from_gfile_finish:
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_tokenizer_new_from_gfile_async().
 *
 * Returns: (transfer full): the tokenizer
 *
 * Since: 1.1
 */
GTensorTokenizer *
g_tensor_tokenizer_new_from_gfile_finish (GAsyncResult *result, GError **error)
{
  return gt_tokenizer_wrap (gt_job_finish (&load_job, NULL, result, error));
}

/**
 * g_tensor_tokenizer_encode:
 * @self: a tokenizer
 * @text: the text
 * @length: (out): the length of the result
 * @error: return location for an error
 *
 * Turns a text into ids, with the special tokens that the model wants around it. They are neither
 * padded nor cut.
 *
 * Returns: (array length=length) (transfer full): the ids
 *
 * Since: 1.1
 */
gint64 *
g_tensor_tokenizer_encode (GTensorTokenizer *self, const char *text, gsize *length, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TOKENIZER (self) && text != NULL && length != NULL, NULL);

  GtTokenizer *core = gt_tokenizer_peek (self, G_TENSOR_TOKENIZER_FLAGS_NONE, error);
  g_auto (GtEncoding) encoding = { 0 };
  gboolean is_done =
      core != NULL && gt_tokenizer_encode (core, text, -1, NULL, 0, NULL, &encoding, NULL, error);

  *length = 0;
  return gt_checked (is_done, "encode", error) ? gt_encoding_copy_ids (&encoding, length, error)
                                               : NULL;
}

/**
 * g_tensor_tokenizer_encode_full:
 * @self: a tokenizer
 * @text: the text
 * @pair: (nullable): a second text, such as the passage for a question
 * @max_length: the most tokens, counting the special ones, or 0 for no limit
 * @flags: what to do about special tokens
 * @error: return location for an error
 *
 * Encodes a text or a pair, and tells where each token came from. Of a pair that is too long, the
 * longer text is cut first.
 *
 * Returns: (transfer full): the encoding
 *
 * Since: 1.1
 */
GTensorEncoding *
g_tensor_tokenizer_encode_full (GTensorTokenizer *self, const char *text, const char *pair,
                                gint64 max_length, GTensorTokenizerFlags flags, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TOKENIZER (self) && text != NULL, NULL);

  GtTokenizer *core = gt_tokenizer_peek (self, flags, error);
  GtEncodeOptions options = make_options (flags, max_length);
  GtEncoding encoding;

  options.wants_offsets = TRUE;
  gboolean is_done =
      core != NULL
      && gt_tokenizer_encode (core, text, -1, pair, -1, &options, &encoding, NULL, error);
  return gt_checked (is_done, "encode_full", error) ? gt_encoding_wrap (core, &encoding) : NULL;
}

typedef struct
{
  GtTokenizer *tokenizer;
  GtEncodeOptions options;
  gsize n_rows;
  gboolean has_pairs;
  /* Each row's text and then its pair, each with its NUL. */
  char *texts;
  gsize n_bytes;
} Batch;

typedef struct
{
  GtTensor *ids, *mask, *type_ids;
} Padded;

static void
batch_free (gpointer data)
{
  Batch *batch = data;

  gt_unref (batch->tokenizer);
  gt_free (batch->texts);
  g_free (batch);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Batch, batch_free)

static void
padded_free (gpointer data)
{
  Padded *padded = data;

  gt_unref (padded->ids);
  gt_unref (padded->mask);
  gt_unref (padded->type_ids);
  g_free (padded);
}

static Batch *
batch_new (GTensorTokenizer *self, const char *const *texts, gsize n_texts,
           const char *const *pairs, gsize n_pairs, gint64 max_length, GTensorTokenizerFlags flags,
           GError **error)
{
  GtTokenizer *core = gt_tokenizer_peek (self, flags, error);
  Batch batch = { core, make_options (flags, max_length), n_texts, n_pairs > 0 };

  if (core == NULL)
    return NULL;
  if (batch.has_pairs && n_pairs != n_texts)
    return gt_fail_null (error, GT_ERROR_ARGUMENT,
                         _ ("the numbers of texts and of pairs differ: %zu and %zu"), n_texts,
                         n_pairs);
  for (gsize i = 0; i < n_texts; i++)
    {
      if (texts[i] == NULL || (batch.has_pairs && pairs[i] == NULL))
        return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("text %zu is missing"), i);
      batch.n_bytes += strlen (texts[i]) + 1 + (batch.has_pairs ? strlen (pairs[i]) + 1 : 0);
    }

  char *at = batch.texts = gt_alloc (batch.n_bytes, error);
  if (at == NULL)
    return NULL;
  for (gsize i = 0; i < n_texts; i++)
    {
      at = g_stpcpy (at, texts[i]) + 1;
      if (batch.has_pairs)
        at = g_stpcpy (at, pairs[i]) + 1;
    }
  gt_ref (core);
  return g_memdup2 (&batch, sizeof batch);
}

/* Returns how many rows it did. */
static gsize
encode_rows (const Batch *batch, GtEncoding *encodings, const GtProgress *progress, GError **error)
{
  const char *text = batch->texts;

  for (gsize i = 0; i < batch->n_rows; i++)
    {
      const char *after = text + strlen (text) + 1;
      const char *pair = batch->has_pairs ? after : NULL;
      const char *next = pair != NULL ? pair + strlen (pair) + 1 : after;
      GtProgressPart part;

      gt_progress_part_init (&part, progress, (double) (text - batch->texts) / batch->n_bytes,
                             (double) (next - batch->texts) / batch->n_bytes);
      if (!gt_tokenizer_encode (batch->tokenizer, text, -1, pair, -1, &batch->options,
                                &encodings[i], &part.progress, error))
        {
          g_prefix_error (error, _ ("text %zu: "), i);
          return i;
        }
      text = next;
    }
  return batch->n_rows;
}

static gpointer
encode_batch (gpointer data, const GtProgress *progress, GError **error)
{
  const Batch *batch = data;
  gt_autofree GtEncoding *encodings = gt_alloc_n (batch->n_rows, sizeof *encodings, error);
  gt_autofree const GtEncoding **rows =
      encodings != NULL ? gt_alloc_n (batch->n_rows, sizeof *rows, error) : NULL;
  if (rows == NULL)
    return NULL;

  gsize n_done = encode_rows (batch, encodings, progress, error);
  for (gsize i = 0; i < n_done; i++)
    rows[i] = &encodings[i];

  Padded padded;
  gboolean is_done = n_done == batch->n_rows
                     && gt_tokenizer_pad (batch->tokenizer, rows, n_done, &padded.ids, &padded.mask,
                                          &padded.type_ids, error);
  for (gsize i = 0; i < n_done; i++)
    gt_encoding_clear (&encodings[i]);
  return is_done ? g_memdup2 (&padded, sizeof padded) : NULL;
}

static const GtJobClass batch_job = {
  .run = encode_batch,
  .free_data = batch_free,
  .free_result = padded_free,
};

/* Takes @padded, which is NULL after a failure. */
static GTensor *
hand_over (Padded *padded, GTensor **mask, GTensor **type_ids, GError **error)
{
  if (mask != NULL)
    *mask = padded != NULL ? gt_tensor_wrap (g_steal_pointer (&padded->mask)) : NULL;
  if (type_ids != NULL)
    *type_ids = padded != NULL ? gt_tensor_wrap (g_steal_pointer (&padded->type_ids)) : NULL;

  GtTensor *ids = padded != NULL ? g_steal_pointer (&padded->ids) : NULL;
  g_clear_pointer (&padded, padded_free);
  return gt_tensor_wrap_result (ids, "encode_batch", error);
}

/**
 * g_tensor_tokenizer_encode_batch:
 * @self: a tokenizer
 * @texts: (array length=n_texts): a text for each row
 * @n_texts: how many there are
 * @pairs: (array length=n_pairs) (nullable): a second text for each row, or none
 * @n_pairs: how many there are
 * @max_length: the most tokens in a row, counting the special ones, or 0 for no limit
 * @flags: what to do about special tokens
 * @cancellable: (nullable): a way to stop it
 * @mask: (out) (optional) (transfer full): 1 for a token, and 0 for padding
 * @type_ids: (out) (optional) (transfer full): as g_tensor_encoding_get_type_ids() gives them
 * @error: return location for an error
 *
 * Encodes texts into the three int64 tensors that a model takes. Each has a row for each text,
 * padded on the right to the longest.
 *
 * Returns: (transfer full): the ids
 *
 * Since: 1.1
 */
GTensor *
g_tensor_tokenizer_encode_batch (GTensorTokenizer *self, const char *const *texts, gsize n_texts,
                                 const char *const *pairs, gsize n_pairs, gint64 max_length,
                                 GTensorTokenizerFlags flags, GCancellable *cancellable,
                                 GTensor **mask, GTensor **type_ids, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TOKENIZER (self), NULL);
  g_return_val_if_fail ((texts != NULL || n_texts == 0) && (pairs != NULL || n_pairs == 0), NULL);

  g_autoptr (Batch) batch =
      batch_new (self, texts, n_texts, pairs, n_pairs, max_length, flags, error);
  return hand_over (batch != NULL ? encode_batch (batch, &(GtProgress){ cancellable }, error)
                                  : NULL,
                    mask, type_ids, error);
}

/**
 * g_tensor_tokenizer_encode_batch_async:
 * @self: a tokenizer
 * @texts: (array length=n_texts): a text for each row
 * @n_texts: how many there are
 * @pairs: (array length=n_pairs) (nullable): a second text for each row, or none
 * @n_pairs: how many there are
 * @max_length: the most tokens in a row, counting the special ones, or 0 for no limit
 * @flags: what to do about special tokens
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_tokenizer_encode_batch() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_tokenizer_encode_batch_async (GTensorTokenizer *self, const char *const *texts,
                                       gsize n_texts, const char *const *pairs, gsize n_pairs,
                                       gint64 max_length, GTensorTokenizerFlags flags,
                                       GCancellable *cancellable, GTensorProgressFunc progress,
                                       gpointer progress_data, GDestroyNotify progress_destroy,
                                       GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_TOKENIZER (self));
  g_return_if_fail ((texts != NULL || n_texts == 0) && (pairs != NULL || n_pairs == 0));

  GError *error = NULL;
  Batch *batch = batch_new (self, texts, n_texts, pairs, n_pairs, max_length, flags, &error);
  if (batch != NULL)
    gt_job_start (&batch_job, self, batch, GT_ASYNC_CALL);
  else
    gt_job_refuse (&batch_job, self, error, GT_ASYNC_CALL);
}

/**
 * g_tensor_tokenizer_encode_batch_finish:
 * @self: a tokenizer
 * @result: what the callback was given
 * @mask: (out) (optional) (transfer full): 1 for a token, and 0 for padding
 * @type_ids: (out) (optional) (transfer full): as g_tensor_encoding_get_type_ids() gives them
 * @error: return location for an error
 *
 * Ends g_tensor_tokenizer_encode_batch_async().
 *
 * Returns: (transfer full): the ids
 *
 * Since: 1.1
 */
GTensor *
g_tensor_tokenizer_encode_batch_finish (GTensorTokenizer *self, GAsyncResult *result,
                                        GTensor **mask, GTensor **type_ids, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TOKENIZER (self), NULL);

  return hand_over (gt_job_finish (&batch_job, self, result, error), mask, type_ids, error);
}

/**
 * g_tensor_tokenizer_decode:
 * @self: a tokenizer
 * @ids: (array length=n_ids): the ids
 * @n_ids: how many there are
 * @error: return location for an error
 *
 * Turns ids into text, leaving the special tokens out. Bytes that are no character, and a NUL,
 * become U+FFFD. #GTensorDecodeStream does the same for ids that come one by one.
 *
 * Returns: (transfer full): the text
 *
 * Since: 1.1
 */
char *
g_tensor_tokenizer_decode (GTensorTokenizer *self, const gint64 *ids, gsize n_ids, GError **error)
{
  return g_tensor_tokenizer_decode_full (self, ids, n_ids, G_TENSOR_TOKENIZER_FLAGS_NONE, error);
}

/**
 * g_tensor_tokenizer_decode_full:
 * @self: a tokenizer
 * @ids: (array length=n_ids): the ids
 * @n_ids: how many there are
 * @flags: what to do about special tokens
 * @error: return location for an error
 *
 * Does g_tensor_tokenizer_decode(), and can keep the special tokens.
 *
 * Returns: (transfer full): the text
 *
 * Since: 1.1
 */
char *
g_tensor_tokenizer_decode_full (GTensorTokenizer *self, const gint64 *ids, gsize n_ids,
                                GTensorTokenizerFlags flags, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TOKENIZER (self) && (ids != NULL || n_ids == 0), NULL);

  GtTokenizer *core = gt_tokenizer_peek (self, flags, error);
  g_auto (GtDecodeStream) stream = { 0 };
  if (!gt_checked (core != NULL, "decode", error))
    return NULL;

  gt_tokenizer_start_decoding (core, (flags & G_TENSOR_TOKENIZER_FLAGS_KEEP_SPECIAL) != 0, &stream);
  for (gsize i = 0; i < n_ids; i++)
    if (!gt_checked (gt_decode_stream_push (&stream, ids[i], error), "decode", error))
      return NULL;
  gt_decode_stream_flush (&stream);
  return gt_decode_stream_take_text (&stream);
}

/**
 * g_tensor_tokenizer_token_to_id:
 * @self: a tokenizer
 * @token: a token as the vocabulary spells it, such as `##ing`
 *
 * Looks a token up.
 *
 * Returns: its id, or -1 if there is no such token
 *
 * Since: 1.1
 */
gint64
g_tensor_tokenizer_token_to_id (GTensorTokenizer *self, const char *token)
{
  g_return_val_if_fail (G_IS_TENSOR_TOKENIZER (self) && token != NULL, -1);

  return self->core != NULL ? gt_tokenizer_token_to_id (self->core, token) : -1;
}

/**
 * g_tensor_tokenizer_id_to_token:
 * @self: a tokenizer
 * @id: an id
 *
 * Gets a token as the vocabulary spells it. For text to show, use g_tensor_tokenizer_decode().
 *
 * Returns: (nullable): the token, or %NULL if none has that id
 *
 * Since: 1.1
 */
const char *
g_tensor_tokenizer_id_to_token (GTensorTokenizer *self, gint64 id)
{
  g_return_val_if_fail (G_IS_TENSOR_TOKENIZER (self), NULL);

  return self->core != NULL ? gt_tokenizer_id_to_token (self->core, id) : NULL;
}

/**
 * g_tensor_tokenizer_get_vocabulary_size:
 * @self: a tokenizer
 *
 * Gets #GTensorTokenizer:vocabulary-size.
 *
 * Returns: the highest id plus 1
 *
 * Since: 1.1
 */
gint64
g_tensor_tokenizer_get_vocabulary_size (GTensorTokenizer *self)
{
  g_return_val_if_fail (G_IS_TENSOR_TOKENIZER (self), 0);

  return self->core != NULL ? gt_tokenizer_get_vocabulary_size (self->core) : 0;
}

/**
 * g_tensor_tokenizer_get_pad_id:
 * @self: a tokenizer
 *
 * Gets #GTensorTokenizer:pad-id.
 *
 * Returns: its id, or -1 if there is none
 *
 * Since: 1.1
 */
gint64
g_tensor_tokenizer_get_pad_id (GTensorTokenizer *self)
{
  g_return_val_if_fail (G_IS_TENSOR_TOKENIZER (self), -1);

  return self->core != NULL ? gt_tokenizer_get_pad_id (self->core) : -1;
}

/**
 * g_tensor_tokenizer_get_max_length:
 * @self: a tokenizer
 *
 * Gets #GTensorTokenizer:max-length.
 *
 * Returns: the length, or 0 if none is given
 *
 * Since: 1.1
 */
gint64
g_tensor_tokenizer_get_max_length (GTensorTokenizer *self)
{
  g_return_val_if_fail (G_IS_TENSOR_TOKENIZER (self), 0);

  return self->core != NULL ? gt_tokenizer_get_max_length (self->core) : 0;
}
