/* The cache of Hugging Face's hub. A model's folder there holds only links to blobs, which are
 * named for their contents, and which revisions and repositories share. */
#pragma once

#include <gio/gio.h>

/* The root of the cache in which @file is a blob, or NULL. The path of @file has no links. */
GFile *gt_hub_cache_find_root (GFile *file);
