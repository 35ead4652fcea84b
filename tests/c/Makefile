# The C++ build. PREFIX names the compiler, and FLAGS the core.
include microsvm/microsvm.mk

firmware: main.c $(MICROSVM_SOURCES)
	$(PREFIX)g++ -x c++ -std=c++11 -fno-exceptions $(FLAGS) $(MICROSVM_CFLAGS) -c $^
	$(PREFIX)gcc $(FLAGS) -Wl,--fatal-warnings *.o $(MICROSVM_LIBS) $(LINKING) -o $@
