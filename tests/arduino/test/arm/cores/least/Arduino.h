/* What the example sketch uses of Arduino's interface. The serial port has the numbers in inputs.h. */
#pragma once
#include <ctype.h>
#include <math.h>
#include <stdint.h>

struct Port {
    void begin(unsigned long) {}
    explicit operator bool() { return true; }
    int available();
    int peek() { return '0'; }
    int read() { return '0'; }
    float parseFloat();
    void print(const char *text);
    void print(double value, int places);
    void println(const char *text);
    void println(long value);
};

extern Port Serial;
inline unsigned long millis() { return 0; }
void setup();
void loop();
