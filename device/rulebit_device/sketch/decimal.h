// Decimal text to the float that a desktop reads. An AVR's strtod works in 32 bits, and can end a few
// floats away, which is the wrong side of a cut that lies on a reading.
#pragma once

#include <ctype.h>
#include <stdint.h>
#include <string.h>

// The value is digits * 10^tens.
struct Decimal {
  uint64_t digits;
  int tens;
};

// Reads digits with an optional point, and keeps the first 18 that count. Null if there is none.
static const char *read_digits(const char *text, Decimal &number) {
  bool after_point = false, any = false;
  for (;; text++) {
    if (*text == '.' && !after_point) {
      after_point = true;
    } else if (isdigit((unsigned char)*text)) {
      any = true;
      if (number.digits < 100000000000000000ULL)
        number.digits = number.digits * 10 + (*text - '0');
      else
        number.tens++;
      number.tens -= after_point;
    } else {
      return any ? text : nullptr;
    }
  }
}

static const char *read_exponent(const char *text, Decimal &number) {
  bool negative = *text == '-';
  text += negative || *text == '+';
  if (!isdigit((unsigned char)*text)) return nullptr;
  int tens = 0;
  for (; isdigit((unsigned char)*text); text++)
    if (tens < 1000) tens = tens * 10 + (*text - '0');
  number.tens += negative ? -tens : tens;
  return text;
}

// Drops `bits` bits, rounding to the nearest and a tie to even.
static uint64_t round_off(uint64_t value, int bits) {
  return (value + ((uint64_t)1 << (bits - 1)) - 1 + (value >> bits & 1)) >> bits;
}

// Leaves bit 60 as the highest, so that a product with 5 fits.
static void normalise(uint64_t &value, int &twos) {
  for (; value < (uint64_t)1 << 52; twos -= 8) value <<= 8;
  for (; value < (uint64_t)1 << 60; twos--) value <<= 1;
  for (; value >= (uint64_t)1 << 61; twos++) value >>= 1;
}

static uint32_t float_bits(Decimal number) {
  const uint32_t infinity = 0x7f800000UL;
  if (number.digits == 0 || number.tens < -64) return 0;
  if (number.tens > 38) return infinity;
  uint64_t value = number.digits;
  int twos = number.tens;  // 10 = 5 * 2
  normalise(value, twos);
  for (int fives = number.tens; fives; fives += fives < 0 ? 1 : -1) {
    value = fives < 0 ? value / 5 : value * 5;
    normalise(value, twos);
  }
  int biased = twos + 60 + 127;
  if (biased > 254) return infinity;
  if (biased < -24) return 0;
  int denormal = biased < 1 ? 1 - biased : 0;
  // A desktop rounds twice: to a double's 53 bits, then to 24. The leading 1 carries into the exponent.
  return ((uint32_t)(biased + denormal - 1) << 23) + (uint32_t)round_off(round_off(value, 8), 29 + denormal);
}

// False unless all of `text` is one number.
static bool parse_decimal(const char *text, float &result) {
  bool negative = *text == '-';
  text += negative || *text == '+';
  Decimal number = {0, 0};
  if (!strcasecmp(text, "inf") || !strcasecmp(text, "infinity")) {
    number = {1, 99};
  } else {
    text = read_digits(text, number);
    if (text && (*text == 'e' || *text == 'E')) text = read_exponent(text + 1, number);
    if (!text || *text) return false;
  }
  uint32_t bits = float_bits(number) | (uint32_t)negative << 31;
  memcpy(&result, &bits, sizeof result);
  return true;
}
