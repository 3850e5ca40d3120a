// A growable array of plain values, for tables and hot loops.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include "platform/pages.hpp"

namespace lexcount {

// Unlike std::vector it does not initialise on growth, lives on huge pages when large, and keeps
// kSlack bytes past its end, so that vector loads and stores may overrun.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  static constexpr size_t kSlack = 256;

  Buffer() = default;
  explicit Buffer(size_t zeros) { resize(zeros); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { release_pages(data_, allocated_); }

  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t i) { return data_[i]; }
  const T& operator[](size_t i) const { return data_[i]; }
  size_t size() const { return size_; }
  size_t bytes() const { return size_ * sizeof(T); }
  bool empty() const { return size_ == 0; }
  void clear() { size_ = 0; }

  void reserve(size_t size) {
    if (size * sizeof(T) + kSlack > allocated_) [[unlikely]] {
      grow(size);
    }
  }
  // New elements are zero if the buffer never held them, and else keep their old values.
  void resize(size_t size) {
    reserve(size);
    size_ = size;
  }
  void assign_zeros(size_t size) {
    if (size_ > 0) std::memset(static_cast<void*>(data_), 0, bytes());
    resize(size);
  }
  T* extend(size_t count) {
    resize(size_ + count);
    return end() - count;
  }
  void push_back(const T& value) { *extend(1) = value; }
  void append(const T* values, size_t count) { std::copy_n(values, count, extend(count)); }
  // For hot loops that reserve, write past end() and then say where they stopped.
  void set_end(T* end) { size_ = static_cast<size_t>(end - data_); }

 private:
  void grow(size_t size) {
    const size_t allocated = grown_size(allocated_, size * sizeof(T) + kSlack);
    data_ = static_cast<T*>(grow_pages(data_, allocated_, bytes(), allocated));
    allocated_ = allocated;
  }
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(allocated_, other.allocated_);
  }

  T* data_ = nullptr;
  size_t size_ = 0;
  size_t allocated_ = 0;
};

}  // namespace lexcount
