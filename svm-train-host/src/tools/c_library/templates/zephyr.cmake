# Written by `microsvm export`. Export again rather than edit it.
# Add the folder above this one to EXTRA_ZEPHYR_MODULES.
get_filename_component(microsvm_folder "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
file(GLOB microsvm_models "${microsvm_folder}/microsvm_*.c")
zephyr_include_directories("${microsvm_folder}")
zephyr_library_named(microsvm)
zephyr_library_sources(${microsvm_models})
zephyr_library_link_libraries("${microsvm_folder}/libmicrosvm.a")
