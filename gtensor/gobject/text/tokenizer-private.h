/* Between the public classes of a tokenizer and its core. */
#pragma once

#include "gtensor/gobject/text/g-tensor-tokenizer.h"
#include "gtensor/text/tokenizer.h"

/* NULL gives NULL. */
GTensorTokenizer *gt_tokenizer_wrap (GtTokenizer *taken);

/* Borrowed from the wrapper. Fails if that was constructed bare, or a flag is unknown. */
GtTokenizer *gt_tokenizer_peek (GTensorTokenizer *self, GTensorTokenizerFlags flags,
                                GError **error);

/* Takes what @encoding holds. */
GTensorEncoding *gt_encoding_wrap (GtTokenizer *tokenizer, GtEncoding *encoding);

/* For g_free(). */
gint64 *gt_encoding_copy_ids (const GtEncoding *encoding, gsize *length, GError **error);
