/* The one spelling that replies have for a constant or a property's name. */
#pragma once

#include "gtensor/text/schema/grammar.h"

/* For g_free(). It has the quotes and the colon. */
char *gt_spell_key (const char *name, GError **error);

/* Gives @choice a rule for each of its types that some of @values have. */
gboolean gt_schema_add_literals (GtSchema *self, GtChoice *choice, const GList *values,
                                 GError **error);

/* Adds a rule for texts, which are sorted and end in a NULL. */
void gt_schema_add_words (GtSchema *self, GtChoice *choice, GtSchemaTypes type,
                          const char *const *words);
