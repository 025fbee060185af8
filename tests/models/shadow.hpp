/* Gives each address that the C code uses Relacy's record of it: that of a plain variable, which
 * finds races, and for an atomic also its history of stores. The newest value stays in place. */
#ifndef NOH_MODELS_SHADOW_HPP
#define NOH_MODELS_SHADOW_HPP

#include "engine.h"

/* Relacy's own generator repeats its low bits for so long that it can starve a thread. */
#define RL_RANDOM_HPP
namespace rl {
class random_generator {
public:
  void seed(uint64_t seed) { state = mix(seed); }
  unsigned rand() { return static_cast<unsigned>(mix(++state) >> 32); }

private:
  static uint64_t mix(uint64_t bits) {
    for (int round = 0; round < 3; round++)
      bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15U;
    return bits;
  }
  uint64_t state;
};
} // namespace rl

#include <relacy/relacy.hpp>

/* Relacy takes these over for code that is written against it. */
#undef new
#undef delete

constexpr rl::thread_id_t THREADS = 5;

using Variable = rl::var_data_impl<THREADS>;

inline rl::thread_info_base &running() { return *rl::ctx().threadx_; }

/* Not a failure of the model, which would pass for a fault that was caught. */
[[noreturn]] inline void outgrown() {
  fputs("models: a schedule needs more memory or threads than the engine has\n", stderr);
  exit(2);
}

/* Objects that last for one schedule. */
template <typename T, size_t CAPACITY> class Store {
public:
  T *take(size_t count = 1) {
    if (used + count > CAPACITY)
      outgrown();
    used += count;
    return &items[used - count];
  }
  T *begin() { return items; }
  T *end() { return items + used; }
  void clear() { used = 0; }

private:
  T items[CAPACITY];
  size_t used = 0;
};

struct Atomic {
  const void *address;
  Atomic *next; /* in the same word */
  rl::atomic_data_impl<THREADS> history;
  uint64_t values[rl::atomic_history_size];

  uint64_t newest() const { return values[history.current_index_ % rl::atomic_history_size]; }
};

/* Eight aligned bytes. They are one variable until a part of them is used. */
struct Word {
  uintptr_t address;
  Word *next_in_bucket;
  Word *next_in_block;
  Variable whole;
  Variable *bytes;
  Atomic *atomics;
  const void *code[THREADS]; /* each thread's last access */
};

struct Block {
  char *start;
  size_t size;
  bool freed;
  Word *words;
  Variable rest; /* the words that have no record yet */
};

class Shadow {
public:
  const Word *raced = nullptr;
  const void *last_code = nullptr; /* of a plain access */

  void clear() {
    for (const Word &word : words)
      bucket(word.address) = nullptr;
    words.clear();
    bytes.clear();
    atomics.clear();
    blocks.clear();
    arena_used = 0;
  }

  void touch(uintptr_t address, size_t size, bool writes, const void *code) {
    last_code = code;
    Block *block = block_at(address);
    if (block && writes && size == block->size) {
      overwrite(*block, code);
      return;
    }
    for (uintptr_t end = address + size; address < end; address = (address | 7) + 1)
      touch_part(word_at(address, block), address, std::min(end, (address | 7) + 1), writes, code);
  }

  /* To plain accesses, and so to `free`, any atomic one counts as a read. */
  Atomic &atomic_at(const void *object, size_t size) {
    uintptr_t address = reinterpret_cast<uintptr_t>(object);
    Word &word = word_at(address, block_at(address));
    touch_part(word, address, address + size, false, nullptr);
    for (Atomic *atomic = word.atomics; atomic; atomic = atomic->next)
      if (atomic->address == object)
        return *atomic;
    Atomic *atomic = atomics.take();
    atomic->address = object;
    atomic->next = std::exchange(word.atomics, atomic);
    atomic->history.current_index_ = 0;
    for (auto &record : atomic->history.history_) {
      record.busy_ = false;
      std::fill_n(record.first_seen_order_, THREADS, rl::timestamp_t(-1));
    }
    uint64_t &value = atomic->values[running().atomic_init(&atomic->history)] = 0;
    memcpy(&value, object, size);
    return *atomic;
  }

  void *allocate(size_t alignment, size_t size) {
    size_t from = (arena_used + alignment - 1) / alignment * alignment;
    arena_used = (from + size + GRAIN) / GRAIN * GRAIN;
    if (arena_used > sizeof arena)
      outgrown();
    Block *block = blocks.take();
    *block = Block{arena + from, size, false, nullptr, {}};
    block->rest.init(running());
    std::fill(owners + from / GRAIN, owners + arena_used / GRAIN, block);
    return memset(block->start, 0xa5, size);
  }

  void release(const void *start, const void *code) {
    Block *block = block_at(reinterpret_cast<uintptr_t>(start));
    if (!block || block->start != start)
      model_fail("a free of what was not allocated", nullptr, 0);
    overwrite(*block, code);
    block->freed = true;
  }

  /* NULL for the stacks and for static memory. */
  Block *block_at(uintptr_t address) {
    if (address < 4096 || address >> 56 != 0)
      model_fail("a null or unset pointer was followed", nullptr, 0);
    size_t offset = address - reinterpret_cast<uintptr_t>(arena);
    Block *block = offset < arena_used ? owners[offset / GRAIN] : nullptr;
    if (block && block->freed)
      model_fail("a use of freed memory", nullptr, 0);
    return block;
  }

  bool has_leak() {
    return std::any_of(blocks.begin(), blocks.end(), [](Block &block) { return !block.freed; });
  }

private:
  static constexpr size_t GRAIN = 16, ARENA = 1 << 20, BUCKETS = 1 << 13;

  Word *&bucket(uintptr_t address) { return buckets[(address >> 3 ^ address >> 16) % BUCKETS]; }

  Word &word_at(uintptr_t address, Block *block) {
    address &= ~uintptr_t(7);
    for (Word *word = bucket(address); word; word = word->next_in_bucket)
      if (word->address == address)
        return *word;
    Word *word = words.take();
    *word = Word{address, bucket(address), nullptr, {}, nullptr, nullptr, {}};
    if (block) {
      word->whole = block->rest;
      word->next_in_block = std::exchange(block->words, word);
    }
    return *(bucket(address) = word);
  }

  void check(const Word *word, Variable &variable, bool writes) {
    if (writes ? variable.Variable::store(running()) : variable.Variable::load(running()))
      return;
    raced = word;
    model_fail("a data race", nullptr, 0);
  }

  void touch_part(Word &word, uintptr_t from, uintptr_t to, bool writes, const void *code) {
    word.code[running().index_] = code;
    if (to - from < 8 && !word.bytes)
      std::fill_n(word.bytes = bytes.take(8), 8, word.whole);
    if (!word.bytes)
      check(&word, word.whole, writes);
    else
      for (uintptr_t byte = from; byte < to; byte++)
        check(&word, word.bytes[byte % 8], writes);
    /* A plain write makes a new atomic of what it covers. */
    for (Atomic **link = &word.atomics; writes && *link;)
      if (reinterpret_cast<uintptr_t>((*link)->address) - from < to - from)
        *link = (*link)->next;
      else
        link = &(*link)->next;
  }

  void overwrite(Block &block, const void *code) {
    for (Word *word = block.words; word; word = word->next_in_block)
      touch_part(*word, word->address, word->address + 8, true, code);
    check(nullptr, block.rest, true);
  }

  Store<Word, 1 << 13> words;
  Store<Variable, 1 << 13> bytes;
  Store<Atomic, 1 << 10> atomics;
  Store<Block, 1 << 10> blocks;
  Word *buckets[BUCKETS];
  alignas(4096) char arena[ARENA];
  size_t arena_used = 0;
  Block *owners[ARENA / GRAIN];
};

#endif
