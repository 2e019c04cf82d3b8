/* The settings in a JSON file, such as a model's config.json.
 *
 * A getter gives its fallback for a key that is missing or null. It does so too for a wrong value,
 * and keeps the first such error for gt_config_check(), so that a reader needs just one check. */
#pragma once

#include "gtensor/io/json.h"

/* The largest count or size that a file may set. Products of two fit in 64 bits. */
#define GT_CONFIG_MAX_SIZE (1 << 24)

typedef struct
{
  GFile *file;
  /* NULL if there is no such file, or no such section. */
  JsonObject *object;
  GError *error;
  /* For a section, the file's settings, which get its error. */
  gpointer whole;
} GtConfig;

/* A file that is missing is an error only if it @is_required. */
gboolean gt_config_read (GtConfig *config, GFile *folder, const char *name, gboolean is_required,
                         GCancellable *cancellable, GError **error);

void gt_config_clear (GtConfig *config);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtConfig, gt_config_clear)

/* The settings in the object at @key. They are borrowed, so never clear them. */
GtConfig gt_config_get_section (GtConfig *config, const char *key);

/* NULL if it is missing or null. */
JsonNode *gt_config_get (const GtConfig *config, const char *key);

gboolean gt_config_get_bool (GtConfig *config, const char *key, gboolean fallback);
double gt_config_get_real (GtConfig *config, const char *key, double fallback);
const char *gt_config_get_string (GtConfig *config, const char *key, const char *fallback);

/* A number from @low to @high. */
double gt_config_get_real_within (GtConfig *config, const char *key, double fallback, double low,
                                  double high);

/* A whole number from 0 to GT_CONFIG_MAX_SIZE. */
gint64 gt_config_get_size (GtConfig *config, const char *key, gint64 fallback);

/* One above 0, even after an error. With a @fallback of 0, the key must be there. */
gint64 gt_config_need_size (GtConfig *config, const char *key, gint64 fallback);

/* The index of a string in @choices, which ends with NULL. The first is the fallback. */
int gt_config_get_choice (GtConfig *config, const char *key, const char *const *choices);

/* Each reads a list of 1 to @capacity numbers, or a lone one, and returns how many there are.
 * For a missing key that is 0, and @values stay as they are. */
guint gt_config_get_reals (GtConfig *config, const char *key, double *values, guint capacity);
guint gt_config_get_sizes (GtConfig *config, const char *key, gint64 *values, guint capacity);

/* Notes that the value at @key is wrong, or is one that GTensor cannot follow. */
void gt_config_refuse (GtConfig *config, const char *key);

/* Fails, naming the file, if any value was wrong. */
gboolean gt_config_check (const GtConfig *config, GError **error);
