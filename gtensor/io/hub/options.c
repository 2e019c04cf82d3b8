#include "gtensor/io/hub/options.h"

#define DEFAULT_TIMEOUT 10

/* The value of the first of two variables that is not empty, or NULL. */
static const char *
get_variable (const char *name, const char *older_name)
{
  const char *value = g_getenv (name);

  if (value != NULL && *value != '\0')
    return value;
  return older_name != NULL ? get_variable (older_name, NULL) : NULL;
}

static char *
expand_home (const char *path)
{
  return g_str_has_prefix (path, "~/") ? g_build_filename (g_get_home_dir (), path + 2, NULL)
                                       : g_strdup (path);
}

/* @chosen, or if that is NULL, @name in Hugging Face's home folder. */
static char *
get_path (const char *chosen, const char *name)
{
  if (chosen != NULL)
    return expand_home (chosen);

  g_autofree char *usual = g_build_filename (g_get_user_cache_dir (), "huggingface", NULL);
  g_autofree char *home = expand_home (get_variable ("HF_HOME", NULL) ?: usual);
  return g_build_filename (home, name, NULL);
}

static char *
read_token (void)
{
  char *token = g_strdup (get_variable ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"));
  g_autofree char *path = get_path (get_variable ("HF_TOKEN_PATH", NULL), "token");

  return token != NULL || g_file_get_contents (path, &token, NULL, NULL) ? g_strstrip (token)
                                                                         : NULL;
}

void
gt_hub_options_init (GtHubOptions *options)
{
  static const char *const true_words[] = { "1", "on", "yes", "true", NULL };
  g_autofree char *offline =
      g_ascii_strdown (get_variable ("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE") ?: "", -1);
  guint64 timeout = DEFAULT_TIMEOUT;

  g_ascii_string_to_unsigned (g_getenv ("HF_HUB_DOWNLOAD_TIMEOUT") ?: "", 10, 1, G_MAXINT, &timeout,
                              NULL);
  *options = (GtHubOptions){
    .token = read_token (),
    .offline = g_strv_contains (true_words, offline),
    .timeout = timeout,
  };
  gt_hub_options_complete (options);
}

void
gt_hub_options_complete (GtHubOptions *options)
{
  if (options->endpoint == NULL)
    options->endpoint = g_strdup (get_variable ("HF_ENDPOINT", NULL) ?: "https://huggingface.co");
  if (options->cache_folder == NULL)
    options->cache_folder =
        get_path (get_variable ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"), "hub");
  if (options->revision == NULL)
    options->revision = g_strdup ("main");
}

void
gt_hub_options_copy (const GtHubOptions *options, GtHubOptions *copy)
{
  *copy = *options;
  copy->endpoint = g_strdup (options->endpoint);
  copy->token = g_strdup (options->token);
  copy->cache_folder = g_strdup (options->cache_folder);
  copy->revision = g_strdup (options->revision);
}

void
gt_hub_options_clear (GtHubOptions *options)
{
  g_free (options->endpoint);
  g_free (options->token);
  g_free (options->cache_folder);
  g_free (options->revision);
}
