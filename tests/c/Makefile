# The C++ build. FLAGS names the core.
include microsvm/microsvm.mk

firmware: main.c $(MICROSVM_SOURCES)
	arm-none-eabi-g++ -x c++ -std=c++11 -fno-exceptions $(FLAGS) $(MICROSVM_CFLAGS) -c $^
	arm-none-eabi-gcc $(FLAGS) -nostartfiles -Tlink.x -Wl,--fatal-warnings *.o $(MICROSVM_LIBS) -lm -o $@
