// Adds up coverage over a process. simulation.cpp holds its lock around every call.
#include "coverage.h"

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace {

// By kind, file, line, column, comment and lines covered, with tabs between. So all instances of a module
// share their points.
struct Totals : std::unordered_map<std::string, uint64_t> {
  ~Totals() {
    const char* folder = std::getenv("PLAIT_COUNTS");
    if (!folder || empty()) return;
    std::ofstream file(std::string(folder) + "/" + std::to_string(getpid()) + ".tsv");
    for (const auto& [point, count] : *this) file << count << '\t' << point << '\n';
  }
} totals;

// Every instance of a design declares the same points in the same order.
std::unordered_map<const char*, std::vector<uint64_t*>> totals_of_design;

struct Points {
  std::vector<uint64_t*>* totals;
  std::vector<const uint32_t*> counts;
};

Points declaring;
std::unordered_map<const void*, Points> running;

}  // namespace

namespace plait::coverage {

void begin(const char* design) { declaring = {&totals_of_design[design], {}}; }

void end(const void* simulation) { running[simulation] = std::exchange(declaring, {}); }

void declare(uint32_t* count, const char* file, int line, int column, const char* page, const char* comment,
             const char* lines) {
  declaring.counts.push_back(count);
  if (declaring.totals->size() >= declaring.counts.size()) return;
  const std::string kind = std::string(page).substr(0, std::string(page).find('/'));
  const std::string place = std::string(file) + '\t' + std::to_string(line) + '\t' + std::to_string(column);
  declaring.totals->push_back(&totals[kind + '\t' + place + '\t' + comment + '\t' + lines]);
}

void collect(const void* simulation) {
  const Points points = std::move(running.extract(simulation).mapped());
  for (size_t at = 0; at < points.counts.size(); at++) *(*points.totals)[at] += *points.counts[at];
}

}  // namespace plait::coverage
