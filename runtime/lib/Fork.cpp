#include "Fork.h"

#include <pthread.h>

namespace graft::runtime {

static constinit std::mutex poolMutex;
static unsigned generation = 0;

[[gnu::constructor]] static void watchForks() {
  pthread_atfork([] { poolMutex.lock(); }, [] { poolMutex.unlock(); },
                 [] {
                   ++generation;
                   poolMutex.unlock();
                 });
}

std::mutex &getPoolMutex() { return poolMutex; }

unsigned getForkGeneration() { return generation; }

} // namespace graft::runtime
