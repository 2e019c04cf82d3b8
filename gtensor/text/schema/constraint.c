#include "gtensor/text/schema/matcher.h"
#include "gtensor/text/schema/token-trie.h"

#include <math.h>

struct GtConstraint
{
  GtObject object;
  GtSchema *schema;
  GtTokenTrie *tokens;
  GtMatcher matcher;
  GtMatch match;
  gboolean has_started;
  /* For a mask: the highest cost that a token may leave, and by id, those that do. */
  gint64 max_cost;
  GT_ARRAY (guint8) is_allowed;
};

static void
dispose (GtObject *object)
{
  GtConstraint *self = (GtConstraint *) object;

  gt_matcher_clear (&self->matcher);
  gt_free (self->is_allowed.items);
  gt_unref (self->tokens);
  gt_unref (self->schema);
}

GtConstraint *
gt_constraint_new (GtSchema *schema, GtTokenTrie *tokens)
{
  static const GtObjectClass klass = { dispose };
  GtConstraint *self = gt_object_new0 (&klass, sizeof *self);

  self->schema = gt_ref (schema);
  self->tokens = gt_ref (tokens);
  self->match = gt_matcher_init (&self->matcher, schema);
  if (gt_array_reserve (&self->is_allowed, tokens->tokens.length, &self->matcher.work))
    self->is_allowed.length = tokens->tokens.length;
  return self;
}

static gboolean
is_in_place (const GtConstraint *self, gint32 id)
{
  return self->has_started || self->tokens->tokens.items[id].may_start;
}

/* Allows the tokens below a node, whose bytes have led to @match. */
static void
walk (GtConstraint *self, const GtByteTrie *trie, guint32 parent, const GtMatch *match)
{
  const GtTrieNode *nodes = trie->nodes.items;

  for (guint32 node = parent + 1; node < nodes[parent].end; node = nodes[node].end)
    {
      GtMatch next;

      if (!gt_matcher_step (&self->matcher, match, nodes[node].byte, &next))
        continue;
      if (next.cost <= self->max_cost)
        for (guint32 i = nodes[node].first_id; i < nodes[node + 1].first_id; i++)
          self->is_allowed.items[trie->ids.items[i]] = is_in_place (self, trie->ids.items[i]);
      walk (self, trie, node, &next);
    }
}

static void
find_allowed (GtConstraint *self)
{
  const GtTokenTrie *tokens = self->tokens;
  const guint8 *n_characters = tokens->n_plain_characters.items;
  guint8 *is_allowed = self->is_allowed.items, fits[256] = { 0 };
  gsize count = self->is_allowed.length;
  GtMatch others;

  /* Most tokens are plain, and in a string only their length matters. */
  gboolean is_in_string =
      gt_matcher_split_strings (&self->matcher, &self->match, self->max_cost, fits, &others);
  if (is_in_string)
    for (gsize id = 0; id < count; id++)
      is_allowed[id] = fits[n_characters[id]];
  else if (count > 0)
    memset (is_allowed, 0, count);

  walk (self, &tokens->all, 0, &others);
  if (is_in_string)
    walk (self, &tokens->not_plain, 0, &self->match);
}

gint64
gt_constraint_mask (GtConstraint *self, float *logits, gint64 n_logits, gint64 n_left)
{
  const guint8 *is_allowed = self->is_allowed.items;
  gint64 n_known = MIN (n_logits, (gint64) self->is_allowed.length), n_allowed = 0;

  /* Each byte may need a token. If too few are left for that, every token must lower the cost. */
  self->max_cost = MAX (n_left, self->match.cost) - 1;
  find_allowed (self);
  for (gint64 id = 0; id < n_known; id++)
    {
      logits[id] = is_allowed[id] ? logits[id] : -INFINITY;
      n_allowed += is_allowed[id];
    }
  for (gint64 id = n_known; id < n_logits; id++)
    logits[id] = -INFINITY;
  return n_allowed;
}

gboolean
gt_constraint_accept (GtConstraint *self, gint32 id)
{
  const GtTokenTrie *tokens = self->tokens;
  GtMatch match = self->match;

  if ((gsize) id >= tokens->tokens.length || tokens->tokens.items[id].length == 0
      || !is_in_place (self, id))
    return FALSE;
  for (gsize i = 0; i < tokens->tokens.items[id].length; i++)
    {
      GtMatch from = match;

      if (!gt_matcher_step (&self->matcher, &from,
                            tokens->bytes.items[tokens->tokens.items[id].offset + i], &match))
        return FALSE;
    }
  gt_matcher_keep (&self->matcher, &match);
  self->match = match;
  self->has_started = TRUE;
  return TRUE;
}

gboolean
gt_constraint_is_complete (const GtConstraint *self)
{
  return self->match.cost == 0;
}

gboolean
gt_constraint_check (const GtConstraint *self, GError **error)
{
  if (self->matcher.work.error != NULL)
    g_propagate_error (error, g_error_copy (self->matcher.work.error));
  return self->matcher.work.error == NULL;
}
