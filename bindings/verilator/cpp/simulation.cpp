// Clocks a model, records its waveform, and turns its failures into exceptions.
#include "simulation.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

#include "guests.hpp"
#include "model.h"
#include "plait-verilator/src/bridge.rs.h"

#if VM_COVERAGE
#include "coverage.h"
#endif

namespace {

constexpr uint64_t PERIOD_NS = 4;

// Seeding any context restarts the random numbers of every thread, and contexts register
// themselves in globals. So simulations are made and destroyed one at a time.
std::mutex lifecycle;

// What a failed assertion printed just before it called vl_stop.
thread_local std::string complaint;

[[noreturn]] void fail(const char* file, int line, const char* what) {
  std::string message = std::exchange(complaint, {});
  if (message.empty()) message = std::string(file) + ":" + std::to_string(line) + ": " + what;
  throw std::runtime_error(message);
}

// Writes to a file that Rust has opened. It keeps errors from Verilator, which would report them
// from inside destructors.
class VcdFile final : public VerilatedVcdFile {
 public:
  explicit VcdFile(int fd) : fd_(fd) {}

  bool open(const std::string&) override { return true; }
  void close() override {}

  ssize_t write(const char* bytes, ssize_t length) override {
    const ssize_t written = ::write(fd_, bytes, length);
    if (written >= 0) return written;
    if (errno == EINTR) return 0;
    error_ = errno;
    return length;
  }

  void check() const {
    if (error_) throw std::runtime_error(std::string("cannot write the VCD: ") + std::strerror(error_));
  }

 private:
  int fd_;
  int error_ = 0;
};

struct Waveform {
  explicit Waveform(int fd) : file(fd), vcd(&file) {}
  VcdFile file;
  VerilatedVcdC vcd;
};

// Another crate's design hides one of ours that has its name.
std::vector<plait::Build> all_builds() {
  std::vector<plait::Build> builds = plait::guests();
  builds.insert(builds.end(), plait::CATALOGUE.begin(), plait::CATALOGUE.end());
  return builds;
}

plait::Build find_build(rust::Str name, bool must_trace) {
  for (const auto& build : all_builds()) {
    if (name == build.name && (build.is_traced || !must_trace)) return build;
  }
  throw std::runtime_error("no build of " + std::string(name) + " can record a waveform");
}

}  // namespace

int plait_printf(const char* format, ...) {
  char text[4096];
  va_list arguments;
  va_start(arguments, format);
  const int length = std::vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);

  for (const char* severity : {"%Error: ", "%Fatal: "}) {
    if (const char* found = std::strstr(text, severity)) {
      complaint = found + std::strlen(severity);
      complaint.erase(complaint.find_last_not_of('\n') + 1);
      return length;
    }
  }
  std::fputs(text, stderr);  // $display; standard output belongs to the program
  return length;
}

void vl_fatal(const char* file, int line, const char*, const char* message) { fail(file, line, message); }
void vl_stop(const char* file, int line, const char*) { fail(file, line, "$stop"); }
void vl_finish(const char* file, int line, const char*) { fail(file, line, "$finish"); }

namespace plait {

struct Simulation::State {
  VerilatedContext context;
  std::unique_ptr<Model> model;
  std::unique_ptr<Waveform> waveform;
  // The cycles that are drawn.
  uint64_t first_drawn = 0, first_undrawn = UINT64_MAX;

  bool is_drawing() const {
    const uint64_t cycle = context.time() / PERIOD_NS;
    return waveform && first_drawn <= cycle && cycle < first_undrawn;
  }

  // Verilator finds the context through a thread-local, and a simulation may change threads.
  void enter() { Verilated::threadContextp(&context); }

  // generated.h has assertions follow the second of these.
  void allow_assertions(bool are_on) {
    context.assertOn(are_on);
    context.fatalOnError(are_on);
  }

  void evaluate(bool clock) {
    *model->clock = clock;
    model->eval();
  }

  // A cycle is drawn from its rising edge, so that registers and inputs change together, as they
  // would in hardware. The clock is raised only for the picture: nothing evaluates it.
  void draw_high_phase() {
    const uint8_t clock = std::exchange(*model->clock, 1);
    waveform->vcd.dump(context.time());
    *model->clock = clock;
  }

  void draw_cycle() {
    draw_high_phase();
    evaluate(false);  // changes nothing, but without it Verilator skips the next dump
    waveform->vcd.dump(context.time() + PERIOD_NS / 2);
  }

  // The cycle in progress is drawn too: after a mismatch, it is the one of interest.
  std::unique_ptr<Waveform> end_waveform() {
    if (is_drawing()) draw_high_phase();
    if (waveform) waveform->vcd.close();
    return std::move(waveform);
  }
};

Simulation::Simulation(rust::Str name, int32_t seed, int32_t vcd_fd) {
  const bool traced = vcd_fd >= 0;
  const Build build = find_build(name, traced);

  const std::lock_guard<std::mutex> lock(lifecycle);
  auto state = std::make_unique<State>();
  VerilatedContext& context = state->context;
  state->enter();
  context.threads(1);
  context.randSeed(seed);
  context.traceEverOn(traced);

#if VM_COVERAGE
  // State starts as zeros, since random state would reach points that no test has.
  coverage::begin(build.name);
  state->model.reset(build.make(context));
  coverage::end(this);
#else
  context.randReset(2);  // random, rather than zeros or ones
  state->model.reset(build.make(context));
#endif
  for (const Pin& pin : state->model->pins) {
    if (pin.is_input) std::memset(pin.storage, 0, pin.size);
  }
  // The first evaluation also draws random numbers. No assertion can be expected to hold yet.
  state->allow_assertions(false);
  state->evaluate(false);
  state->allow_assertions(true);

  if (traced) {
    state->waveform = std::make_unique<Waveform>(vcd_fd);
    state->model->attach(state->waveform->vcd);
    state->waveform->vcd.open("waveform");  // VcdFile ignores the name
  }
  state_ = std::move(state);
}

Simulation::~Simulation() {
  const std::lock_guard<std::mutex> lock(lifecycle);
  state_->enter();
  state_->end_waveform();
#if VM_COVERAGE
  coverage::collect(this);
#endif
  state_.reset();
}

rust::Vec<RawPort> Simulation::ports() const {
  rust::Vec<RawPort> ports;
  for (const Pin& pin : state_->model->pins) {
    ports.push_back({pin.name, pin.is_input, pin.width, static_cast<uint8_t*>(pin.storage), pin.size});
  }
  return ports;
}

void Simulation::settle() {
  state_->enter();
  state_->evaluate(false);
}

void Simulation::rise() {
  State& state = *state_;
  state.enter();
  if (state.is_drawing()) state.draw_cycle();
  state.context.timeInc(PERIOD_NS);
  state.evaluate(true);
  if (state.waveform) state.waveform->file.check();
}

void Simulation::draw_only(uint64_t first, uint64_t end) {
  state_->first_drawn = first;
  state_->first_undrawn = end;
}

void Simulation::close_vcd() {
  const std::lock_guard<std::mutex> lock(lifecycle);
  state_->enter();
  if (const auto waveform = state_->end_waveform()) waveform->file.check();
}

std::vector<Build>& guests() {
  static std::vector<Build> builds;
  return builds;
}

rust::Vec<rust::String> design_names() {
  rust::Vec<rust::String> names;
  for (const Build& build : all_builds()) {
    if (names.empty() || names.back() != build.name) names.push_back(build.name);  // builds are adjacent
  }
  return names;
}

std::unique_ptr<Simulation> new_simulation(rust::Str name, int32_t seed, int32_t vcd_fd) {
  return std::make_unique<Simulation>(name, seed, vcd_fd);
}

}  // namespace plait
