# Written by `microsvm export`. Export again rather than edit it.
# This makes the folder an ESP-IDF component. Other CMake projects include microsvm.cmake.
idf_component_register(SRC_DIRS . INCLUDE_DIRS .)
add_prebuilt_library(microsvm_runtime "${CMAKE_CURRENT_LIST_DIR}/libmicrosvm.a")
target_link_libraries(${COMPONENT_LIB} PRIVATE microsvm_runtime)
