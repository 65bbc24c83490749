# Only the optional libsear-llvm.so links LLVM, so the package must not come to depend on it.
find_program(shlibdeps dpkg-shlibdeps REQUIRED)
set(SHLIBDEPS_EXECUTABLE ${shlibdeps})
foreach(version RANGE 14 19)
    list(APPEND SHLIBDEPS_EXECUTABLE -xlibllvm${version} -xlibllvm${version}t64)
endforeach()
