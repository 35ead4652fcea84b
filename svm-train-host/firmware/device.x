/* No interrupts are used, so the vector table ends after the core's exceptions. */
