# A parallel build. Each unit takes three short processes: gcc, cc1 and as.
UNITS := $(shell seq 667)
.PHONY: all $(UNITS)
all: $(UNITS)
$(UNITS):
	@gcc -O2 -DUNIT=$@ -c $(SOURCE) -o /dev/null
