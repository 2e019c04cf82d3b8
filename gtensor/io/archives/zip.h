/* What reading and writing with libarchive share. */
#pragma once

#include "gtensor/io/archives/npz.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

#define GT_NPZ_SUFFIX ".npy"

typedef struct archive GtZip;
typedef struct archive_entry GtZipMember;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtZipMember, archive_entry_free)

/* libarchive passes names through the thread's locale, and loses those that it cannot spell. So a
 * g_auto variable of this type keeps the thread in UTF-8. */
typedef locale_t GtUtf8Scope;

G_DEFINE_AUTO_CLEANUP_FREE_FUNC (GtUtf8Scope, uselocale, NULL)

GtUtf8Scope gt_utf8_scope_enter (void);

const char *gt_zip_get_problem (GtZip *zip);

gboolean gt_zip_check_count (guint n_members, GError **error);

gboolean gt_zip_check_expansion (guint64 n_unpacked, guint64 file_size, GError **error);
