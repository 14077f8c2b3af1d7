// Timers. Work is queued, so call sync before stopping one.
#ifndef AF_TIMING_H
#define AF_TIMING_H

#include "af/c_api.h"

#ifdef __cplusplus
#include <algorithm>
#include <chrono>
#include <iterator>

#include "af/device.h"

namespace af {

class timer {
 public:
  static timer start() {
    latest().started_ = clock::now();
    return latest();
  }

  // The seconds since `from`, or since the thread's latest start.
  static double stop(timer from = latest()) {
    return std::chrono::duration<double>(clock::now() - from.started_).count();
  }

 private:
  using clock = std::chrono::steady_clock;

  static timer &latest() {
    static thread_local timer own;
    return own;
  }

  clock::time_point started_;
};

// The seconds that a call takes, with the work that it queues: the median of several rounds.
inline double timeit(void (*work)()) {
  const auto seconds_each = [work](int calls) {
    sync();
    const timer round = timer::start();
    for (int i = 0; i < calls; i++) work();
    sync();
    return timer::stop(round) / calls;
  };
  // The first call may compile kernels. A round then lasts long enough for the clock.
  seconds_each(1);
  const double round_seconds = 0.02, most_calls = 1e6;
  const int calls = 1 + static_cast<int>(std::min(round_seconds / seconds_each(1), most_calls));
  double rounds[5];
  for (double &seconds : rounds) seconds = seconds_each(calls);
  std::sort(std::begin(rounds), std::end(rounds));
  return rounds[2];
}

}  // namespace af
#endif

#endif
