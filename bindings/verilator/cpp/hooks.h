// Included ahead of every file: diverts Verilator's output and exits to simulation.cpp.
#pragma once

#define VL_TIME_CONTEXT
#define VL_USER_FATAL
#define VL_USER_FINISH
#define VL_USER_STOP
#define VL_PRINTF plait_printf

int plait_printf(const char* format, ...);
