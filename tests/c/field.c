/* Learns from the inputs, prints the state, takes it up anew, and prints each window's verdict and each event. */
#include "microsvm_model.h"
#include "start.h"
#include "inputs.h"

#define COUNT (sizeof inputs / sizeof inputs[0])
#define EXPECT(call, status) if ((call) != (status)) { print_text("failed: " #call "\n"); return; }

static microsvm_model_t model;
static microsvm_stream_t stream;
static microsvm_learner_t learner;
static microsvm_events_t events;
static uint8_t buffer[MICROSVM_MODEL_BUFFER_BYTES], memory[2][MICROSVM_MODEL_LEARNER_BYTES(1) + 1];

static void print_event(const microsvm_event_t *event) {
    print(event->class_index);
    print((uint32_t)event->from);
    print((uint32_t)event->to);
    print_text("event\n");
}

static void learn_and_watch(void) {
    static const microsvm_sensor_t sensor = {MICROSVM_MODEL_RATE_HZ, counts_per_unit, MICROSVM_MODEL_INPUTS};
    microsvm_result_t result;
    microsvm_event_t event;
    microsvm_change_t changes[3];
    size_t length;
    EXPECT(microsvm_load(&model, microsvm_model_bytes, sizeof microsvm_model_bytes), MICROSVM_OK)
    EXPECT(microsvm_model_check_inputs(&model), MICROSVM_OK)
    EXPECT(microsvm_check_inputs(&model, 1, MICROSVM_MODEL_INPUTS, counts_per_unit), MICROSVM_OTHER_INPUTS)
    EXPECT(microsvm_stream_open(&stream, &model, &sensor, buffer, sizeof buffer), MICROSVM_OK)
    size_t bytes = microsvm_learner_bytes(&model, SPARE);
    EXPECT(microsvm_learner_open(&learner, &model, memory[0] + 1, bytes), MICROSVM_OK)
    for (size_t row = 0; row < COUNT; row++) {
        if (microsvm_stream_push_i16(&stream, inputs[row], MICROSVM_MODEL_INPUTS) != MICROSVM_WINDOW_READY) continue;
        EXPECT(microsvm_stream_classify(&stream, &result), MICROSVM_OK)
        EXPECT(microsvm_learn(&learner, &result, 200), MICROSVM_NO_SUCH_CLASS)
        EXPECT(microsvm_learn(&learner, &result, classes[row]), MICROSVM_OK)
    }
    const uint32_t *state = (const uint32_t *)microsvm_learner_state(&learner, &length);
    for (size_t word = 0; word < length / 4; word++) print(state[word]);
    print_text("state\n");

    EXPECT(microsvm_learner_open(&learner, &model, memory[1], bytes), MICROSVM_OK)
    EXPECT(microsvm_learner_restore(&learner, state, length - 1), MICROSVM_BAD_STATE)
    EXPECT(microsvm_learner_examples(&learner, 0), 0)
    EXPECT(microsvm_learner_restore(&learner, state, length), MICROSVM_OK)
    EXPECT(microsvm_stream_reset(&stream), MICROSVM_OK)
    EXPECT(microsvm_events_open(&events, &model), MICROSVM_OK)
    for (size_t row = 0; row < COUNT; row++) {
        /* Backwards, and with a spike now and then, so that not all is as it was learned. */
        int16_t sample[MICROSVM_MODEL_INPUTS];
        for (size_t own = 0; own < MICROSVM_MODEL_INPUTS; own++) sample[own] = (row & 511) == 300 ? 30000 : inputs[COUNT - 1 - row][own];
        if (microsvm_stream_push_i16(&stream, sample, MICROSVM_MODEL_INPUTS) != MICROSVM_WINDOW_READY) continue;
        EXPECT(microsvm_stream_classify(&stream, &result), MICROSVM_OK)
        EXPECT(microsvm_learner_blend(&learner, &result), MICROSVM_OK)
        print(result.class_index);
        print(result.unfamiliar);
        size_t named = microsvm_why(&result, &learner, changes, 3);
        for (size_t own = 0; own < named; own++) print((uint32_t)changes[own].feature << 16 | (uint16_t)changes[own].tenths);
        print_text("window\n");
        if (microsvm_events_push(&events, &result, row + 1, &event) == 1) print_event(&event);
    }
    if (microsvm_events_finish(&events, &event) == 1) print_event(&event);
    EXPECT(microsvm_events_current(&events, &event), 0)
    EXPECT(microsvm_forget_all(&learner), MICROSVM_OK)
    EXPECT(microsvm_learner_examples(&learner, 0), 0)
}

static void run(void) {
    print(0);
    print_text("start\n");
    instructions(learn_and_watch);
}
