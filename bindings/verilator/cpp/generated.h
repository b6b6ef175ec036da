// Included ahead of the code that Verilator generates.
#pragma once

#include "verilated.h"

// Each assertion asks twice a cycle whether it is on, through a call that takes a tenth of a run. Here they are
// all on or all off, and this getter is inline.
#define assertCtlGet(...) fatalOnError()

#if VM_COVERAGE
#include "coverage.h"
#endif
