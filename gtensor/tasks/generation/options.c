#include "gtensor/tasks/generation/text-generator.h"

void
gt_generation_options_init (GtGenerationOptions *options)
{
  *options = (GtGenerationOptions){
    .sampling = { .top_k = GT_DEFAULT_TOP_K, .top_p = 1, .repetition_penalty = 1 },
    .seed = -1,
    .max_tokens = GT_DEFAULT_MAX_TOKENS,
    .context_length = G_MAXINT,
    .stop_strings = g_ptr_array_new (),
  };
}

void
gt_generation_options_copy (const GtGenerationOptions *options, GtGenerationOptions *copy)
{
  *copy = *options;
  g_ptr_array_ref (copy->stop_strings);
  copy->json_schema = g_strdup (options->json_schema);
  copy->system_prompt = g_strdup (options->system_prompt);
  copy->chat_template = g_strdup (options->chat_template);
  copy->template_variables = g_strdup (options->template_variables);
}

void
gt_generation_options_clear (GtGenerationOptions *options)
{
  g_clear_pointer (&options->stop_strings, g_ptr_array_unref);
  g_clear_pointer (&options->json_schema, g_free);
  g_clear_pointer (&options->system_prompt, g_free);
  g_clear_pointer (&options->chat_template, g_free);
  g_clear_pointer (&options->template_variables, g_free);
}
