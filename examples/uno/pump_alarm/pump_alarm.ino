// Lights the Uno's LED while the pump is not healthy, and prints its state once a second.
// First write the model into src/, from the repository's root:
//
//   rulebit train examples/pump.csv --target atmega328p --flash 512 -o pump.json
//   rulebit compile pump.json --name pump -o examples/uno/pump_alarm/src
#include "src/pump.h"

// Stands in for the sensors: a pump whose flow drops at every other reading.
static void read_sensors(float *readings) {
  static bool low_flow = true;
  low_flow = !low_flow;
  readings[PUMP_INPUT_MODE] = PUMP_CATEGORY_MODE_NORMAL;
  readings[PUMP_INPUT_RPM] = low_flow ? 2972 : 2891;
  readings[PUMP_INPUT_FLOW_L_MIN] = low_flow ? 27.8 : 41.9;
  readings[PUMP_INPUT_INLET_KPA] = low_flow ? 85.9 : 87.4;
  readings[PUMP_INPUT_VIBRATION_MM_S] = low_flow ? 1.86 : 1.41;
  readings[PUMP_INPUT_BEARING_C] = low_flow ? 56.9 : 44.9;
}

void setup() {
  pinMode(LED_BUILTIN, OUTPUT);
  Serial.begin(115200);
}

void loop() {
  float readings[PUMP_N_INPUTS];
  int16_t x[PUMP_N_INPUTS];
  read_sensors(readings);
  pump_encode(readings, x);
  int state = pump_predict(x);

  char name[PUMP_CLASS_NAME_SIZE];
  digitalWrite(LED_BUILTIN, state != PUMP_CLASS_HEALTHY);
  Serial.println(pump_class_name(state, name));
  delay(1000);
}
