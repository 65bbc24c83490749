# perf's archives are .tar.bz2.
sear_link(bz2 libbz2-dev)
