#include "merge/bins.hpp"

#include <algorithm>
#include <iterator>

#include "platform/scratch_file.hpp"

namespace lexcount {

std::vector<Block> BlockStore::store(Scatter& scatter) {
  std::vector<Block> blocks(scatter.bins());
  for (size_t bin = 0, offset = 0; bin < blocks.size(); ++bin) {
    blocks[bin] = {nullptr, offset, scatter.bytes_in(bin)};
    offset += blocks[bin].size ? blocks[bin].size + Scatter::kGap : 0;
  }
  Buffer<uint8_t> sorted = scatter.drain();

  if (const size_t footprint = grown_size(0, sorted.size());
      (held_ += footprint) <= memory_bytes_) {
    const auto give_back = [this, footprint](const Buffer<uint8_t>* bytes) {
      delete bytes;
      held_ -= footprint;
    };
    const std::shared_ptr<const Buffer<uint8_t>> bytes(new Buffer(std::move(sorted)), give_back);
    for (Block& block : blocks) block.bytes = bytes;
    return blocks;
  } else {
    held_ -= footprint;
  }

  if (const std::lock_guard lock(opening_); file_ < 0) file_ = open_file_();
  const uint64_t start = file_size_.fetch_add(sorted.size());
  write_at(file_, start, sorted.data(), sorted.size());
  for (Block& block : blocks) block.offset += start;
  return blocks;
}

ByteView BlockStore::read(const Block& block, Buffer<uint8_t>& scratch) const {
  if (block.bytes) return {block.bytes->data() + block.offset, block.size};
  scratch.resize(block.size);
  read_at(file_, block.offset, scratch.data(), block.size);
  return {scratch.data(), block.size};
}

void Bins::add(Scatter& scatter) {
  if (scatter.bytes() == 0) return;
  std::vector<Block> blocks = store_.store(scatter);
  const std::lock_guard lock(mutex_);
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (blocks[i].size == 0) continue;
    Bin& bin = bins_[i];
    bin.bytes_in_memory += blocks[i].bytes ? blocks[i].size : 0;
    (blocks[i].bytes ? bin.in_memory : bin.in_file).push_back(std::move(blocks[i]));
  }
}

std::vector<Block> Bins::take(size_t i, bool only_in_memory) {
  const std::lock_guard lock(mutex_);
  Bin& bin = bins_.at(i);
  std::vector<Block> blocks = std::exchange(bin.in_memory, {});
  bin.bytes_in_memory = 0;
  if (!only_in_memory) {
    std::move(bin.in_file.begin(), bin.in_file.end(), std::back_inserter(blocks));
    bin.in_file = std::vector<Block>();
  }
  return blocks;
}

size_t Bins::bytes_in_memory(size_t bin) {
  const std::lock_guard lock(mutex_);
  return bins_[bin].bytes_in_memory;
}

}  // namespace lexcount
