# Adds plait to a Corundum build. Include it in the board's Makefile, before the line that includes vivado.mk.

PLAIT_RTL := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))../rtl)

SYN_FILES += $(addprefix $(PLAIT_RTL)/,$(shell cat $(PLAIT_RTL)/plait.f))
