#include "kernels/cuda/pairs/downloader.hpp"

#include <utility>

namespace kullback::cuda::pairs {
namespace {

constexpr const char* downloading = "copying results from the GPU";

}  // namespace

downloader::~downloader() {
  for (const slot& block : slots_) {
    if (block.event != nullptr) (void)cudaEventDestroy(block.event);
    if (block.pinned != nullptr) (void)cudaFreeHost(block.pinned);
  }
  if (stream_ != nullptr) (void)cudaStreamDestroy(stream_);
}

void* downloader::stage_bytes(std::size_t bytes, std::function<void(const void*)> delivery) {
  slot& block = slots_[turn_];
  turn_ ^= 1;
  deliver(block);
  if (stream_ == nullptr)
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
  if (block.event == nullptr)
    check(cudaEventCreateWithFlags(&block.event, cudaEventDisableTiming), "creating an event");
  if (bytes > block.pinned_bytes) {
    block.pinned_bytes = 0;
    check(cudaFreeHost(std::exchange(block.pinned, nullptr)), "freeing pinned memory");
    void* fresh = nullptr;
    check(cudaMallocHost(&fresh, bytes), "allocating pinned memory");
    block.pinned = fresh;
    block.pinned_bytes = bytes;
  }
  void* staged = block.on_device.reserve<std::byte>(static_cast<std::int64_t>(bytes));
  block.bytes = bytes;
  block.delivery = std::move(delivery);
  return staged;
}

void downloader::send(const device& gpu) {
  slot* earlier = nullptr;
  for (slot& block : slots_) {
    if (block.sent) earlier = &block;
    if (block.sent || !block.delivery) continue;
    check(cudaEventRecord(block.event, gpu.stream()), downloading);
    check(cudaStreamWaitEvent(stream_, block.event), downloading);
    check(cudaMemcpyAsync(block.pinned, block.on_device.reserve<std::byte>(0), block.bytes,
                          cudaMemcpyDeviceToHost, stream_),
          downloading);
    check(cudaEventRecord(block.event, stream_), downloading);
    block.sent = true;
  }
  if (earlier != nullptr) deliver(*earlier);
}

void downloader::deliver(slot& block) {
  if (!std::exchange(block.sent, false)) return;
  check(cudaEventSynchronize(block.event), downloading);
  std::exchange(block.delivery, nullptr)(block.pinned);
}

void downloader::deliver_all() {
  for (slot& block : slots_) deliver(block);
}

void downloader::rewind() noexcept {
  for (slot& block : slots_) {
    if (block.delivery) (void)cudaStreamSynchronize(stream_);
    block.delivery = nullptr;
    block.sent = false;
  }
  turn_ = 0;
}

}  // namespace kullback::cuda::pairs
