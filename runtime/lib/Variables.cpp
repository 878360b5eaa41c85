#include "Variables.h"

#include "Error.h"
#include "Fork.h"

#include <atomic>
#include <utility>

using namespace std::chrono_literals;

namespace graft::runtime {

void Variables::add(const GraftTensorSpec &spec, Value savedValue) {
  specs.push_back(spec);
  saved.push_back(std::make_shared<Value>(std::move(savedValue)));
  current.push_back(saved.back());
}

std::timed_mutex &Variables::getTurnMutex() {
  std::scoped_lock lock(getPoolMutex());
  // A forked child's may be locked by a thread that is gone.
  if (std::exchange(turnGeneration, getForkGeneration()) != getForkGeneration())
    std::ignore = turnMutex.release();
  if (!turnMutex)
    turnMutex = std::make_unique<std::timed_mutex>();
  return *turnMutex;
}

Variables::Turn Variables::awaitTurn(const int64_t *cancelled) {
  Turn turn(getTurnMutex(), std::defer_lock);
  // A signal handler may set the flag, and could not wake a waiter.
  while (!turn.try_lock_for(10ms))
    if (cancelled && std::atomic_ref(*const_cast<int64_t *>(cancelled)) != 0)
      throw Error(GRAFT_ERROR_CANCELLED, "the call was cancelled");
  return turn;
}

std::vector<Variables::Shared>
Variables::read(std::span<const int64_t> numbers) const {
  std::vector<Shared> values(numbers.size());
  std::scoped_lock lock(getPoolMutex());
  for (size_t index = 0; index < numbers.size(); ++index)
    values[index] = current[numbers[index]];
  return values;
}

void Variables::assign(std::span<const int64_t> numbers,
                       std::span<std::unique_ptr<Result>> results) {
  // Freeing a result takes the pool mutex, so the old values outlive the lock.
  std::vector<Shared> values;
  for (std::unique_ptr<Result> &result : results) {
    std::shared_ptr<Result> owner = std::move(result);
    values.emplace_back(owner, &owner->getValue());
  }
  std::scoped_lock lock(getPoolMutex());
  for (size_t index = 0; index < numbers.size(); ++index)
    current[numbers[index]].swap(values[index]);
}

void Variables::reset() {
  std::vector<Shared> values = saved;
  Turn turn = awaitTurn(nullptr);
  std::scoped_lock lock(getPoolMutex());
  current.swap(values);
}

} // namespace graft::runtime
