#include "host/engine/context_state.hpp"
#include "host/engine/fail.hpp"

namespace kullback {
namespace {

hardware_probe& hardware_of(context& context) {
  const backend& chosen = context.internals().choose({});
  if (chosen.hardware == nullptr) fail("the {} back end has no hardware of its own", chosen.name);
  return *chosen.hardware;
}

}  // namespace

hardware_limits measure_limits(context& context) { return hardware_of(context).measure(); }

device_memory::device_memory(context& context, std::span<const std::byte> contents)
    : hardware_(&hardware_of(context)),
      data_(hardware_->allocate(contents.size())),
      bytes_(contents.size()),
      device_(hardware_->ordinal()) {
  if (bytes_ > 0) hardware_->copy(data(), contents.data(), bytes_);
}

void device_memory::read(std::span<std::byte> target) const {
  if (target.size() > bytes_) fail("cannot read {} bytes from memory of {}", target.size(), bytes_);
  if (!target.empty()) hardware_->copy(target.data(), data(), target.size());
}

}  // namespace kullback
