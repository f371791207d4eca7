extern "C" [[noreturn]] void reset() {
    __builtin_trap();
}
