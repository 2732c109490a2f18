#include "io/dataset.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/cleanup.hpp"
#include "base/text.hpp"

namespace fundal::io {
namespace {

// Read and then verified, while it is in the cache.
constexpr int64_t kBytesPerRead = 512 * KiB;
constexpr int64_t kLeastBytesForThread = 2 * MiB;

// The file that HDF5 has open for an object, even if another has taken its name.
Descriptor descriptor_of(hid_t object) {
  void* number = nullptr;
  checked(H5Fget_vfd_handle(Id(H5Iget_file_id(object)), H5P_DEFAULT, &number));
  return Descriptor(check_system(fcntl(*static_cast<int*>(number), F_DUPFD_CLOEXEC, 0), "read"));
}

struct stat facts_of(const Descriptor& file) {
  struct stat facts{};
  check_system(fstat(file.number(), &facts), "read");
  return facts;
}

// Text of varying length is read as pointers.
int64_t bytes_in_memory(Element element) { return element.bytes > 0 ? element.bytes : int64_t{sizeof(char*)}; }

void require_known_version(hid_t file) {
  const Id attribute(from_file(H5Aopen(file, kVersionAttribute, H5P_DEFAULT)));
  int64_t version = 0;
  if (H5Sget_simple_extent_npoints(Id(from_file(H5Aget_space(attribute)))) == 1) {
    from_file(H5Aread(attribute, H5T_NATIVE_INT64, &version));
  }
  if (version < 1) fail(FUNDAL_ERR_CORRUPTED, "its attribute {} is not a version number", kVersionAttribute);
  if (version > kFormatVersion) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "it has format version {}, which is newer than version {} of libfundal {}",
         version, kFormatVersion, fundal_version());
  }
}

}  // namespace

Stored::Stored(Id dataset) : dataset_(std::move(dataset)) {
  const Hdf5Lock lock;
  shape_ = shape_of_space(Id(from_file(H5Dget_space(dataset_))));
  const Id file_type(from_file(H5Dget_type(dataset_)));
  std::tie(element_, memory_type_) = element_for(file_type);
  file_ = descriptor_of(dataset_);

  const int64_t file_bytes = facts_of(file_).st_size;
  if (element_.is_text() && element_.bytes > std::max(file_bytes, MiB)) {
    fail(FUNDAL_ERR_CORRUPTED, "it claims {}, in a file of {}", name_of(element_), size_text(file_bytes));
  }
  const haddr_t offset = H5Dget_offset(dataset_);
  // With a user block, HDF5 adds its size even to the mark for no address.
  if (offset == HADDR_UNDEF || H5Dget_storage_size(dataset_) == 0 || element_.bytes == 0) return;
  const int64_t bytes = byte_count(dense_box(nullptr, element_.bytes, whole_box(shape_)));
  if (std::cmp_greater(offset, file_bytes - bytes)) {
    fail(FUNDAL_ERR_CORRUPTED, "the file is truncated: it claims {} at byte {}, but ends at {}", size_text(bytes),
         offset, file_bytes);
  }
  if (H5Tequal(file_type, memory_type_) > 0) offset_ = static_cast<int64_t>(offset);
}

void Stored::read_through_hdf5(const GlobalBox& box, void* values) const {
  const Hdf5Lock lock;
  const Id in_file(from_file(H5Dget_space(dataset_)));
  select_box(in_file, box);
  const View dense = dense_box(nullptr, 1, box);
  const Id in_memory = make_space({dense.extent, dense.extent + dense.rank});
  from_file(H5Dread(dataset_, memory_type_, in_memory, in_file, H5P_DEFAULT, values));
}

Dataset::Dataset(Id values, std::optional<Id> checksums)
    : values_(std::move(values)), blocks_(values_.shape(), bytes_in_memory(values_.element())) {
  if (!checksums) return;
  checksums_.emplace(std::move(*checksums));
  if (checksums_->shape() != Shape{blocks_.count()} || checksums_->element().type != FUNDAL_TYPE_INT64) {
    fail(FUNDAL_ERR_CORRUPTED, "its checksums do not fit its shape and type");
  }
}

Element Dataset::element_to_read(Element wanted) const {
  const Element stored = values_.element();
  if (are_kindred(stored, wanted)) return wanted;
  if (in_single_precision(stored) == in_single_precision(wanted)) return stored;
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "it holds {}, which does not convert to the array's {}", name_of(stored),
       name_of(wanted));
}

void Dataset::read(const GlobalBox& box, Element element, std::span<std::byte> values, Workers& workers) const {
  if (is_empty(box)) return;
  if (element == values_.element()) {
    read_as_stored(box, values, workers);
  } else {
    read_adapting(box, element, values, workers);
  }
}

void Dataset::read_as_stored(const GlobalBox& box, std::span<std::byte> values, Workers& workers) const {
  if (!values_.is_plain()) {
    // HDF5 skips what was never written, unless the dataset has a fill value.
    std::ranges::fill(values, std::byte{});
    values_.read_through_hdf5(blocks_.cells_of(box), values.data());
  }

  std::vector<std::pair<Span, int64_t>> stretches;
  blocks_.for_each_stretch(box, kBytesPerRead, [&](Span run, int64_t before) { stretches.emplace_back(run, before); });
  Tickets tickets(std::ssize(stretches));
  workers.share(std::ssize(values) / kLeastBytesForThread, [&] {
    while (const std::optional<int64_t> ticket = tickets.take()) {
      const auto [run, before] = stretches[static_cast<std::size_t>(*ticket)];
      const Span place = blocks_.bytes_of(run);
      const std::span<std::byte> bytes(values.begin() + before, static_cast<std::size_t>(place.size()));
      if (values_.is_plain()) values_.read_plain(place.begin, bytes);
      verify(run, bytes.data());
    }
  });
}

void Dataset::read_adapting(const GlobalBox& box, Element element, std::span<std::byte> values,
                            Workers& workers) const {
  const Element stored = values_.element();
  const auto bytes = static_cast<std::size_t>(element.bytes);
  const std::size_t count = values.size() / bytes;
  const auto adapt_one = [&](std::size_t k, std::string_view from) {
    adapt({reinterpret_cast<char*>(&values[k * bytes]), bytes}, element.type, from, stored.type);
  };

  if (stored.bytes == 0) {
    std::vector<char*> strings(count);
    const Cleanup free_strings([&] {
      const Hdf5Lock lock;
      std::ranges::for_each(strings, H5free_memory);
    });
    read_as_stored(box, std::as_writable_bytes(std::span(strings)), workers);
    for (std::size_t k = 0; k < count; ++k) adapt_one(k, strings[k] != nullptr ? strings[k] : "");
    return;
  }
  const auto length = static_cast<std::size_t>(stored.bytes);
  std::string raw(count * length, '\0');
  read_as_stored(box, std::as_writable_bytes(std::span(raw)), workers);
  for (std::size_t k = 0; k < count; ++k) adapt_one(k, std::string_view(raw).substr(k * length, length));
}

void Dataset::verify(Span run, const std::byte* values) const {
  if (!checksums_) return;
  std::vector<Checksum> expected(static_cast<std::size_t>(run.size()));
  if (checksums_->is_plain()) {
    checksums_->read_plain(run.begin * int64_t{sizeof(Checksum)}, std::as_writable_bytes(std::span(expected)));
  } else {
    checksums_->read_through_hdf5({run}, expected.data());
  }
  const auto wrong = std::ranges::mismatch(expected, blocks_.checksums_of(run, values)).in1;
  if (wrong == expected.end()) return;
  fail(FUNDAL_ERR_CORRUPTED, "the file is damaged: the elements {} do not match their checksum",
       positions_text(blocks_.part(run.begin + (wrong - expected.begin()))));
}

Source::Source(const Path& path) {
  // The system's words for a missing file are better than HDF5's.
  if (!S_ISREG(facts_of(Descriptor::open(path, O_RDONLY | O_NONBLOCK, "open it")).st_mode)) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "it is not an ordinary file");
  }
  const Hdf5Lock lock;
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_fapl_sec2(access));
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, access);
  if (file < 0) fail_in_hdf5(FUNDAL_ERR_CORRUPTED, "it is truncated, damaged, locked or not an HDF5 file");
  file_ = Id(file);
  is_ours_ = from_file(H5Aexists(file_, kVersionAttribute)) > 0;
  if (is_ours_) require_known_version(file_);
}

bool Source::is_at(const Path& path) const {
  const Hdf5Lock lock;
  return descriptor_of(file_).is_at(path);
}

std::optional<Shape> Source::shape_of(const std::string& name) const {
  const Hdf5Lock lock;
  const std::optional<Id> dataset = find_dataset(file_, name);
  if (!dataset) return std::nullopt;
  return shape_of_space(Id(from_file(H5Dget_space(*dataset))));
}

Dataset Source::dataset(const std::string& name) const {
  const Hdf5Lock lock;
  std::optional<Id> values = find_dataset(file_, name);
  if (!values) refuse_absent_dataset();
  return {std::move(*values), is_ours_ ? find_dataset(file_, name_of_checksums(name)) : std::nullopt};
}

void refuse_absent_dataset() { fail(FUNDAL_ERR_INVALID_ARGUMENT, "there is no such dataset"); }

}  // namespace fundal::io
