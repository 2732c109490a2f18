// The C calls of fundal_io.h. They put the names of the file and the dataset before every message.
#include "api/guard.hpp"
#include "io/opening.hpp"
#include "io/reader.hpp"
#include "io/writer.hpp"

namespace fundal::io {
namespace {

// Never destroyed, since files are finished while the program ends.
Handles<fundal_file, std::shared_ptr<File>>& files() {
  static auto* const table = new Handles<fundal_file, std::shared_ptr<File>>("file");
  return *table;
}

template <class Body>
void about(const char* path, const char* dataset, Body body) {
  try {
    body();
  } catch (...) {
    if (path == nullptr) throw;
    rethrow_about(text("file {}{}", in_quotes(path), dataset != nullptr ? ", dataset " + in_quotes(dataset) : ""));
  }
}

template <class Kind, class Body>
fundal_status with_file(const char* call, fundal_file handle, const char* dataset, Body body) noexcept {
  return guarded(call, [&](Runtime&) {
    if (handle == nullptr) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the file is not open");
    const std::shared_ptr<File> file = files().get(handle);
    about(file->path().c_str(), dataset, [&] {
      auto* const of_kind = dynamic_cast<Kind*>(file.get());
      if (of_kind == nullptr) {
        fail(FUNDAL_ERR_INVALID_ARGUMENT, "the file is open for {}",
             std::is_same_v<Kind, Writer> ? "reading" : "writing");
      }
      body(*of_kind);
    });
  });
}

// A closed file's handle ends with its wait.
void wait_for(fundal_file& handle) {
  const std::shared_ptr<File> file = files().get(handle);
  if (!file->is_open()) files().remove(std::exchange(handle, nullptr));
  about(file->path().c_str(), nullptr, [&] { file->wait(); });
}

void end_earlier(fundal_file& handle) {
  if (!files().contains(handle)) return;
  const std::shared_ptr<File> file = files().get(handle);
  auto* const writer = dynamic_cast<Writer*>(file.get());
  if (writer == nullptr || !writer->is_open()) {
    file->close();
    return wait_for(handle);
  }
  if (!writer->has_failed_write()) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the earlier file {} has not been closed", in_quotes(file->path()));
  }
  writer->discard();
  files().remove(std::exchange(handle, nullptr));
}

std::unique_ptr<Ranks> alone() { return std::make_unique<Ranks>(); }

}  // namespace

fundal_status begin_file(const char* call, fundal_file* file, const char* path, Purpose purpose,
                         const std::function<std::unique_ptr<Ranks>()>& make_ranks) noexcept {
  return guarded(call, [&](Runtime& running) {
    end_earlier(required(file, "file"));
    about(path, nullptr, [&] {
      *file = purpose == Purpose::writing ? files().add(std::make_shared<Writer>(running, make_ranks(), path))
                                          : files().add(std::make_shared<Reader>(running, make_ranks(), path));
    });
  });
}

}  // namespace fundal::io

using namespace fundal;
using namespace fundal::io;

fundal_status fundal_file_create(fundal_file* file, const char* path) {
  return begin_file(__func__, file, path, io::Purpose::writing, alone);
}

fundal_status fundal_file_open(fundal_file* file, const char* path) {
  return begin_file(__func__, file, path, io::Purpose::reading, alone);
}

fundal_status fundal_file_write(fundal_file file, const char* name, const fundal_view* array, fundal_type type,
                                int dims, const int64_t* lower, unsigned flags, fundal_stream stream) {
  return with_file<Writer>(__func__, file, name,
                           [&](Writer& writer) { writer.write(name, {array, type, dims, lower, stream}, flags); });
}

fundal_status fundal_file_read(fundal_file file, const char* name, const fundal_view* array, fundal_type type, int dims,
                               const int64_t* lower, fundal_stream stream) {
  return with_file<Reader>(__func__, file, name,
                           [&](Reader& reader) { reader.read(name, {array, type, dims, lower, stream}); });
}

fundal_status fundal_file_has(fundal_file file, const char* name, int* found) {
  return with_file<File>(__func__, file, name, [&](const File& any) {
    const std::optional<std::string> key = normal_name(&required(name, "the name"));
    required(found, "found") = key && any.shape_of(*key) ? 1 : 0;
  });
}

fundal_status fundal_file_shape(fundal_file file, const char* name, int* rank, int64_t* extent) {
  return with_file<File>(__func__, file, name, [&](const File& any) {
    required(rank, "rank");
    const std::optional<Shape> shape = any.shape_of(checked_name(name));
    if (!shape) refuse_absent_dataset();
    std::ranges::copy(*shape, &required(extent, "extent"));
    *rank = static_cast<int>(shape->size());
  });
}

fundal_status fundal_file_describe(fundal_file file, const fundal_view* x, const fundal_view* y, const fundal_view* z,
                                   fundal_type type, const double* time) {
  return with_file<Writer>(__func__, file, nullptr, [&](Writer& writer) { writer.describe({x, y, z}, type, time); });
}

fundal_status fundal_file_close(fundal_file* file, unsigned flags) {
  return guarded(__func__, [&](Runtime&) {
    require_flags(flags, FUNDAL_FILE_NO_WAIT);
    if (required(file, "file") == nullptr) return;
    files().get(*file)->close();
    if ((flags & FUNDAL_FILE_NO_WAIT) == 0) wait_for(*file);
  });
}

fundal_status fundal_file_wait(fundal_file* file) {
  return guarded(__func__, [&](Runtime&) {
    if (required(file, "file") != nullptr) wait_for(*file);
  });
}
