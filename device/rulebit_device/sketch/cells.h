// From the text of one cell to a reading.
#pragma once

#include <math.h>

#include "decimal.h"
#include "settings.h"

static const char MISSING_WORDS[] PROGMEM = "\0?\0NA\0N/A\0#N/A\0NaN\0null\0None\0-\0--";
static const uint16_t MISSING_WORD_COUNT = 10;

// The place of `cell` among the words from `first` up to `end` of a list in flash, or -1.
static int find_word(const char *cell, const char *words, uint16_t first, uint16_t end, bool any_case) {
  for (uint16_t at = 0; at < end; at++, words += strlen_P(words) + 1)
    if (at >= first && !(any_case ? strcasecmp_P(cell, words) : strcmp_P(cell, words))) return at - first;
  return -1;
}

// 2.0 becomes 2, and 2.50 becomes 2.5.
static void drop_final_zeros(char *cell) {
  float unused;
  if (!strchr(cell, '.') || strpbrk(cell, "eE") || !parse_decimal(cell, unused)) return;
  char *last = cell + strlen(cell) - 1;
  while (*last == '0') *last-- = 0;
  if (*last == '.') *last = 0;
}

// False if the input is a number and the cell is not. An unknown category is missing.
static bool read_cell(int input, char *cell, float &reading) {
  uint16_t first = pgm_read_word(&FIRST_CATEGORY[input]), end = pgm_read_word(&FIRST_CATEGORY[input + 1]);
  reading = NAN;
  if (first == end)
    return parse_decimal(cell, reading) || find_word(cell, MISSING_WORDS, 0, MISSING_WORD_COUNT, true) >= 0;
  int index = find_word(cell, CATEGORY_NAMES, first, end, false);
  if (index < 0) {
    drop_final_zeros(cell);
    index = find_word(cell, CATEGORY_NAMES, first, end, false);
  }
  if (index >= 0) reading = index;
  return true;
}
