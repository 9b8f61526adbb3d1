# Builds the example board library into the current folder, registers it there, and launches its kernel.

HERE := $(dir $(lastword $(MAKEFILE_LIST)))
INCLUDE ?= $(HERE)../../include
CFLAGS ?= -O2 -Wall -Wextra -Werror
VPATH := $(HERE)

.PHONY: run clean

run: libexample_mmd.so launch
	echo "$$PWD/libexample_mmd.so" > example.fcd
	ACL_BOARD_VENDOR_PATH="$$PWD" ./launch

libexample_mmd.so: mmd.c model.c hardware.h
	$(CC) $(CFLAGS) -I$(INCLUDE) -shared -fPIC $(filter %.c,$^) -o $@

launch: launch.c
	$(CC) $(CFLAGS) $< -o $@ -lOpenCL

clean:
	rm -f libexample_mmd.so launch example.fcd
