// A file that is being read. Each rank opens it by itself.
#pragma once

#include "io/dataset.hpp"
#include "io/file.hpp"

namespace fundal::io {

class Reader final : public File {
 public:
  Reader(Runtime& running, std::unique_ptr<Ranks> ranks, const char* path);

  void read(const char* name, const ArrayArguments& arguments);

  [[nodiscard]] std::optional<Shape> shape_of(const std::string& name) const override;
  void close() override;

 private:
  [[nodiscard]] std::shared_ptr<Snapshot> read_piece(const Dataset& dataset, const Part& part,
                                                     const GlobalBox& piece) const;
  void read_own_box(const Dataset& dataset, const Part& part) const;
  void read_and_share(const Dataset& dataset, const Part& part, const GlobalBox& hull) const;

  std::optional<Source> source_;
};

}  // namespace fundal::io
