#include "interop/emulation/directives.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "interop/emulation/module_variables.hpp"
#include "report/log.hpp"

namespace fundal {
namespace {

using Origin = DeviceCopy::Origin;
using Role = Item::Role;

std::string describe(Span host) {
  const std::string place = text("the {} bytes at {}", host.size(), address_text(pointer_to(host.begin)));
  const std::optional<ModuleVariable> variable = module_variable_at(host.begin);
  return variable ? text("{} (variable {})", place, printable(variable->name)) : place;
}

Span common_part(Span one, Span other) { return {std::max(one.begin, other.begin), std::min(one.end, other.end)}; }

// Keeps a pointer's value for a region that runs after the pointer has gone or changed.
struct KeptValue {
  explicit KeptValue(const Item& item) : value(item.value), overlay(item.span, value.data()) {}

  std::vector<std::byte> value;
  Overlay overlay;
};

}  // namespace

DeviceCopies& Directives::copies(int device) {
  for (const auto& [span, first_value] : take_declared_variables()) {
    if (copies_.overlapping(span)) continue;
    std::byte* const bytes = copies_.allocate(span, Origin::declared, device)->open;
    std::fill_n(bytes, span.size(), std::byte{});
    std::ranges::copy(first_value, bytes);
  }
  return copies_;
}

void Directives::perform(const std::shared_ptr<Construct>& construct, int device) {
  const Stage::Interval interval(stage_, construct->is_among_threads);
  const QueueName queue{device, construct->queue};
  copies(device);
  switch (construct->action) {
    case FUNDAL_GOMP_REGION: {
      const Holdings holdings = map(*construct, queue, &DeviceCopy::structured);
      launch(construct, queue);
      end_region(holdings, *construct, queue);
      break;
    }
    case FUNDAL_GOMP_BEGIN_DATA:
      data_regions_[std::this_thread::get_id()].push_back(map(*construct, queue, &DeviceCopy::structured));
      give_device_addresses(*construct, device);
      break;
    case FUNDAL_GOMP_END_DATA:
      if (std::vector<Holdings>& open = data_regions_[std::this_thread::get_id()]; !open.empty()) {
        end_region(open.back(), *construct, queue);
        open.pop_back();
      }
      break;
    case FUNDAL_GOMP_ENTER:
      map(*construct, queue, &DeviceCopy::dynamic);
      break;
    case FUNDAL_GOMP_EXIT:
      exit_data(*construct, queue);
      break;
    default:
      update(*construct, queue);
  }
  if (queue.number == FUNDAL_GOMP_NO_QUEUE) return;
  for (const Item& item : construct->items) queues_.note_use(item.span);
}

// A directive takes one reference to a copy, however many of its items lie there.
Directives::Holdings Directives::map(const Construct& construct, QueueName queue, int64_t DeviceCopy::* references) {
  Holdings holdings;
  std::set<DeviceCopy*> held;
  std::set<DeviceCopy*> fresh;
  for (const Item& item : construct.items) {
    const bool is_data = item.role == Role::data;
    if (!is_data && (item.role != Role::descriptor || construct.is_openacc)) continue;
    SharedCopy copy = is_data ? find(item, queue.device) : overlapping(item.span);
    if (!copy) {
      if (!is_data || item.must_be_present || is_on_device(item)) continue;
      copy = copies_.allocate(item.span, Origin::mapped, queue.device);
      fresh.insert(copy.get());
    }
    if (held.insert(copy.get()).second) ++((*copy).*references);
    if (item.copies_in && (item.always || fresh.contains(copy.get()))) {
      queues_.upload(queue, copy, common_part(item.span, copy->host));
    }
    holdings.push_back({item, copy});
  }
  write_pointers(construct, queue);
  return holdings;
}

void Directives::end_region(const Holdings& holdings, const Construct& construct, QueueName queue) {
  std::set<DeviceCopy*> released;
  for (const auto& [item, copy] : holdings) {
    if (released.insert(copy.get()).second && copy->structured > 0) --copy->structured;
  }
  unmap(holdings, construct, queue);
}

void Directives::exit_data(const Construct& construct, QueueName queue) {
  Holdings holdings;
  std::set<DeviceCopy*> released;
  for (const Item& item : construct.items) {
    if (item.role == Role::attachment) attachments_.erase(item.span.begin);
    if (item.role != Role::data) continue;
    const SharedCopy copy =
        construct.is_openacc || item.must_be_present ? find(item, queue.device) : overlapping(item.span);
    if (!copy) continue;
    // OpenMP has one count for both kinds of reference.
    int64_t& references = construct.is_openacc || copy->dynamic > 0 ? copy->dynamic : copy->structured;
    if (released.insert(copy.get()).second && references > 0) --references;
    if (item.drops_all_references) copy->dynamic = 0;
    if (item.drops_all_references && !construct.is_openacc) copy->structured = 0;
    holdings.push_back({item, copy});
  }
  unmap(holdings, construct, queue);
}

void Directives::unmap(const Holdings& holdings, const Construct& construct, QueueName queue) {
  std::set<int> devices_that_free;
  for (const auto& [item, copy] : holdings) {
    if (copies_.overlapping(copy->host) != copy || copy->is_abandoned) continue;
    if (item.copies_out && (item.always || copy->is_unused())) {
      queues_.download(queue, copy, common_part(item.span, copy->host));
    }
  }
  for (const auto& [item, copy] : holdings) {
    if (!copy->is_unused()) continue;
    remove(*copy);
    devices_that_free.insert(copy->device);
  }
  // As cudaFree does: the library's streams may have work on the copy.
  if (construct.action == FUNDAL_GOMP_REGION || queue.number != FUNDAL_GOMP_NO_QUEUE) return;
  for (const int device : devices_that_free) emulator_.streams.sync_device(device);
}

void Directives::update(const Construct& construct, QueueName queue) {
  if (construct.arguments.empty()) {
    warn_once("empty update",
              "an update directive moves nothing, here or on a GPU: gfortran leaves out a whole variable that a module "
              "declares for the device. Name a section such as a(:), or use enter data in place of declare");
  }
  for (const Item& item : construct.items) {
    if (item.role != Role::data) continue;
    if (const SharedCopy copy = find(item, queue.device)) {
      item.copies_in ? queues_.upload(queue, copy, item.span) : queues_.download(queue, copy, item.span);
    } else if (const auto variable = module_variable_at(item.span.begin); variable && variable->may_be_declared) {
      warn_once("unlisted", text("this compiler does not list declared variables, so {} has no second copy, and a "
                                 "missing update of it or its like will not show",
                                 printable(variable->name)));
    }
  }
  write_pointers(construct, queue);
}

// Device copies are shown at the host's addresses, so a pointer in one needs only the host's value.
void Directives::write_pointers(const Construct& construct, QueueName queue) {
  for (const Item& item : construct.items) {
    if (item.value.empty()) continue;
    if (item.role == Role::attachment && construct.action != FUNDAL_GOMP_REGION) attachments_.insert(item.span.begin);
    const SharedCopy copy = overlapping(item.span);
    if (!copy || !copy->host.contains(item.span)) continue;
    queues_.submit(queue, [copy, item] { std::ranges::copy(item.value, copy->bytes_for(item.span.begin)); });
  }
}

void Directives::launch(const std::shared_ptr<Construct>& construct, QueueName queue) {
  auto region = std::make_shared<RegionRun>(RegionRun{construct->body, construct->arguments.data(), copies_.overlays(),
                                                      !construct->is_openacc, construct->is_among_threads});
  for (const Item& item : construct->items) {
    if (!construct->is_late || item.value.empty() || copies_.overlapping(item.span)) continue;
    const auto kept = std::make_shared<KeptValue>(item);
    region->overlays.emplace_back(kept, &kept->overlay);
  }
  queues_.submit(queue, [this, region, construct] { stage_.run(*region); });
}

void Directives::give_device_addresses(const Construct& construct, int device) {
  for (const Item& item : construct.items) {
    if (item.role != Role::device_use) continue;
    if (const SharedCopy copy = find(item, device))
      construct.results[item.position] = copy->address_for(item.span.begin);
  }
}

SharedCopy Directives::find(const Item& item, int device) {
  SharedCopy copy = overlapping(item.span);
  if (!copy) return item.must_be_present && !is_on_device(item) ? assume_declared(item, device) : nullptr;
  if (!copy->host.contains(item.span) && !item.may_be_partly_present) {
    fail(FUNDAL_ERR_NOT_REGISTERED, "a directive names {}, which are only partly present on the device: it has {}",
         describe(item.span), describe(copy->host));
  }
  if (copy->device != device && copy->origin != Origin::declared) {
    warn_once("devices", text("a directive for device {} names {}, which were mapped on device {}. Unlike GPUs, all "
                              "devices share that copy",
                              device, describe(item.span), copy->device));
  }
  return copy;
}

// As on a GPU, a new array finds the copy of an old one that had its addresses.
SharedCopy Directives::overlapping(Span host) {
  SharedCopy copy = copies_.overlapping(host);
  for (; copy && copy->is_abandoned && copy->host != host; copy = copies_.overlapping(host)) remove(*copy);
  if (copy) copy->is_abandoned = false;
  return copy;
}

// For an item that must be present and is not in the table.
SharedCopy Directives::assume_declared(const Item& item, int device) {
  // A derived type is present by virtue of a component that has been mapped alone.
  const auto attachment = attachments_.lower_bound(item.span.begin);
  if (attachment != attachments_.end() && item.span.contains(*attachment)) return nullptr;

  const std::optional<ModuleVariable> variable = module_variable_at(item.span.begin);
  if (!variable || !variable->may_be_declared || !variable->span.contains(item.span) ||
      copies_.overlapping(variable->span)) {
    fail(FUNDAL_ERR_NOT_REGISTERED,
         "a directive needs {} on the device, but they are not present. Map the array first, or give it a twin",
         describe(item.span));
  }
  warn_once("unlisted",
            text("this compiler does not list declared variables. {} and its like are taken to be declared, "
                 "and have a second copy only from their first update or present clause on",
                 printable(variable->name)));
  queues_.finish_all();
  SharedCopy copy = copies_.allocate(variable->span, Origin::declared, device);
  queues_.upload({device, FUNDAL_GOMP_NO_QUEUE}, copy, copy->host);
  return copy;
}

bool Directives::is_on_device(const Item& item) {
  return emulator_.memory.locate(pointer_to(item.span.begin)).place.on_gpu();
}

void Directives::remove(const DeviceCopy& copy) {
  queues_.note_use(copy.host);
  copies_.remove(copy);
}

void Directives::lend(Span host, std::byte* device_address, int device) {
  const Stage::Interval interval(stage_);
  copies(device);
  if (overlapping(host)) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the array at {} is already mapped by an OpenMP or OpenACC data directive",
         address_text(pointer_to(host.begin)));
  }
  copies_.lend(host, device_address, device);
}

void Directives::take_back(const void* host) {
  const Stage::Interval interval(stage_);
  const SharedCopy copy = copies_.overlapping(Span::at(host, 1));
  if (copy && copy->origin == Origin::lent) remove(*copy);
}

void Directives::note_deallocation(Span block) {
  const bool is_mapped = copies_.overlapping(block) != nullptr;
  if (!is_mapped && !queues_.may_use(block)) return;
  const Stage::Interval interval(stage_);
  queues_.finish_all();
  for (Span rest = block; rest.size() > 0;) {
    const SharedCopy copy = copies_.overlapping(rest);
    if (!copy) break;
    rest.end = copy->host.begin;
    if (std::exchange(copy->is_abandoned, true)) continue;
    warn_once("deallocation", text("{} are deallocated while they have a device copy, which a later array at that "
                                   "address would find. Free the twin, or exit data, first",
                                   describe(copy->host)));
  }
}

void Directives::warn_once(const std::string& topic, const std::string& message) {
  if (topics_warned_of_.insert(topic).second) log(LogLevel::warn, "emulated: " + message);
}

}  // namespace fundal
