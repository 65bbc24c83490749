sear_link(ncursesw libncurses-dev)
sear_link(tinfo libncurses-dev)
