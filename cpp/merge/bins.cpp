#include "merge/bins.hpp"

#include <algorithm>
#include <iterator>

#include "platform/scratch_file.hpp"

namespace lexcount {

std::vector<Block> BlockStore::store(const Scatter& scatter) {
  std::vector<Block> blocks(scatter.bins());
  for (size_t bin = 0; bin < blocks.size(); ++bin) blocks[bin].size = scatter[bin].size();

  if ((held_ += scatter.bytes()) <= memory_bytes_) {
    for (size_t bin = 0; bin < blocks.size(); ++bin) {
      Block& block = blocks[bin];
      if (block.size == 0) continue;
      block.bytes.reset(new uint8_t[block.size + 32]);
      std::fill_n(std::copy_n(scatter[bin].data(), block.size, block.bytes.get()), 32, 0);
    }
    return blocks;
  }

  held_ -= scatter.bytes();
  if (const std::lock_guard lock(opening_); file_ < 0) file_ = open_file_();
  const uint64_t start = file_size_.fetch_add(scatter.bytes());
  Buffer<uint8_t> joined;
  joined.reserve(scatter.bytes());
  for (size_t bin = 0; bin < blocks.size(); ++bin) {
    blocks[bin].offset = start + joined.size();
    joined.append(scatter[bin].data(), blocks[bin].size);
  }
  write_at(file_, start, joined.data(), joined.size());
  return blocks;
}

ByteView BlockStore::read(const Block& block, Buffer<uint8_t>& scratch) const {
  if (block.bytes) return {block.bytes.get(), block.size};
  scratch.resize(block.size);
  read_at(file_, block.offset, scratch.data(), block.size);
  return {scratch.data(), block.size};
}

void BlockStore::release(std::vector<Block>& blocks) {
  for (const Block& block : blocks) held_ -= block.bytes ? block.size : 0;
  blocks.clear();
}

void Bins::add(Scatter& scatter) {
  if (scatter.bytes() == 0) return;
  std::vector<Block> blocks = store_.store(scatter);
  scatter.clear();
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
