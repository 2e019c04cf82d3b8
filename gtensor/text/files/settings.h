/* What transformers takes from tokenizer_config.json and special_tokens_map.json. In each function,
 * @settings may be NULL. */
#pragma once

#include "gtensor/text/files/parts.h"

/* The spelling of a token such as “pad_token”. */
const char *gt_settings_get_token (JsonObject *settings, const char *name, const char *fallback,
                                   GtWork *work);

/* Changes the parts of a tokenizer.json where the settings overrule them. */
void gt_settings_overrule (JsonObject *settings, JsonObject *root, GtWork *work);

/* Adds the tokens that they list, and sets the pad token and the maximum length if they say. */
void gt_settings_apply (JsonObject *settings, GtTokenizer *tokenizer, GtWork *work);
