// Written by `microsvm export`. Save a copy of it as your own sketch.
//
// It needs no sensor: send it lines of numbers from the Serial Monitor, and it prints what the model
// says. To use a sensor, change readInputs.
#include <@STEM@.h>

static microsvm_model_t model;
static uint8_t buffer[@UPPER@_BUFFER_BYTES];
#ifdef @UPPER@_WINDOW
static microsvm_stream_t stream;
#endif

// Fills in one row or sample, in the order and the units of the training data.
static bool readInputs(float values[]) {
  while (Serial.available() && isspace(Serial.peek())) Serial.read();
  if (!Serial.available()) return false;
  for (int input = 0; input < @UPPER@_INPUTS; input++) values[input] = Serial.parseFloat();
  return true;
}

static bool succeeded(microsvm_status_t status) {
  if (status >= MICROSVM_OK) return true;
  Serial.print("Error, which microsvm.h names: ");
  Serial.println((long)status);
  return false;
}

void setup() {
  Serial.begin(115200);
  while (!Serial && millis() < 5000) {}
  if (!succeeded(@STEM@_self_test(buffer, sizeof buffer))) return;
  if (!succeeded(microsvm_load(&model, @STEM@_bytes, sizeof @STEM@_bytes))) return;
#ifdef @UPPER@_WINDOW
  // Samples must come at @UPPER@_RATE_HZ.
  float countsPerUnit[@UPPER@_INPUTS];
  for (float &counts : countsPerUnit) counts = 1;
  const microsvm_sensor_t sensor = {@UPPER@_RATE_HZ, countsPerUnit, @UPPER@_INPUTS};
  if (!succeeded(microsvm_stream_open(&stream, &model, &sensor, buffer, sizeof buffer))) return;
#endif
  Serial.print("The self-test passed. Send lines of:");
  for (const char *name : @STEM@_input_names) {
    Serial.print(" ");
    Serial.print(name);
  }
  Serial.println("");
}

void loop() {
  static float values[@UPPER@_INPUTS];
  microsvm_result_t result;
  if (!readInputs(values)) return;
#ifdef @UPPER@_WINDOW
  microsvm_status_t status = microsvm_stream_push_f32(&stream, values, @UPPER@_INPUTS);
  if (!succeeded(status) || status != MICROSVM_WINDOW_READY) return;
  if (!succeeded(microsvm_stream_classify(&stream, &result))) return;
#else
#ifdef @UPPER@_COUNTS_PER_UNIT
  static const float countsPerUnit[] = @UPPER@_COUNTS_PER_UNIT;
  for (int input = 0; input < @UPPER@_INPUTS; input++) values[input] = roundf(values[input] * countsPerUnit[input]);
#endif
  if (!succeeded(microsvm_predict_f32(&model, values, @UPPER@_INPUTS, buffer, sizeof buffer, &result))) return;
#endif
#if @UPPER@_CLASSES == 0
  Serial.print(ldexpf((float)result.scores[0], -result.score_bits), 4);
#else
  Serial.print(microsvm_class_name(&model, result.class_index));
#endif
  Serial.println(result.unfamiliar ? " (unfamiliar)" : "");
}
