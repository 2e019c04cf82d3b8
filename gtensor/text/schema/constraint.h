/* Which tokens keep a reply on its way to JSON that a schema accepts. */
#pragma once

#include "gtensor/text/tokenizer.h"

/* These two never change, and any number of threads may use them at once. */
typedef struct GtSchema GtSchema;
/* The bytes that each token adds to a text, indexed for matching. */
typedef struct GtTokenTrie GtTokenTrie;

/* The state of one reply. */
typedef struct GtConstraint GtConstraint;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtSchema, gt_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtTokenTrie, gt_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtConstraint, gt_unref)

/* A keyword that it cannot enforce is an error that names it. */
GtSchema *gt_schema_new (const char *json, GError **error);

GtTokenTrie *gt_token_trie_new (const GtTokenizer *tokenizer, GError **error);

GtConstraint *gt_constraint_new (GtSchema *schema, GtTokenTrie *tokens);

/* Sets the logit of each token that may not come next to −∞. That includes every special token, and
 * so the end of the text. After the tokens that stay, the value can still be finished within
 * @n_left tokens, that one included, at a byte for each. If it could not before, those stay that
 * bring its end closer. Returns how many stay: before the value is whole, that is 0 only if the
 * vocabulary cannot spell the rest, or memory ran out. */
gint64 gt_constraint_mask (GtConstraint *self, float *logits, gint64 n_logits, gint64 n_left);

/* FALSE, and no change, if @id may not come next. */
gboolean gt_constraint_accept (GtConstraint *self, gint32 id);

/* Whether the text so far is a whole value. A number may be, and still go on. */
gboolean gt_constraint_is_complete (const GtConstraint *self);

/* Fails if memory has run out in any call so far, whose result then does not count. */
gboolean gt_constraint_check (const GtConstraint *self, GError **error);
