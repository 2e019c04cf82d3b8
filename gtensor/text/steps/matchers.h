/* Patterns as C functions. Those of the common regular expressions are several times as fast as
 * GRegex, and never backtrack. */
#pragma once

/* The end of the match that starts at @at, or @at if there is none. */
typedef const char *GtMatchFunc (const char *at, const char *end);

/* Each takes one character. */
GtMatchFunc gt_match_space, gt_match_punctuation, gt_match_digit;

/* \w+|[^\w\s]+ */
GtMatchFunc gt_match_word_or_symbols;

/* The words of a byte-level pre-tokenizer. */
GtMatchFunc gt_match_gpt2;

/* The function that does what @regex does, or NULL. */
GtMatchFunc *gt_matcher_for_regex (const char *regex);
