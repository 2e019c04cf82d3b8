/* LAPACK's Fortran interface, in its four dtypes. Every argument is a pointer, and the length of
 * each character argument follows the rest. */
#pragma once

#include <stddef.h>

#define INT const int *
#define CHAR const char *
#define DATA void *

#define DECLARE_REAL(name, ...) void s##name##_ (__VA_ARGS__), d##name##_ (__VA_ARGS__)
#define DECLARE_COMPLEX(name, ...) void c##name##_ (__VA_ARGS__), z##name##_ (__VA_ARGS__)
#define DECLARE(name, ...)                                                                         \
  DECLARE_REAL (name, __VA_ARGS__);                                                                \
  DECLARE_COMPLEX (name, __VA_ARGS__)

DECLARE (getrf, INT m, INT n, DATA a, INT lda, int *pivots, int *info);
DECLARE (gesv, INT n, INT nrhs, DATA a, INT lda, int *pivots, DATA b, INT ldb, int *info);
DECLARE (trtrs, CHAR uplo, CHAR trans, CHAR diag, INT n, INT nrhs, DATA a, INT lda, DATA b, INT ldb,
         int *info, size_t, size_t, size_t);
DECLARE (potrf, CHAR uplo, INT n, DATA a, INT lda, int *info, size_t);
DECLARE (geqrf, INT m, INT n, DATA a, INT lda, DATA tau, DATA work, INT lwork, int *info);
DECLARE_REAL (orgqr, INT m, INT n, INT k, DATA a, INT lda, DATA tau, DATA work, INT lwork,
              int *info);
DECLARE_COMPLEX (ungqr, INT m, INT n, INT k, DATA a, INT lda, DATA tau, DATA work, INT lwork,
                 int *info);
DECLARE_REAL (syevd, CHAR jobz, CHAR uplo, INT n, DATA a, INT lda, DATA w, DATA work, INT lwork,
              int *iwork, INT liwork, int *info, size_t, size_t);
DECLARE_COMPLEX (heevd, CHAR jobz, CHAR uplo, INT n, DATA a, INT lda, DATA w, DATA work, INT lwork,
                 DATA rwork, INT lrwork, int *iwork, INT liwork, int *info, size_t, size_t);
DECLARE_REAL (geev, CHAR jobvl, CHAR jobvr, INT n, DATA a, INT lda, DATA wr, DATA wi, DATA vl,
              INT ldvl, DATA vr, INT ldvr, DATA work, INT lwork, int *info, size_t, size_t);
DECLARE_COMPLEX (geev, CHAR jobvl, CHAR jobvr, INT n, DATA a, INT lda, DATA w, DATA vl, INT ldvl,
                 DATA vr, INT ldvr, DATA work, INT lwork, DATA rwork, int *info, size_t, size_t);
DECLARE_REAL (gesdd, CHAR jobz, INT m, INT n, DATA a, INT lda, DATA s, DATA u, INT ldu, DATA vt,
              INT ldvt, DATA work, INT lwork, int *iwork, int *info, size_t);
DECLARE_COMPLEX (gesdd, CHAR jobz, INT m, INT n, DATA a, INT lda, DATA s, DATA u, INT ldu, DATA vt,
                 INT ldvt, DATA work, INT lwork, DATA rwork, int *iwork, int *info, size_t);

#undef INT
#undef CHAR
#undef DATA
