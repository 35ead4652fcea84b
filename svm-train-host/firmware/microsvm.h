/* microsvm's runtime for C and C++. It allocates nothing and keeps no state of its own: all memory
   is the caller's. Calls on different streams and buffers may interrupt one another. */
#ifndef MICROSVM_H
#define MICROSVM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

@BUILD@

#ifdef __cplusplus
extern "C" {
#endif

/* Errors are below zero. */
typedef int32_t microsvm_status_t;
enum {
    MICROSVM_WINDOW_READY = 1,        /* from a push: call microsvm_stream_classify */
    MICROSVM_OK = 0,
    MICROSVM_NOT_A_MODEL = -1,        /* erased flash, for one */
    MICROSVM_TRUNCATED = -2,
    MICROSVM_CORRUPTED = -3,          /* the checksum does not match */
    MICROSVM_TOO_NEW = -4,
    MICROSVM_MALFORMED = -5,
    MICROSVM_MISALIGNED = -6,         /* a model starts at a multiple of four bytes */
    MICROSVM_WRONG_ENGINE = -7,       /* the model needs another precision, or a stage that is not linked */
    MICROSVM_INPUT_COUNT = -8,
    MICROSVM_NOT_A_NUMBER = -9,
    MICROSVM_BUFFER_TOO_SMALL = -10,
    MICROSVM_NOT_A_STREAM_MODEL = -11,
    MICROSVM_WRONG_RATE = -12,        /* more than 2% from the training recordings' */
    MICROSVM_BAD_SETTING = -13,
    MICROSVM_WINDOW_NOT_FULL = -14,
    MICROSVM_SELF_TEST_FAILED = -15,
    MICROSVM_BAD_ARGUMENT = -16,      /* NULL, an impossible length, or a handle that did not open */
    MICROSVM_NOT_ADAPTABLE = -17,     /* the model was trained without --adaptable, or the result is another model's */
    MICROSVM_BAD_STATE = -18,         /* a learned state is torn, erased or another model's */
    MICROSVM_NO_SUCH_CLASS = -19,     /* and no room to learn it */
    MICROSVM_OTHER_INPUTS = -20       /* the model takes other channels or units than the firmware gives */
};

/* A probability of 1. */
#define MICROSVM_CERTAIN 32768

/* A missing cell, for microsvm_predict_f32 and a model that was trained with some. It is one
   particular NaN; any other is still an error. */
#define MICROSVM_MISSING __builtin_nanf("0x4D53")

typedef struct { size_t opaque[38]; } microsvm_model_t;
typedef struct { size_t opaque[79]; } microsvm_stream_t;
typedef struct { size_t opaque[11]; } microsvm_learner_t;
typedef struct { uint64_t opaque[10]; } microsvm_events_t;

/* It points into the model or stream and its buffer, and holds until either is next used. */
typedef struct {
    uint8_t class_index;              /* 0 for regression */
    bool clipped;                     /* an input was past the model's range */
    bool unfamiliar;                  /* the input is unlike the training data of its class */
    int8_t score_bits;                /* a score's value is score * 2^-score_bits */
    const microsvm_score_t *scores;   /* the first is a regression's value */
    size_t score_count;
    size_t opaque[6];
} microsvm_result_t;

typedef struct {
    float rate_hz;
    const float *counts_per_unit;     /* for each channel, the sample value for one unit of the training data */
    size_t channels;
} microsvm_sensor_t;

/* A window starts when the magnitudes of a sample's first `channels` values add up to `threshold`. */
typedef struct {
    float threshold;
    uint8_t channels;
} microsvm_trigger_t;

/* A stretch of one class: from the first sample of its first window to one past the last of its last. */
typedef struct {
    uint64_t from;
    uint64_t to;
    uint8_t class_index;
} microsvm_event_t;

/* A feature that has moved from what is normal. */
typedef struct {
    uint16_t feature;                 /* its place in the model's feature names */
    int16_t tenths;                   /* of its usual standard deviation; below zero if it fell */
} microsvm_change_t;

/* Checks a model once. It is read in place, so the bytes must stay; any after its end are ignored.
   With a length of SIZE_MAX, the length in the model's header is trusted, up to 64 MiB. */
microsvm_status_t microsvm_load(microsvm_model_t *model, const void *bytes, size_t length);
/* What a model's header turns microsvm_load into, when it is given that model's own bytes. They were
   checked on export, so only their checksum is checked again and the loader is not linked. */
microsvm_status_t microsvm_load_image(microsvm_model_t *model, const void *bytes, size_t length, const void *image);
/* "" if there is no such class. */
const char *microsvm_class_name(const microsvm_model_t *model, size_t class_index);
/* What a model's own check calls, with the hash of its inputs' names and their scales, or NULL for a table. */
microsvm_status_t microsvm_check_inputs(const microsvm_model_t *model, uint32_t hash, size_t count, const float *counts_per_unit);
/* What a prediction or, for a model of recordings, a stream needs. */
size_t microsvm_buffer_bytes(const microsvm_model_t *model);

/* Predicts from raw, unscaled features. The buffer needs no alignment. */
microsvm_status_t microsvm_predict_f32(const microsvm_model_t *model, const float *features, size_t count, void *buffer, size_t buffer_bytes, microsvm_result_t *result);
microsvm_status_t microsvm_predict_i32(const microsvm_model_t *model, const int32_t *features, size_t count, void *buffer, size_t buffer_bytes, microsvm_result_t *result);
microsvm_status_t microsvm_predict_i16(const microsvm_model_t *model, const int16_t *features, size_t count, void *buffer, size_t buffer_bytes, microsvm_result_t *result);

/* A regression's value, rounded, in a unit of your choice: with `steps` of 100, in hundredths. */
int32_t microsvm_value(const microsvm_result_t *result, int32_t steps);

/* For a model trained with --probability; otherwise they give 0. The first returns how many it wrote. */
size_t microsvm_probabilities(const microsvm_result_t *result, uint16_t *probabilities, size_t room);
uint16_t microsvm_confidence(const microsvm_result_t *result);
bool microsvm_is_unsure(const microsvm_result_t *result);

/* The stream keeps the buffer, and a copy of the model. */
microsvm_status_t microsvm_stream_open(microsvm_stream_t *stream, const microsvm_model_t *model, const microsvm_sensor_t *sensor, void *buffer, size_t buffer_bytes);
/* Adds one sample. That is quick, unless it ends a frame of sound, or follows a hop that was not
   classified and whose sums the model keeps. */
microsvm_status_t microsvm_stream_push_i16(microsvm_stream_t *stream, const int16_t *sample, size_t channels);
microsvm_status_t microsvm_stream_push_i32(microsvm_stream_t *stream, const int32_t *sample, size_t channels);
microsvm_status_t microsvm_stream_push_f32(microsvm_stream_t *stream, const float *sample, size_t channels);
/* Adds up to `count` samples that follow one another, as from a FIFO, and stops when a window is
   ready. `taken` is set to how many it used. It takes half the time of pushing each. */
microsvm_status_t microsvm_stream_drain_i16(microsvm_stream_t *stream, const int16_t *samples, size_t channels, size_t count, size_t *taken);
microsvm_status_t microsvm_stream_classify(microsvm_stream_t *stream, microsvm_result_t *result);
/* The features of the window that was classified last, and how many there are. */
const int32_t *microsvm_stream_features(const microsvm_stream_t *stream, size_t *count);
/* Forgets all samples; call it after a gap. */
microsvm_status_t microsvm_stream_reset(microsvm_stream_t *stream);
/* Takes one window from the next sample on, without waiting for a trigger. */
microsvm_status_t microsvm_stream_start_take(microsvm_stream_t *stream);
/* Reports the commonest class of the last 1 to 15 windows. Takes are never smoothed. */
microsvm_status_t microsvm_stream_set_smoothing(microsvm_stream_t *stream, size_t windows);
microsvm_status_t microsvm_stream_set_trigger(microsvm_stream_t *stream, const microsvm_trigger_t *trigger);

/* Events, with the hold times that `train` chose. Each of the last three returns 1 if it wrote an event, and else 0. */
microsvm_status_t microsvm_events_open(microsvm_events_t *events, const microsvm_model_t *model);
/* Adds a window's result. `now` is how many samples have been pushed. */
microsvm_status_t microsvm_events_push(microsvm_events_t *events, const microsvm_result_t *result, uint64_t now, microsvm_event_t *ended);
microsvm_status_t microsvm_events_current(const microsvm_events_t *events, microsvm_event_t *current);
/* Ends the event that is going on; call it after a gap. */
microsvm_status_t microsvm_events_finish(microsvm_events_t *events, microsvm_event_t *ended);

/* Learning, for a model trained with --adaptable. The buffer for it, with room for `spare` new classes; 0 for any other model. */
size_t microsvm_learner_bytes(const microsvm_model_t *model, size_t spare);
/* The learner keeps the buffer, which needs no alignment. */
microsvm_status_t microsvm_learner_open(microsvm_learner_t *learner, const microsvm_model_t *model, void *buffer, size_t buffer_bytes);
/* Learns that a result's input is of this class, which may be past the model's own. An anomaly model learns only class 0. */
microsvm_status_t microsvm_learn(microsvm_learner_t *learner, const microsvm_result_t *result, size_t class_index);
/* Changes a result's class and flags by what was learned. Its scores stay the trained model's. */
microsvm_status_t microsvm_learner_blend(const microsvm_learner_t *learner, microsvm_result_t *result);
/* Examples of a class, up to 32. For an anomaly model, those that its threshold rests on. */
size_t microsvm_learner_examples(const microsvm_learner_t *learner, size_t class_index);
microsvm_status_t microsvm_forget(microsvm_learner_t *learner, size_t class_index);
microsvm_status_t microsvm_forget_all(microsvm_learner_t *learner);
/* All that was learned, as bytes to keep in flash. They are in the buffer, and hold until the learner next changes. */
const void *microsvm_learner_state(microsvm_learner_t *learner, size_t *length);
/* Takes a copy of those up again; bytes after its end are ignored. After an error nothing has changed. */
microsvm_status_t microsvm_learner_restore(microsvm_learner_t *learner, const void *saved, size_t length);
/* For an anomaly model, the features that are furthest from normal, the furthest first. Returns how many it wrote. The learner may be NULL. */
size_t microsvm_why(const microsvm_result_t *result, const microsvm_learner_t *learner, microsvm_change_t *changes, size_t room);

/* What a model's own self-test calls, with the answers that were exported with it. */
microsvm_status_t microsvm_test_predictions(const microsvm_model_t *model, const float *inputs, size_t input_count, const uint32_t *scores, size_t score_count, void *buffer, size_t buffer_bytes);
microsvm_status_t microsvm_test_features(const microsvm_model_t *model, const microsvm_sensor_t *sensor, uint32_t checksum, void *buffer, size_t buffer_bytes);

/* Each model's source names the stages of the runtime that it uses, and the linker drops the others. */
extern const void *const microsvm_stages[];
#define MICROSVM_SAME(a, b) (__builtin_constant_p((const void *)(a) == (const void *)(b)) && (const void *)(a) == (const void *)(b))
#ifndef MICROSVM_SECTION
#define MICROSVM_SECTION(name) __attribute__((section(".rodata." #name), aligned(4)))
#endif
@STAGES@
#ifdef __cplusplus
}
#endif
#endif
