/* Each of these reads one part of a tokenizer.json into the pipeline. */
#pragma once

#include "gtensor/text/files/description.h"
#include "gtensor/text/files/fields.h"
#include "gtensor/text/pipeline.h"

/* Takes one that is no sequence, with its “type”. Returns FALSE if it does not know that. */
typedef gboolean GtReadPartFunc (GtTokenizer *self, const char *type, JsonObject *part,
                                 GtWork *work);

GtReadPartFunc gt_read_normalizer, gt_read_pre_tokenizer, gt_read_post_processor, gt_read_decoder;

/* Without the merges, which must wait until all the special tokens are known. */
void gt_read_model (GtSubwordModel *model, const GtDescription *description, GtWork *work);
void gt_read_merges (GtSubwordModel *model, const GtDescription *description, GtWork *work);

/* The settings that the pre-tokenizer and the decoder of that name share. */
typedef struct
{
  char replacement[8];
  gboolean prepends, prepends_first_only;
} GtMetaspace;

GtMetaspace gt_read_metaspace (JsonObject *part, GtWork *work);
GtAddedToken gt_read_added_token (JsonObject *token, GtWork *work);

/* All of them but the merges. */
void gt_read_parts (GtTokenizer *self, const GtDescription *description, GtWork *work);
