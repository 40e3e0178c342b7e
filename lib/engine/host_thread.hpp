#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

namespace kf {

/// Keeps the thread that called kf free for the host's callbacks: slow work runs on other threads, and hands
/// callbacks back to this one. While any such work runs, the owner must keep calling `serve`.
class HostThread {
 public:
  /// `on_tick` runs at the end of every `serve`, and must not throw.
  explicit HostThread(std::function<void()> on_tick) : on_tick_(std::move(on_tick)) {}

  /// From another thread: runs `callback` on the owner's, and waits for it.
  void call(std::function<void()> callback);
  /// Runs the callbacks that are waiting, or waits a tenth of a second for one or for work to end.
  void serve();

  template <typename Result>
  struct Work {
    std::future<Result> result;
    std::jthread thread;

    bool is_done() const { return result.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }
  };

  template <typename Function>
  auto start(Function function) {
    using Result = std::invoke_result_t<Function>;
    std::packaged_task<Result()> task(std::move(function));
    std::future<Result> result = task.get_future();
    return Work<Result>{std::move(result), std::jthread([this, body = std::move(task)]() mutable {
                          body();
                          post(std::packaged_task<void()>([] {}));
                        })};
  }

  template <typename Function>
  auto await(Function function) {
    auto work = start(std::move(function));
    while (!work.is_done()) serve();
    return work.result.get();
  }

 private:
  void post(std::packaged_task<void()> task);

  std::function<void()> on_tick_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::packaged_task<void()>> waiting_;
};

}  // namespace kf
