#include "gtensor/networks/networks.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/text-hash.h"
#include "gtensor/io/archives/formats.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/model/passes/passes.h"
#include "gtensor/model/schedule.h"
#include "gtensor/networks/architectures.h"

/* The fraction of a load's progress that reading the weights takes. Packing takes the rest. */
#define READING_UNTIL 0.6

#define ROLE(role) (1U << (role))

static const struct
{
  const GtArchitecture *architectures;
  guint roles;
} families[] = {
  { gt_bert_family, ROLE (GT_TEXT_ENCODER) | ROLE (GT_TEXT_CLASSIFIER) },
  { gt_resnet_family, ROLE (GT_IMAGE_CLASSIFIER) },
  { gt_vit_family, ROLE (GT_IMAGE_CLASSIFIER) },
};

const char *
gt_network_get_name (JsonObject *config)
{
  JsonNode *type = gt_json_get (config, "model_type");
  JsonNode *timm = gt_json_get (config, "architecture");
  const char *name = gt_json_holds (type, G_TYPE_STRING) ? json_node_get_string (type) : NULL;

  return (name == NULL || g_str_equal (name, "timm_wrapper")) && gt_json_holds (timm, G_TYPE_STRING)
             ? json_node_get_string (timm)
             : name;
}

static const GtArchitecture *
find_architecture (JsonObject *config, guint roles)
{
  const char *name = gt_network_get_name (config);

  for (gsize i = 0; name != NULL && i < G_N_ELEMENTS (families); i++)
    for (const GtArchitecture *each = families[i].architectures;
         (families[i].roles & roles) != 0 && each->name != NULL; each++)
      {
        g_autofree char *pattern = g_strdup_printf ("\\A%s\\z", each->name);

        if (g_regex_match_simple (pattern, name, 0, 0))
          return each;
      }
  return NULL;
}

gboolean
gt_network_is_known (JsonObject *config)
{
  return find_architecture (config, G_MAXUINT) != NULL;
}

/* The model's class in transformers, if its head has a text classifier's weights but another
 * meaning. Else NULL. */
static const char *
find_other_head (JsonObject *config)
{
  JsonNode *classes = gt_json_get (config, "architectures");
  JsonArray *array =
      gt_json_holds (classes, JSON_TYPE_ARRAY) ? json_node_get_array (classes) : NULL;
  JsonNode *first =
      array != NULL && json_array_get_length (array) > 0 ? json_array_get_element (array, 0) : NULL;
  const char *name = gt_json_holds (first, G_TYPE_STRING) ? json_node_get_string (first) : "";

  return g_str_has_suffix (name, "ForTokenClassification")
                 || g_str_has_suffix (name, "ForMultipleChoice")
             ? name
             : NULL;
}

gboolean
gt_network_check_role (const GtConfig *config, GtNetworkRole role, GError **error)
{
  g_autofree char *file = gt_file_get_display_name (config->file);
  const char *head = role == GT_TEXT_CLASSIFIER ? find_other_head (config->object) : NULL;

  return (head == NULL && find_architecture (config->object, ROLE (role)) != NULL)
         || gt_fail (error, GT_ERROR_TYPE, _ ("%s: a “%s” network is not made for this task"), file,
                     head != NULL ? head : gt_network_get_name (config->object));
}

gint64
gt_network_get_max_tokens (GtConfig *config)
{
  JsonNode *node = gt_config_get (config, "max_position_embeddings");

  /* Some networks with relative positions say -1. */
  if (node == NULL || (gt_json_holds (node, G_TYPE_INT64) && json_node_get_int (node) <= 0))
    return 0;
  return MAX (gt_config_get_size (config, "max_position_embeddings", 0)
                  - gt_bert_get_first_position (config),
              1);
}

/* The graph is then the only holder of the weights, so each is freed once it is packed. */
static gboolean
build (GtNet *net, const GtArchitecture *architecture, GFile *file, GError **error)
{
  GtProgress silent = { gt_progress_get_cancellable (net->progress) };
  g_autoptr (GtArchive) weights = gt_archive_open (file, GT_OPEN_LAZY, &silent, error);
  g_autoptr (GHashTable) used = g_hash_table_new_full (gt_text_hash, g_str_equal, g_free, NULL);
  g_autoptr (GString) scope = g_string_new (NULL);

  if (weights == NULL)
    return FALSE;
  net->weights = weights;
  net->used = used;
  net->scope = scope;
  architecture->build (net, architecture->variant);
  if (net->error == NULL)
    return gt_config_check (net->config, error);
  g_propagate_error (error, net->error);
  return FALSE;
}

GtModel *
gt_network_load (GtConfig *config, GFile *weights, GtNetworkRole role, const GtProgress *progress,
                 GError **error)
{
  if (!gt_network_check_role (config, role, error))
    return NULL;

  const GtArchitecture *architecture = find_architecture (config->object, ROLE (role));
  g_auto (GtFrugalScope) frugal = gt_frugal_scope_enter ();
  g_autoptr (GtModel) model = gt_model_new_empty ();
  GtProgressPart reading, packing;

  gt_progress_part_init (&reading, progress, 0, READING_UNTIL);
  gt_progress_part_init (&packing, progress, READING_UNTIL, 1);
  model->graph = gt_graph_new ();

  GtNet net = { .config = config, .role = role, .model = model, .progress = &reading.progress };
  if (!build (&net, architecture, weights, error)
      || !gt_graph_compile (model->graph, NULL, &packing.progress, error))
    return NULL;
  gt_graph_schedule (model->graph);
  gt_allocator_trim ();
  return g_steal_pointer (&model);
}
