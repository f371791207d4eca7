# Links every object of the core with no system calls behind the C library. Any use of the heap, a
# clock, a file or an exception needs one, such as _sbrk, and so fails this link.
fedling_add_executable(whole_core entry.cpp)
target_link_libraries(whole_core PRIVATE -Wl,--whole-archive fedling::core -Wl,--no-whole-archive)
target_link_options(whole_core PRIVATE -Wl,--entry=reset)
