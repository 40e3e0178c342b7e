#include "engine/host_thread.hpp"

namespace kf {

void HostThread::post(std::packaged_task<void()> task) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(task));
  posted_.notify_one();
}

void HostThread::call(std::function<void()> callback) {
  std::packaged_task<void()> task(std::move(callback));
  std::future<void> done = task.get_future();
  post(std::move(task));
  done.get();
}

void HostThread::serve() {
  std::unique_lock lock(mutex_);
  posted_.wait_for(lock, std::chrono::milliseconds(100), [&] { return !waiting_.empty(); });
  auto tasks = std::exchange(waiting_, {});
  lock.unlock();
  for (auto& task : tasks) task();
  on_tick_();
}

}  // namespace kf
