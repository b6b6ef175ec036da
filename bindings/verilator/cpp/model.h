// One interface to every class that Verilator generates.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "verilated.h"
#include "verilated_vcd_c.h"

namespace plait {

// A port of the top module, and the little-endian integer or array that holds its value.
struct Pin {
  const char* name;
  bool is_input;
  uint32_t width;
  void* storage;
  size_t size;
};

class Model {
 public:
  virtual ~Model() = default;
  virtual void eval() = 0;
  virtual void attach(VerilatedVcdC& vcd) = 0;

  uint8_t* clock = nullptr;
  std::vector<Pin> pins;  // all but the clock, by name
};

template <class Top, bool TRACED>
class ModelOf final : public Model {
 public:
  explicit ModelOf(VerilatedContext& context) : top(&context, "TOP") {}

  void eval() override { top.eval(); }

  void attach(VerilatedVcdC& vcd) override {
    constexpr int ALL_LEVELS = 99;
    if constexpr (TRACED) top.trace(&vcd, ALL_LEVELS);
  }

  Top top;
};

// One build of a design.
struct Build {
  const char* name;
  bool is_traced;
  Model* (*make)(VerilatedContext&);
};

// Written by the build script. Of two builds with one name, the faster comes first.
extern const std::vector<Build> CATALOGUE;

}  // namespace plait
