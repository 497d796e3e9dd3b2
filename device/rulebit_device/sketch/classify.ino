// Answers each line of comma-separated readings with the name of a class, or with "error: " and the cause.
// A line that starts with a CHECK byte holds codes, and gets "class microseconds scores...".
//
// For a model of windows a line is one sample, and its answer is empty until a window ends. The line "start"
// begins a new recording. CHECK_PUSH and a sample's codes get "class microseconds features...".
#include "cells.h"

static const char CHECK = 5;  // ASCII's "enquiry", which no table holds
static const char CHECK_PUSH = 6;

static float readings[RULES_READINGS];
static int16_t codes[RULES_INPUTS > RULES_READINGS ? RULES_INPUTS : RULES_READINGS];
static char cell[RULES_CELL_SIZE];

static struct {
  int column, length, problem_column;
  const __FlashStringHelper *problem;
  char check;  // the byte that it starts with, or 0
  bool started, in_quotes, after_quote, overrun;
} line;

static void fail(const __FlashStringHelper *problem) {
  if (line.problem) return;
  line.problem = problem;
  line.problem_column = line.column + 1;
}

static int columns() { return line.check == CHECK ? RULES_INPUTS : RULES_READINGS; }

static void end_cell() {
  while (line.length && isspace((unsigned char)cell[line.length - 1])) line.length--;
  cell[line.length] = 0;
  line.length = 0;
  if (line.column == columns()) return fail(F("is one too many"));
  if (line.check)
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

#ifdef RULES_WAITING
static RULES_CALL(window) window;

static int classify() { return RULES_CALL(push)(&window, codes); }

static void answer_push() {
  unsigned long start = micros();
  int label = classify();
  unsigned long elapsed = micros() - start;
  Serial.print(label);
  Serial.print(' ');
  Serial.print(elapsed);
  if (label == RULES_WAITING) return;
  memset(codes, 0, sizeof codes);
  RULES_CALL(features)(&window, codes);
  for (int input = 0; input < RULES_INPUTS; input++) {
    Serial.print(' ');
    Serial.print(codes[input]);
  }
}
#else
static int classify() { return RULES_CALL(predict)(codes); }
#endif

static void answer_readings() {
  static char name[RULES_NAME_SIZE];
  RULES_CALL(encode)(readings, codes);
  RULES_CALL(class_name)(classify(), name);
  // An answer is one line, whatever the name holds.
  for (char *at = name; *at; at++) Serial.print(*at == '\n' || *at == '\r' ? ' ' : *at);
}

static void answer() {
  if (line.in_quotes) fail(F("has no closing quote"));
  end_cell();
  if (line.column < columns()) fail(F("is absent"));
  if (line.overrun) {
    Serial.print(F("error: bytes came too fast; wait for each answer"));
#ifdef RULES_WAITING
  } else if (line.column == 1 && line.problem_column == 1 && !strcmp_P(cell, PSTR("start"))) {
    RULES_CALL(start)(&window);
    Serial.print(F("started"));
  } else if (line.check == CHECK_PUSH && !line.problem) {
    answer_push();
#endif
  } else if (line.problem) {
    Serial.print(F("error: column "));
    Serial.print(line.problem_column);
    Serial.print(' ');
    Serial.print(line.problem);
  } else if (line.check) {
    answer_check();
  } else {
    answer_readings();
  }
  Serial.println();
}

static void end_line() {
  if (line.started)
    answer();
  else if (line.check)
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
  if ((next == CHECK || next == CHECK_PUSH) && !line.started) {
    line.check = next;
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
