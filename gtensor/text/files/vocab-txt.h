/* The older form of a BERT tokenizer: a token on each line of vocab.txt. */
#pragma once

#include "gtensor/text/files/settings.h"

/* Whether the class that the settings name reads such a file as BERT does. */
gboolean gt_vocab_txt_is_usable (JsonObject *settings, GtWork *work);

/* Describes the tokenizer.json that transformers would make of it. */
void gt_vocab_txt_describe (GtDescription *description, GBytes *text, JsonObject *settings,
                            GtWork *work);
