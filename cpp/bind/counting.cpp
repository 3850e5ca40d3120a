#include <pybind11/functional.h>
#include <pybind11/stl.h>

#include <system_error>

#include "bind/arrays.hpp"
#include "count/codes.hpp"
#include "count/counter.hpp"
#include "merge/rank_check.hpp"
#include "platform/mappings.hpp"
#include "platform/scratch_file.hpp"
#include "simd/dispatch.hpp"
#include "support/errors.hpp"

namespace lexcount {
namespace {

using ReleaseGil = py::call_guard<py::gil_scoped_release>;
using Codes = py::array_t<uint32_t, py::array::c_style>;

void translate_error(std::exception_ptr error) {
  const auto raise = [](const char* name, const py::object& argument) {
    py::set_error(py::module_::import("lexcount.errors").attr(name), argument);
  };
  try {
    std::rethrow_exception(error);
  } catch (const InvalidUtf8& invalid) {
    raise("InvalidUtf8Error", py::int_(invalid.offset));
  } catch (const BadInput& bad) {
    raise("InputError", py::str(bad.what()));
  } catch (const std::system_error& failure) {
    py::set_error(PyExc_OSError, py::make_tuple(failure.code().value(), failure.code().message()));
  }
}

py::tuple count(Counter& counter, const py::buffer& data, const Ints& begins, const Ints& ends,
                const std::optional<Ints>& document_ends, bool continues, uint32_t group,
                std::pair<uint64_t, uint64_t> place, bool keep_tokens, bool resumes) {
  const Held held(data);
  const BatchOfText batch{{held.bytes(), span_of(begins), span_of(ends)},
                          document_ends ? span_of(*document_ends) : std::span<const int64_t>(),
                          continues,
                          group,
                          {place.first, place.second},
                          keep_tokens,
                          resumes};
  BatchResult result = without_gil([&] { return counter.count(batch); });
  return py::make_tuple(result.tokens, adopt(std::move(result.sequence)),
                        to_array(result.document_tokens), to_array(result.document_types),
                        adopt(std::move(result.new_spellings)), adopt(std::move(result.new_sizes)),
                        to_array(result.string_tokens));
}

Ints count_groups(Counter& counter, const py::buffer& data, const Ints& begins, const Ints& ends,
                  const Ints& string_bounds, const Ints& group_numbers,
                  std::pair<uint64_t, uint64_t> place) {
  const Held held(data);
  const Strings all{held.bytes(), span_of(begins), span_of(ends)};
  const auto bounds = span_of(string_bounds), groups = span_of(group_numbers);
  if (all.ends.size() != all.size() || bounds.size() != groups.size() + 1 || bounds.front() < 0 ||
      !std::is_sorted(bounds.begin(), bounds.end()) || size_t(bounds.back()) > all.size()) {
    throw py::value_error("the groups do not divide the strings");
  }
  std::vector<int64_t> tokens(groups.size());
  without_gil([&] {
    BatchOfText batch{};
    batch.place = {place.first, place.second};
    for (size_t i = 0; i < groups.size(); ++i) {
      const size_t first = size_t(bounds[i]), size = size_t(bounds[i + 1]) - first;
      batch.strings = {all.data, all.begins.subspan(first, size), all.ends.subspan(first, size)};
      batch.group = static_cast<uint32_t>(groups[i]);
      tokens[i] = static_cast<int64_t>(counter.count(batch).tokens);
    }
  });
  return to_array(tokens);
}

void add_parts(Merger& merger, const Ints& groups, uint64_t part, const Ints& tokens) {
  for (py::ssize_t i = 0; i < groups.size(); ++i) {
    merger.add_batch(static_cast<uint32_t>(groups.at(i)), {part, 0}, uint64_t(tokens.at(i)));
  }
}

void add_rows(Merger& merger, const Ints& groups, uint64_t part, const py::buffer& data,
              const Ints& offsets, const Ints& counts, const Ints& first_positions,
              const std::optional<Ints>& documents) {
  const Held held(data);
  const Rows rows{strings_of(held, offsets), span_of(groups), span_of(counts),
                  span_of(first_positions),
                  documents ? span_of(*documents) : std::span<const int64_t>()};
  without_gil([&] { merger.add_rows({part, 0}, rows); });
}

void write_to_memory(Merger& merger, size_t range, const py::buffer& table) {
  const Held held(table, PyBUF_WRITABLE);
  without_gil([&] {
    merger.write(range, [&](uint64_t offset, const void* data, size_t size) {
      if (offset + size > held.span().size()) throw std::out_of_range("the table is too small");
      std::memcpy(held.span().data() + offset, data, size);
    });
  });
}

void write_to_file(Merger& merger, size_t range, int descriptor) {
  merger.write(range, [&](uint64_t offset, const void* data, size_t size) {
    write_at(descriptor, offset, data, size);
  });
}

py::tuple range_alone(Merger& merger, size_t range) {
  const TableLayout layout = merger.layout_alone(range);
  Buffer<uint8_t> table;
  without_gil([&] {
    table.resize(layout.size);
    merger.write_alone(range, [&](uint64_t offset, const void* data, size_t size) {
      std::memcpy(&table[offset], data, size);
    });
  });
  return py::make_tuple(adopt(std::move(table)), layout);
}

void bind_merger(py::module_& module) {
  py::class_<TableLayout>(module, "TableLayout")
      .def_readonly("rows", &TableLayout::rows)
      .def_readonly("counts", &TableLayout::counts)
      .def_readonly("first_positions", &TableLayout::first_positions)
      .def_readonly("offsets", &TableLayout::offsets)
      .def_readonly("documents", &TableLayout::documents)
      .def_readonly("spellings", &TableLayout::spellings)
      .def_readonly("size", &TableLayout::size);

  py::class_<Merger>(module, "Merger")
      .def(py::init<size_t, size_t, std::function<int()>>())
      .def_readonly_static("BINS", &Merger::kHashBins)
      .def("add_rows", &add_rows)
      .def("add_parts", &add_parts)
      .def("prune",
           [](Merger& self, uint64_t min_count, std::optional<uint64_t> top) {
             self.prune(Pruning(min_count, top.value_or(Pruning::kAll)));
           })
      .def("left_out", [](const Merger& self) { return to_array(self.left_out()); })
      .def("seal", &Merger::seal, ReleaseGil())
      .def("combine", &Merger::combine, ReleaseGil())
      .def("lay_out", &Merger::lay_out, ReleaseGil())
      .def("write_to_memory", &write_to_memory)
      .def("write_to_file", &write_to_file, ReleaseGil())
      .def("range_alone", &range_alone)
      .def("ranges", &Merger::ranges)
      .def("rows_by_group", [](const Merger& self) { return to_array(self.rows_by_group()); });
}

}  // namespace

void bind_counting(py::module_& module) {
  py::register_local_exception_translator(&translate_error);
  bind_merger(module);

  module.def("limit_spare_pages", &limit_spare_pages);
  module.def("kernels", [] {
    std::vector<std::string> names;
    for (const Kernel* kernel : available_kernels()) names.emplace_back(kernel->name);
    return names;
  });

  py::class_<Counter>(module, "Counter")
      .def(py::init([](const std::string& kernel, const Tokenizer& tokenizer, Merger& merger,
                       size_t cache_bytes, size_t window_bytes, bool documents, bool tokens,
                       bool may_keep) {
             return std::make_unique<Counter>(
                 choose_kernel(kernel), tokenizer, merger,
                 CounterOptions{cache_bytes, window_bytes, documents, tokens, may_keep});
           }),
           py::keep_alive<1, 3>(), py::keep_alive<1, 4>())
      .def("count", &count)
      .def("count_groups", &count_groups)
      .def("flush", &Counter::flush, ReleaseGil());

  py::class_<RankCheck>(module, "RankCheck")
      .def(py::init([](const Ints& rows, const Ints& tokens, const Ints& tokens_in_rows) {
        std::vector<RankCheck::Group> groups;
        for (py::ssize_t i = 0; i < rows.size(); ++i) {
          groups.push_back({rows.at(i), tokens.at(i), tokens_in_rows.at(i)});
        }
        return RankCheck(std::move(groups));
      }))
      .def("add",
           [](RankCheck& check, const Ints& counts, const Ints& first_positions) {
             without_gil([&] { check.add(span_of(counts), span_of(first_positions)); });
           })
      .def("finish", &RankCheck::finish);
  // A bytearray would fault its pages in one by one, and hold the GIL meanwhile.
  py::class_<Buffer<uint8_t>>(module, "GrowingBytes")
      .def(py::init<>())
      .def("append",
           [](Buffer<uint8_t>& bytes, const py::buffer& more) {
             constexpr size_t kWorthTheGil = 32 << 10;
             const Held held(more);
             const auto append = [&] { bytes.append(held.bytes().data(), held.bytes().size()); };
             held.bytes().size() < kWorthTheGil ? append() : without_gil(append);
           })
      .def("take", [](Buffer<uint8_t>& bytes) { return adopt(std::move(bytes)); });
  module.def(
      "write_codes",
      [](const Codes& codes, Codes& block, size_t start) {
        const std::span<const uint32_t> from = span_of(codes);
        const std::span<uint32_t> all(block.mutable_data(), static_cast<size_t>(block.size()));
        if (start > all.size() || from.size() > all.size() - start) {
          throw py::value_error("the block is too small");
        }
        without_gil([&, to = all.subspan(start)] {
          if constexpr (kMapsPages)
            map_before_writing(to.data(), from.size_bytes(), to.size_bytes());
          std::copy(from.begin(), from.end(), to.begin());
        });
      },
      py::arg(), py::arg().noconvert(), py::arg());
  module.def("tally_codes", [](const Codes& codes, size_t limit) {
    Buffer<int64_t> counts(limit), first_positions(limit);
    without_gil([&] { tally_codes(span_of(codes), counts, first_positions); });
    return py::make_tuple(adopt(std::move(counts)), adopt(std::move(first_positions)));
  });
  module.def(
      "renumber_codes",
      [](Codes& codes, const Codes& new_codes) {
        const std::span<uint32_t> writable(codes.mutable_data(), static_cast<size_t>(codes.size()));
        without_gil([&] { renumber_codes(writable, span_of(new_codes)); });
      },
      py::arg().noconvert(), py::arg());
}

}  // namespace lexcount
