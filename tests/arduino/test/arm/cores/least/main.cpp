#pragma GCC diagnostic ignored "-Wunused-function"
#include "Arduino.h"
#include "start.h"

static const float inputs[] = {
#include "inputs.h"
};
static size_t used;
Port Serial;

int Port::available() { return used < sizeof inputs / sizeof *inputs; }
float Port::parseFloat() { return inputs[used++]; }
void Port::print(const char *text) { print_text(text); }
/* As thousandths, in hex. */
void Port::print(double value, int) { ::print((uint32_t)(int32_t)(1000 * value)); }

void Port::println(const char *text) {
    print_text(text);
    print_text("\n");
}

void Port::println(long value) {
    ::print((uint32_t)value);
    println("failed:");
}

static void run(void) {
    setup();
    while (Serial.available()) loop();
}
