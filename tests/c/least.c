/* The least firmware that runs an exported model, as docs/c.md writes it. It is linked to be measured. */
#include "microsvm_model.h"

static microsvm_model_t model;
static uint8_t buffer[MICROSVM_MODEL_BUFFER_BYTES];

#ifdef MICROSVM_MODEL_WINDOW
static microsvm_stream_t stream;
#endif

#if LEARNS
static microsvm_learner_t learner;
static uint8_t learned[MICROSVM_MODEL_LEARNER_BYTES(0)];
/* The firmware's own: the class that is being shown, and where it keeps what was learned. */
static volatile size_t shown;
static const void *volatile kept;
#endif

microsvm_status_t start(void) {
    microsvm_status_t status = SELF_TEST ? microsvm_model_self_test(buffer, sizeof buffer) : MICROSVM_OK;
    if (status == MICROSVM_OK) status = microsvm_load(&model, microsvm_model_bytes, sizeof microsvm_model_bytes);
#ifdef MICROSVM_MODEL_WINDOW
    static const float counts_per_unit[MICROSVM_MODEL_INPUTS] = {4096};
    static const microsvm_sensor_t sensor = {MICROSVM_MODEL_RATE_HZ, counts_per_unit, MICROSVM_MODEL_INPUTS};
    if (status == MICROSVM_OK) status = microsvm_stream_open(&stream, &model, &sensor, buffer, sizeof buffer);
#endif
#if LEARNS
    if (status == MICROSVM_OK) status = microsvm_learner_open(&learner, &model, learned, sizeof learned);
    if (status == MICROSVM_OK) microsvm_learner_restore(&learner, kept, sizeof learned);
#endif
    return status;
}

const char *on_input(const INPUT values[MICROSVM_MODEL_INPUTS]) {
    microsvm_result_t result;
#ifdef MICROSVM_MODEL_WINDOW
    if (CALL(&stream, values, MICROSVM_MODEL_INPUTS) != MICROSVM_WINDOW_READY) return NULL;
    if (microsvm_stream_classify(&stream, &result) != MICROSVM_OK) return NULL;
#else
    if (CALL(&model, values, MICROSVM_MODEL_INPUTS, buffer, sizeof buffer, &result) != MICROSVM_OK) return NULL;
#endif
#if LEARNS
    size_t length;
    if (microsvm_learn(&learner, &result, shown) == MICROSVM_OK) kept = microsvm_learner_state(&learner, &length);
    microsvm_learner_blend(&learner, &result);
#endif
    if (CALIBRATED && microsvm_confidence(&result) == 0) return NULL;
    return microsvm_class_name(&model, result.class_index);
}
