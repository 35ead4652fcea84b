# The C build. CMAKE_C_FLAGS names the core.
cmake_minimum_required(VERSION 3.13)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_C_COMPILER_FORCED ON)
project(firmware C)

include(microsvm/microsvm.cmake)
add_executable(firmware main.c)
target_compile_options(firmware PRIVATE -std=c99)
target_link_libraries(firmware PRIVATE microsvm m)
target_link_options(firmware PRIVATE -nostartfiles -Tlink.x -Wl,--gc-sections,--fatal-warnings)
