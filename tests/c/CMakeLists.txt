# The C build. PREFIX names the compiler, and FLAGS the core.
cmake_minimum_required(VERSION 3.13)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER ${PREFIX}gcc)
set(CMAKE_C_FLAGS ${FLAGS})
set(CMAKE_C_COMPILER_FORCED ON)
project(firmware C)

include(microsvm/microsvm.cmake)
add_executable(firmware main.c)
target_compile_options(firmware PRIVATE -std=c99)
target_link_libraries(firmware PRIVATE microsvm ${LINKING})
target_link_options(firmware PRIVATE -Wl,--gc-sections,--fatal-warnings)
