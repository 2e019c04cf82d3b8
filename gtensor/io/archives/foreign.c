#include "gtensor/io/archives/foreign.h"

#include "gtensor/io/archives/archive.h"
#include "gtensor/io/files/bytes.h"

/* Pickle protocols 2 to 5 start with a PROTO opcode, the older ones with a dict, a list or a
 * class. */
static const char *const pickle_prefixes[] = {
  "\x80\2", "\x80\3", "\x80\4", "\x80\5",       "(dp",       "(lp",
  "}q",     "]q",     "cnumpy", "ccollections", "ccopy_reg", "ctorch",
};

static const struct
{
  const char *prefix;
  const char *reason;
} others[] = {
  { "version https://git-lfs",
    /* Translators: each reason here follows “not a safetensors, GGUF, .npy or .npz file: ”. */
    N_ ("it is a Git LFS pointer; “git lfs pull” fetches the real file") },
  { "<", N_ ("it looks like a web page; the download may have failed") },
  { "\x1f\x8b", N_ ("it is compressed with gzip; unpack it first") },
  { "\x89HDF", N_ ("it is an HDF5 file") },
  { "GGUF", N_ ("it is a GGUF file") },
  { "MATLAB", N_ ("it is a MATLAB file") },
  { "\x89PNG", N_ ("it is an image") },
  { "\xff\xd8\xff", N_ ("it is an image") },
  { "\xff\xfe", N_ ("it is text in UTF-16, and an index of shards must be UTF-8") },
  { "\xfe\xff", N_ ("it is text in UTF-16, and an index of shards must be UTF-8") },
};

gboolean
gt_refuse_pickle (GError **error)
{
  return gt_fail_invalid (
      error,
      _ ("the file holds pickled Python objects, as PyTorch’s .pt and .bin files do. They are refused because loading them can run any code; convert the file to safetensors"));
}

static const char *
explain (GBytes *head, const char *fallback)
{
  for (gsize i = 0; i < G_N_ELEMENTS (others); i++)
    if (gt_bytes_has_prefix (head, others[i].prefix))
      return _ (others[i].reason);
  return g_bytes_get_size (head) == 0 ? _ ("it is empty") : fallback;
}

gboolean
gt_refuse_foreign (GBytes *head, GError **error)
{
  /* Translators: “they” are safetensors, .npy and .npz files. */
  const char *reason =
      explain (head, _ ("it does not start as they do, nor as an index of shards"));

  for (gsize i = 0; i < G_N_ELEMENTS (pickle_prefixes); i++)
    if (gt_bytes_has_prefix (head, pickle_prefixes[i]))
      return gt_refuse_pickle (error);
  return gt_fail_invalid (error, _ ("not a safetensors, GGUF, .npy or .npz file: %s"), reason);
}

gboolean
gt_refuse_as_gguf (GBytes *head, GError **error)
{
  return gt_fail_invalid (error, _ ("not a GGUF file: %s"),
                          explain (head, _ ("it does not start with “GGUF”")));
}
