/* Finds a model's chat template among its files. */
#pragma once

#include "gtensor/tasks/generation/text-generator.h"

/* It never fails, since a model completes text without these. @folder is NULL for a GGUF file. */
void gt_chat_settings_read (GtChatSettings *self, const GtConfig *tokenizer_config, GFile *folder,
                            GCancellable *cancellable);

/* Accepts a zeroed one. */
void gt_chat_settings_clear (GtChatSettings *self);
