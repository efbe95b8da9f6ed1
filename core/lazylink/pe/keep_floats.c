// The code that GNU's dlltool writes (in binutils 2.40 at least) lets a first call lose its floating-point
// arguments. So the linker puts this between that code and the system's helper.
#if defined(__MINGW64__) && defined(__x86_64__)
__asm__(
    ".text\n"
    ".globl __wrap___delayLoadHelper2\n"
    ".seh_proc __wrap___delayLoadHelper2\n"
    "__wrap___delayLoadHelper2:\n"
    "  subq $136, %rsp\n"
    "  .seh_stackalloc 136\n"
    "  .seh_endprologue\n"
    "  .irp n, 0, 1, 2, 3, 4, 5\n"
    "  movups %xmm\\n, 32 + 16 * \\n(%rsp)\n"
    "  .endr\n"
    "  call __real___delayLoadHelper2\n"
    "  .irp n, 0, 1, 2, 3, 4, 5\n"
    "  movups 32 + 16 * \\n(%rsp), %xmm\\n\n"
    "  .endr\n"
    "  addq $136, %rsp\n"
    "  ret\n"
    ".seh_endproc\n");
#endif
