# The names of system calls are read from the kernel's headers, for each ABI that they cover.
function(sear_syscall_table abi header)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -E -dM ${ARGN} -include ${header} -x c /dev/null
                    OUTPUT_VARIABLE macros ERROR_QUIET)
    string(REGEX MATCHALL "#define __NR_[a-z0-9_]+ [A-Za-z0-9_]+" definitions "${macros}")
    list(FILTER definitions EXCLUDE REGEX "__NR_(syscalls|arch_specific_syscall) ")
    set(rows "")
    foreach(definition ${definitions})
        string(REGEX REPLACE "#define __NR_([^ ]+) .*" "\\1" name "${definition}")
        string(REGEX REPLACE ".* " "" number "${definition}")
        if("${macros}" MATCHES "#define ${number} ([0-9]+)")
            set(number ${CMAKE_MATCH_1})
        endif()
        if(number MATCHES "^[0-9]+$")
            string(APPEND rows "[${number}] = \"${name}\",\n")
        endif()
    endforeach()
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/syscalls_${abi}.h CONTENT "${rows}" @ONLY)
endfunction()

sear_syscall_table(x86_64 asm/unistd_64.h)
sear_syscall_table(i386 asm/unistd_32.h)
sear_syscall_table(aarch64 asm-generic/unistd.h -D__ARCH_WANT_RENAMEAT -D__ARCH_WANT_NEW_STAT
                   -D__ARCH_WANT_SET_GET_RLIMIT -D__ARCH_WANT_SYS_CLONE3 -D__ARCH_WANT_MEMFD_SECRET)
