/* Runs an ensemble that emlearn generated. It prints the instructions for all rows, and then each
   row's class. */
#include "start.h"

#include "rows.h"

#define ROWS (sizeof rows / sizeof rows[0])

int32_t model_predict(const int16_t *row, int32_t length);

static int32_t classes[ROWS];

static void predict_all(void) {
    for (size_t row = 0; row < ROWS; row++) classes[row] = model_predict(rows[row], sizeof rows[0] / 2);
}

static void run(void) {
    print(instructions(predict_all));
    for (size_t row = 0; row < ROWS; row++) print((uint32_t)classes[row]);
}
