// Takes the place of Verilator's coverage database, which cannot add up the thousands of short simulations of
// a test run in useful time. It needs Verilator 5.052.
#pragma once

#include <cstdint>

#include "verilated_cov.h"

namespace plait::coverage {

// Between these two, a model declares its points. `design` stays valid for ever.
void begin(const char* design);
void end(const void* simulation);

// Adds a simulation's counts to those that the process leaves in the folder `PLAIT_COUNTS` when it exits.
void collect(const void* simulation);

void declare(uint32_t* count, const char* file, int line, int column, const char* page, const char* comment,
             const char* lines);

template <class... Rest>
void insert(uint32_t* count, const char*, const char* file, const char*, int line, const char*, int column,
            const char*, const char*, const char*, const char* page, const char*, const char* comment,
            const char*, const char* lines, Rest...) {
  declare(count, file, line, column, page, comment, lines);
}

// Counts a bit's fall or rise only the first time that `seen` meets it.
inline void toggle(uint64_t (&seen)[2], uint32_t* counts, uint64_t now, uint64_t before) {
  const uint64_t fresh = (before & ~now & ~seen[0]) | (now & ~before & ~seen[1]);
  if (VL_LIKELY(!fresh)) return;
  seen[0] |= fresh & before;
  seen[1] |= fresh & now;
  for (uint64_t left = fresh; left; left &= left - 1) {
    const int bit = __builtin_ctzll(left);
    counts[2 * bit + (now >> bit & 1)] = 1;
  }
}

}  // namespace plait::coverage

#undef VL_COVER_INSERT
#define VL_COVER_INSERT(context, name, count, ...) plait::coverage::insert(count, __VA_ARGS__)

#define VL_COV_TOGGLE_CHG_ST_I(width, counts, ...) VL_COV_TOGGLE_CHG_ST_Q(width, counts, __VA_ARGS__)
#define VL_COV_TOGGLE_CHG_ST_Q(width, counts, ...)                                      \
  [](uint32_t* first, uint64_t now, uint64_t before) {                                  \
    static uint64_t seen[2];                                                            \
    constexpr uint64_t BITS = ~0ull >> (64 - width);                                    \
    plait::coverage::toggle(seen, first, now & BITS, before & BITS);                    \
  }(counts, __VA_ARGS__)
#define VL_COV_TOGGLE_CHG_ST_W(width, counts, ...)                                      \
  [](uint32_t* first, WDataInP now, WDataInP before) {                                  \
    static uint64_t seen[VL_WORDS_I(width)][2];                                         \
    for (int word = 0; word < VL_WORDS_I(width); word++) {                              \
      const EData bits = word + 1 < VL_WORDS_I(width) ? ~0u : VL_MASK_E(width);         \
      plait::coverage::toggle(seen[word], first + 64 * word, now[word] & bits, before[word] & bits); \
    }                                                                                   \
  }(counts, __VA_ARGS__)
