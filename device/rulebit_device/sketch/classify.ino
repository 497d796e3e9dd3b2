// Answers each line of comma-separated readings with the name of a class, or with "error: " and the cause.
// A line that starts with a CHECK byte holds codes, and gets "class microseconds scores...".
#include "cells.h"

static const char CHECK = 5;  // ASCII's "enquiry", which no table holds

static float readings[RULES_INPUTS];
static int16_t codes[RULES_INPUTS];
static char cell[RULES_CELL_SIZE];

static struct {
  int column, length, problem_column;
  const __FlashStringHelper *problem;
  bool started, is_check, in_quotes, after_quote, overrun;
} line;

static void fail(const __FlashStringHelper *problem) {
  if (line.problem) return;
  line.problem = problem;
  line.problem_column = line.column + 1;
}

static void end_cell() {
  while (line.length && isspace((unsigned char)cell[line.length - 1])) line.length--;
  cell[line.length] = 0;
  line.length = 0;
  if (line.column == RULES_INPUTS) return fail(F("is one too many"));
  if (line.is_check)
    codes[line.column] = (int16_t)atol(cell);
  else if (!read_cell(line.column, cell, readings[line.column]))
    fail(F("is not a number"));
  line.column++;
}

static void answer_check() {
  unsigned long start = micros();
  int label = RULES_CALL(predict)(codes);
  unsigned long elapsed = micros() - start;
  static int32_t scores[RULES_CLASSES];
  RULES_CALL(scores)(codes, scores);
  Serial.print(label);
  Serial.print(' ');
  Serial.print(elapsed);
  for (int32_t score : scores) {
    Serial.print(' ');
    Serial.print(score);
  }
}

static void answer_readings() {
  static char name[RULES_NAME_SIZE];
  RULES_CALL(encode)(readings, codes);
  RULES_CALL(class_name)(RULES_CALL(predict)(codes), name);
  // An answer is one line, whatever the name holds.
  for (char *at = name; *at; at++) Serial.print(*at == '\n' || *at == '\r' ? ' ' : *at);
}

static void answer() {
  if (line.in_quotes) fail(F("has no closing quote"));
  end_cell();
  if (line.column < RULES_INPUTS) fail(F("is absent"));
  if (line.overrun) {
    Serial.print(F("error: bytes came too fast; wait for each answer"));
  } else if (line.problem) {
    Serial.print(F("error: column "));
    Serial.print(line.problem_column);
    Serial.print(' ');
    Serial.print(line.problem);
  } else if (line.is_check) {
    answer_check();
  } else {
    answer_readings();
  }
  Serial.println();
}

static void end_line() {
  if (line.started)
    answer();
  else if (line.is_check)
    Serial.println(F(RULES_GREETING));
  memset(&line, 0, sizeof line);
}

static void keep(char next) {
  if (!next) return fail(F("holds a zero byte"));
  if (line.length == RULES_CELL_SIZE - 1) return fail(F("is too long"));
  if (line.length || !isspace((unsigned char)next)) cell[line.length++] = next;
}

static void take(char next) {
  if (next == '\n' || next == '\r') return end_line();
  if (next == CHECK && !line.started) {
    line.is_check = true;
    return;
  }
  line.started |= !isspace((unsigned char)next);
  bool is_quoting = next == '"' && (line.in_quotes || line.after_quote || !line.length);
  if (is_quoting) {
    if (line.after_quote) keep(next);  // a doubled quote
    line.in_quotes = !line.in_quotes;
  } else if (next == ',' && !line.in_quotes) {
    end_cell();
  } else {
    keep(next);
  }
  line.after_quote = is_quoting && !line.in_quotes;
}

// A full buffer drops what comes next without a sign, so all lines up to the gap are in doubt.
static void watch_for_overrun() {
#if defined(__AVR__) && !defined(USBCON)
  static int in_doubt;
  if (Serial.available() >= SERIAL_RX_BUFFER_SIZE - 2) in_doubt = SERIAL_RX_BUFFER_SIZE;
  if (in_doubt) {
    line.overrun = true;
    in_doubt--;
  }
#endif
}

void setup() {
  Serial.begin(RULES_BAUD);
  Serial.println(F(RULES_GREETING));
}

void loop() {
  if (!Serial.available()) return;
  watch_for_overrun();
  take(Serial.read());
}
