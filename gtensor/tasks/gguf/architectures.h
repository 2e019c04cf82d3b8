/* How GGUF names the architectures, settings and weights of transformers. */
#pragma once

#include <glib.h>
#include <math.h>

/* The sizes that a weight can have. */
typedef enum
{
  GT_GGUF_SIZE_NONE,
  GT_GGUF_SIZE_WIDTH,
  GT_GGUF_SIZE_INNER,
  GT_GGUF_SIZE_HEAD,
  GT_GGUF_SIZE_QUERIES,
  GT_GGUF_SIZE_KEYS,
  GT_GGUF_SIZE_QKV,
  GT_GGUF_SIZE_POSITIONS,
  GT_GGUF_SIZE_VOCABULARY,
  GT_GGUF_N_SIZES
} GtGgufSize;

/* The names lack “.weight” or “.bias”, and in a layer, its prefix and number. */
typedef struct
{
  const char *name, *hub_name;
  /* A norm has no columns. */
  GtGgufSize rows, columns;
} GtGgufModule;

typedef struct
{
  /* This follows the architecture's name and a dot. */
  const char *key;
  const char *hub_key;
  gboolean is_real;
  /* Whether a GGUF file may lack it. */
  gboolean is_optional;
} GtGgufSetting;

/* Each list ends with a zeroed item or NULL. */
typedef struct
{
  const char *name;
  /* The first is what a GGUF file is read as. */
  const char *model_types[3];
  const GtGgufSetting *settings;
  const char *hub_layer_prefix;
  const GtGgufModule *modules;
  /* Each layer has the modules of all of these. */
  const GtGgufModule *layer_modules[4];
  char *(*rename) (const char *hub_name);
} GtGgufArchitecture;

extern const GtGgufArchitecture gt_gguf_llama, gt_gguf_qwen2, gt_gguf_qwen3, gt_gguf_gemma3,
    gt_gguf_gpt2;

/* Llama 3's divisors of the rotary frequencies, which transformers computes from settings. */
#define GT_GGUF_ROPE_FREQS "rope_freqs.weight"

/* Both give NULL if there is none. */
const GtGgufArchitecture *gt_gguf_architecture_find (const char *name);
const GtGgufArchitecture *gt_gguf_architecture_for_model_type (const char *model_type);

/* Whether a tensor of that name in a GGUF file is one of the architecture's. */
gboolean gt_gguf_architecture_has_tensor (const GtGgufArchitecture *self, const char *name,
                                          gint64 n_layers);

/* What Gemma 3 divides queries by, squared. GGUF has no key for it, so llama.cpp tells the one
 * model that differs by its depth. */
static inline gint64
gt_gguf_get_gemma_query_scalar (gint64 n_layers, gint64 width, gint64 n_heads, gint64 head_size)
{
  return n_layers == 62 ? width / n_heads : head_size;
}

/* What YaRN multiplies queries and keys by, unless a setting says otherwise. */
static inline double
gt_gguf_get_yarn_attention_factor (double factor)
{
  return factor > 1 ? 1 + 0.1 * log (factor) : 1;
}

/* The keys of generation_config.json that GGUF has. These are in full. */
#define GT_GGUF_SAMPLING "general.sampling."
extern const GtGgufSetting gt_gguf_sampling_settings[];
