/* Reads a language model's settings and weights. The first error is kept and later calls do
 * nothing, so an architecture has no checks of its own. */
#pragma once

#include "gtensor/networks/language/network.h"

struct GtLoader
{
  /* Of the text model, if the file has several. */
  GtConfig *config;
  const GtLanguageWeights *weights;
  GtLanguageModel *model;
  /* What the names below are relative to. */
  GString *scope;
  const GtProgress *progress;
  guint n_read;
  /* Whether the layers that are read next always get many rows, as an encoder's do. */
  gboolean is_for_batches;
  GError *error;
};

static inline gboolean
gt_loader_is_gguf (const GtLoader *loader)
{
  return loader->weights->rename != NULL;
}

/* Whether transformers calls the architecture that. */
gboolean gt_loader_is_type (const GtLoader *loader, const char *model_type);

/* FALSE once a setting or a weight was wrong. */
gboolean gt_loader_is_ok (GtLoader *loader);

/* A size from the settings, which must not be 0. */
gint64 gt_loader_get_size (GtLoader *loader, const char *key, gint64 fallback);

/* Reads the activation's name at @key into the model. */
void gt_loader_read_activation (GtLoader *loader, const char *key, const char *fallback);

/* Reads the sizes that are named as Llama's are. @defaults has those of the architecture. */
void gt_loader_read_sizes (GtLoader *loader, const GtLanguageModel *defaults);

/* From the section of rope_scaling or rope_parameters, which may be missing. */
GtRotary gt_loader_read_rotary (GtLoader *loader, GtConfig section, double base);

/* From layer_types, if there is that. */
GtAttentionSpan gt_loader_read_span (GtLoader *loader, gint64 layer, gboolean is_local_by_default);

gboolean gt_loader_has (GtLoader *loader, const char *name);

/* Makes the first of @scopes that has @name the scope, or else the very first. They end in NULL. */
void gt_loader_find_scope (GtLoader *loader, const char *const *scopes, const char *name);

/* For g_free(). The scope ends where a layer's number comes. */
GtDecoderLayer *gt_load_layers (GtLoader *loader, gint64 n_layers, GtLoadLayerFunc load_layer);

/* As float32 of its own. */
GtTensor *gt_load_floats (GtLoader *loader, const char *name, const char *suffix, GtInts sizes);

/* Below, @name lacks its ".weight". A bias is read if there is one. */

GtMatrix gt_load_matrix (GtLoader *loader, const char *name, gint64 n_outputs, gint64 n_inputs);

/* The same for filters or a table that must not be rounded. */
GtMatrix gt_load_exact (GtLoader *loader, const char *name, GtInts sizes);

/* The same for GPT-2's Conv1D, which transformers stores transposed. */
GtMatrix gt_load_conv1d (GtLoader *loader, const char *name, gint64 n_outputs, gint64 n_inputs);

/* @offset is added to each weight. */
GtNormWeights gt_load_norm (GtLoader *loader, const char *name, gint64 width, float offset);

/* The model's last layer, or else its embedding, if the two are tied. */
GtMatrix gt_load_head (GtLoader *loader, const char *name, gboolean is_tied_by_default);

/* The attention and the gated MLP of a layer that is named as Llama's are. */
void gt_load_projections (GtLoader *loader, GtDecoderLayer *layer);
