#include "device/cuda/timer.hpp"

namespace kf::cuda {
namespace {

class EventTimer final : public Timer {
 public:
  explicit EventTimer(Queue& queue) : queue_(queue), driver_(queue.driver()) {}

  std::string name() const override { return "CUDA events"; }
  void begin() override { record(); }
  void end() override { record(); }

  std::vector<double> take() override {
    const auto events = std::exchange(events_, {});
    std::vector<double> intervals_us;
    for (std::size_t index = 0; index + 1 < events.size(); index += 2) {
      float elapsed_ms = 0;
      driver_.check(driver_.cuEventElapsedTime(&elapsed_ms, events[index].get(), events[index + 1].get()),
                    "read an event");
      intervals_us.push_back(1000.0 * elapsed_ms);
    }
    return intervals_us;
  }

 private:
  void record() {
    CUevent event = nullptr;
    driver_.check(driver_.cuEventCreate(&event, CU_EVENT_DEFAULT), "create an event");
    events_.emplace_back(event, driver_.cuEventDestroy);
    driver_.check(driver_.cuEventRecord(event, queue_.stream()), "record an event");
  }

  Queue& queue_;
  const Driver& driver_;
  std::vector<Owned<CUevent>> events_;
};

}  // namespace

std::unique_ptr<Timer> make_event_timer(Queue& queue) {
  return std::make_unique<EventTimer>(queue);
}

}  // namespace kf::cuda
