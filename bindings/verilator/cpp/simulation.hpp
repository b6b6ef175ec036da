// What Rust sees: one running design. src/bridge.rs documents each function.
#pragma once

#include <cstdint>
#include <memory>

#include "rust/cxx.h"

namespace plait {

struct RawPort;

class Simulation {
 public:
  Simulation(rust::Str name, int32_t seed, int32_t vcd_fd);
  ~Simulation();

  rust::Vec<RawPort> ports() const;
  void settle();
  void rise();
  void draw_only(uint64_t first, uint64_t end);
  void close_vcd();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

rust::Vec<rust::String> design_names();
std::unique_ptr<Simulation> new_simulation(rust::Str name, int32_t seed, int32_t vcd_fd);

}  // namespace plait
