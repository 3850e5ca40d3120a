#include "merge/bins.hpp"

#include <algorithm>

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

  const uint64_t start = file_.append({sorted.data(), sorted.size()});
  for (Block& block : blocks) block.offset += start;
  return blocks;
}

ByteView BlockStore::read(const Block& block, Buffer<uint8_t>& scratch) const {
  if (block.bytes) return {block.bytes->data() + block.offset, block.size};
  scratch.resize(block.size);
  file_.read(block.offset, {scratch.data(), block.size});
  return {scratch.data(), block.size};
}

void BlockStore::discard(const std::vector<Block>& blocks) {
  for (const Block& block : blocks)
    if (!block.bytes) file_.discard(block.offset, block.size + Scatter::kGap);
}

void Bins::add(Scatter& scatter) {
  if (scatter.bytes() == 0) return;
  std::vector<Block> blocks = store_.store(scatter);
  const std::lock_guard lock(mutex_);
  if (!blocks[0].bytes) {
    Run& run = in_file_.emplace_back(Run{blocks[0].offset, std::vector<uint32_t>(blocks.size())});
    for (size_t i = 0; i < blocks.size(); ++i) {
      const size_t size = blocks[i].size ? blocks[i].size + Scatter::kGap : 0;
      run.ends[i] = static_cast<uint32_t>(blocks[i].offset + size - run.start);
    }
    return;
  }
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (blocks[i].size == 0) continue;
    bins_[i].bytes_in_memory += blocks[i].size;
    bins_[i].in_memory.push_back(std::move(blocks[i]));
  }
}

std::vector<Block> Bins::take(size_t i, bool only_in_memory) {
  const std::lock_guard lock(mutex_);
  Bin& bin = bins_.at(i);
  std::vector<Block> blocks = std::exchange(bin.in_memory, {});
  bin.bytes_in_memory = 0;
  if (!only_in_memory) {
    add_blocks_in_file(i, blocks);
    bin.runs_taken = in_file_.size();
  }
  return blocks;
}

std::vector<Block> Bins::peek(size_t bin) {
  const std::lock_guard lock(mutex_);
  std::vector<Block> blocks = bins_.at(bin).in_memory;
  add_blocks_in_file(bin, blocks);
  return blocks;
}

void Bins::add_blocks_in_file(size_t bin, std::vector<Block>& blocks) const {
  for (const Run& run : std::span(in_file_).subspan(bins_[bin].runs_taken)) {
    const size_t begin = bin ? run.ends[bin - 1] : 0, size = run.ends[bin] - begin;
    if (size > 0) blocks.push_back({nullptr, run.start + begin, size - Scatter::kGap});
  }
}

size_t Bins::bytes_in_memory(size_t bin) {
  const std::lock_guard lock(mutex_);
  return bins_[bin].bytes_in_memory;
}

}  // namespace lexcount
