/* Firmware, valid as C and as C++, that runs an exported model on the rows in inputs.h. It prints
   the instructions that they take, and then a line for each result. */
#include "microsvm_model.h"
#include "start.h"
#include "inputs.h"

#define EXPECT(holds) if (!(holds)) print_text("failed: " #holds "\n")
#define COUNT(array) (sizeof(array) / sizeof *(array))

static microsvm_model_t model;
static microsvm_stream_t stream;
static microsvm_result_t result;
static uint8_t buffer[MICROSVM_MODEL_BUFFER_BYTES];

static void show(void) {
    uint16_t probabilities[MICROSVM_MODEL_CLASSES + 1];
    size_t count = microsvm_probabilities(&result, probabilities, COUNT(probabilities));
    EXPECT(microsvm_confidence(&result) == (count ? probabilities[result.class_index] : 0));
    EXPECT(!microsvm_is_unsure(&result));
    print(result.class_index);
    print((uint32_t)(result.clipped + 2 * result.unfamiliar));
    print((uint32_t)result.score_bits);
    for (size_t index = 0; index < result.score_count; index++) {
        uint32_t bits;
        memcpy(&bits, &result.scores[index], sizeof bits);
        print(bits);
    }
    for (size_t index = 0; index < count; index++) print(probabilities[index]);
    print_text(microsvm_class_name(&model, result.class_index));
    print_text("\n");
}

/* A calibrated model's count includes its confidence, as that of `emulate` does. */
static inline __attribute__((always_inline)) void predict_all(bool shows) {
#ifdef MICROSVM_MODEL_WINDOW
    microsvm_stream_reset(&stream);
#endif
    for (size_t row = 0; row < COUNT(inputs); row++) {
#ifdef MICROSVM_MODEL_WINDOW
#if DRAINS
        size_t taken;
        if (microsvm_stream_drain_i16(&stream, inputs[row], MICROSVM_MODEL_INPUTS, COUNT(inputs) - row, &taken) != MICROSVM_WINDOW_READY) break;
        row += taken - 1;
#else
        if (microsvm_stream_push_i16(&stream, inputs[row], MICROSVM_MODEL_INPUTS) != MICROSVM_WINDOW_READY) continue;
#endif
        microsvm_status_t status = microsvm_stream_classify(&stream, &result);
#else
        microsvm_status_t status = microsvm_predict_f32(&model, inputs[row], MICROSVM_MODEL_INPUTS, buffer, sizeof buffer, &result);
#endif
        if (CALIBRATED) microsvm_confidence(&result);
        if (shows) {
            EXPECT(status == MICROSVM_OK);
            show();
        }
    }
}

static void predict_quietly(void) { predict_all(false); }

static void misuse(void) {
    static const uint32_t erased[] = {~0u, ~0u, ~0u, ~0u};
    const float nans[MICROSVM_MODEL_INPUTS + 64] = {NAN};
    const microsvm_sensor_t sensor = {1e4f, nans, 0};
    microsvm_model_t other;
    EXPECT(microsvm_load(&other, erased, sizeof erased) == MICROSVM_NOT_A_MODEL);
    EXPECT(microsvm_load(&other, erased, SIZE_MAX) == MICROSVM_NOT_A_MODEL);
    EXPECT(microsvm_load(&other, microsvm_model_bytes, SIZE_MAX) == MICROSVM_OK);
    EXPECT(microsvm_predict_f32(&model, nans, SIZE_MAX, buffer, sizeof buffer, &result) == MICROSVM_BAD_ARGUMENT);
    EXPECT(microsvm_predict_f32(&model, nans, MICROSVM_MODEL_INPUTS, buffer, SIZE_MAX, &result) == MICROSVM_BAD_ARGUMENT);
    EXPECT(microsvm_load(&other, microsvm_model_bytes, 20) == MICROSVM_TRUNCATED);
    EXPECT(microsvm_predict_f32(&other, nans, 1, buffer, sizeof buffer, &result) == MICROSVM_BAD_ARGUMENT);
    EXPECT(microsvm_confidence(&result) == 0 && *microsvm_class_name(&model, 999) == 0);
    EXPECT(microsvm_predict_f32(&model, NULL, 1, buffer, sizeof buffer, &result) == MICROSVM_BAD_ARGUMENT);
    EXPECT(microsvm_predict_f32(&model, nans, 0, buffer, sizeof buffer, &result) == MICROSVM_INPUT_COUNT);
    EXPECT(microsvm_stream_reset(&stream) == MICROSVM_BAD_ARGUMENT);
    EXPECT(microsvm_model_self_test(buffer, 8) == MICROSVM_BUFFER_TOO_SMALL);
#ifdef MICROSVM_MODEL_WINDOW
    const microsvm_sensor_t too_fast = {1e4f, counts_per_unit, MICROSVM_MODEL_INPUTS};
    EXPECT(microsvm_stream_open(&stream, &model, &sensor, buffer, sizeof buffer) == MICROSVM_INPUT_COUNT);
    EXPECT(microsvm_stream_open(&stream, &model, &too_fast, buffer, sizeof buffer) == MICROSVM_WRONG_RATE);
#else
    const uint32_t wrong_scores[16] = {0};
    EXPECT(microsvm_predict_f32(&model, nans, MICROSVM_MODEL_INPUTS, buffer, sizeof buffer, &result) == MICROSVM_NOT_A_NUMBER);
    EXPECT(microsvm_stream_open(&stream, &model, &sensor, buffer, sizeof buffer) == MICROSVM_NOT_A_STREAM_MODEL);
    EXPECT(microsvm_test_predictions(&model, inputs[0], MICROSVM_MODEL_INPUTS, wrong_scores, 16, buffer, sizeof buffer) == MICROSVM_SELF_TEST_FAILED);
#endif
}

static void run(void) {
#if __STDC_HOSTED__
    volatile float nine = 9;
    EXPECT(sqrtf(nine) / nine > 0.33f);
#endif
    EXPECT(microsvm_model_self_test(buffer, sizeof buffer) == MICROSVM_OK);
    EXPECT(microsvm_load(&model, microsvm_model_bytes, sizeof microsvm_model_bytes) == MICROSVM_OK);
    EXPECT(microsvm_buffer_bytes(&model) == sizeof buffer);
    misuse();
#ifdef MICROSVM_MODEL_WINDOW
    const microsvm_sensor_t sensor = {MICROSVM_MODEL_RATE_HZ, counts_per_unit, MICROSVM_MODEL_INPUTS};
    const microsvm_trigger_t trigger = {1.0f, MICROSVM_MODEL_INPUTS + 1};
    EXPECT(microsvm_stream_open(&stream, &model, &sensor, buffer, sizeof buffer) == MICROSVM_OK);
    EXPECT(microsvm_stream_classify(&stream, &result) == MICROSVM_WINDOW_NOT_FULL);
    EXPECT(microsvm_stream_set_trigger(&stream, &trigger) == MICROSVM_BAD_SETTING);
    EXPECT(microsvm_stream_set_smoothing(&stream, 1) == MICROSVM_OK);
#endif
    print(instructions(predict_quietly));
    print_text(microsvm_model_input_names[0]);
    print_text("\n");
    predict_all(true);
}
