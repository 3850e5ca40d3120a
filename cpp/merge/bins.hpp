// Bins of packed records, held in memory up to a budget and in a file past it.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "merge/scatter.hpp"
#include "merge/spill_file.hpp"

namespace lexcount {

// A run of whole records.
struct Block {
  std::shared_ptr<const Buffer<uint8_t>> bytes;  // shared with other bins; null if in the file
  uint64_t offset = 0;
  size_t size = 0;
};

// Where blocks live. All methods are safe from any thread.
class BlockStore {
 public:
  // `open_file` returns a descriptor, and is called at most once, when memory first runs out.
  BlockStore(size_t memory_bytes, std::function<int()> open_file)
      : memory_bytes_(memory_bytes), file_(std::move(open_file)) {}

  // Empties the scatter into one block for each bin.
  std::vector<Block> store(Scatter& scatter);

  // The block's bytes, which may be read 32 past their end.
  ByteView read(const Block& block, Buffer<uint8_t>& scratch) const;

  // Frees the room in the file of blocks that will not be read again.
  void discard(const std::vector<Block>& blocks);

  SpillFile& file() { return file_; }

 private:
  const size_t memory_bytes_;
  std::atomic<size_t> held_ = 0;
  SpillFile file_;
};

class Bins {
 public:
  Bins(BlockStore& store, size_t count) : store_(store), bins_(count) {}

  size_t size() const { return bins_.size(); }

  // Empties the scatter into the bins.
  void add(Scatter& scatter);

  // Removes a bin's blocks, or only those in memory.
  std::vector<Block> take(size_t bin, bool only_in_memory = false);

  // A bin's blocks, which stay in it.
  std::vector<Block> peek(size_t bin);

  size_t bytes_in_memory(size_t bin);

 private:
  struct Bin {
    std::vector<Block> in_memory;
    size_t bytes_in_memory = 0, runs_taken = 0;
  };
  // One scatter's blocks in the file. There may be many millions, so each takes only four bytes.
  struct Run {
    uint64_t start;
    std::vector<uint32_t> ends;
  };

  void add_blocks_in_file(size_t bin, std::vector<Block>& blocks) const;

  BlockStore& store_;
  std::mutex mutex_;
  std::vector<Bin> bins_;
  std::vector<Run> in_file_;
};

}  // namespace lexcount
