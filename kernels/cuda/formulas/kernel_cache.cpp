#include "kernels/cuda/formulas/kernel_cache.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <random>

#include "kernels/cuda/formulas/compiler.hpp"
#include "kernels/cuda/formulas/loading.hpp"

namespace kullback::cuda {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_files = 200;

std::string digest(std::string_view bytes) {
  return std::to_string(std::hash<std::string_view>()(bytes));
}

/// All that the code depends on.
std::string key_of(const std::string& source, int architecture) {
  std::string headers;
  for (const embedded_header& header : embedded_headers()) headers += header.text;
  return "kullback " KULLBACK_VERSION " " + digest(headers) + " sm_" +
         std::to_string(architecture) + '\n' + source;
}

/// Empty if there is to be no cache.
fs::path folder() {
  if (const char* chosen = std::getenv("KULLBACK_KERNEL_CACHE")) return chosen;
  if (const char* base = std::getenv("XDG_CACHE_HOME"); base != nullptr && *base == '/')
    return fs::path(base) / "kullback/kernels";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? fs::path(home) / ".cache/kullback/kernels" : fs::path();
}

/// A file holds the key, the code's digest on a line, and the code. Any other counts as missing.
std::optional<std::string> read(const fs::path& file, const std::string& key) {
  std::ifstream in(file, std::ios::binary);
  std::string found(key.size(), 0), check;
  if (!in.read(found.data(), std::ssize(found)) || found != key || !std::getline(in, check))
    return {};
  std::string code(std::istreambuf_iterator<char>(in), {});
  return digest(code) == check ? std::optional(std::move(code)) : std::nullopt;
}

void drop_oldest(const fs::path& from) {
  std::error_code ignored;
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  for (fs::directory_iterator each(from, ignored); each != fs::directory_iterator();
       each.increment(ignored)) {
    if (each->path().extension() == ".kullback")
      files.emplace_back(each->last_write_time(ignored), each->path());
  }
  std::ranges::sort(files);
  for (std::size_t i = most_files; i < files.size(); ++i)
    fs::remove(files[i - most_files].second, ignored);
}

/// Whole or not at all. A cache that cannot be written only costs time.
void write(const fs::path& file, const std::string& key, const std::string& code) {
  std::error_code failure;
  fs::create_directories(file.parent_path(), failure);
  const fs::path draft =
      fs::path(file).replace_extension(std::to_string(std::random_device()()) + ".kullback");
  std::ofstream out(draft, std::ios::binary);
  out << key << digest(code) << '\n' << code;
  out.close();
  if (out) fs::rename(draft, file, failure);
  if (!out || failure) fs::remove(draft, failure);
  drop_oldest(file.parent_path());
}

std::string code_for(const std::string& source, int architecture) {
  const fs::path place = folder();
  if (place.empty()) return compile(source, architecture);
  const std::string key = key_of(source, architecture);
  const fs::path file = place / (digest(key) + ".kullback");
  if (auto found = read(file, key)) return std::move(*found);
  std::string code = compile(source, architecture);
  write(file, key, code);
  return code;
}

}  // namespace

kernel_cache::~kernel_cache() {
  for (const auto& [source, each] : loaded_) (void)unload_library(each.library);
}

const kernel_cache::kernels& kernel_cache::of(const std::string& source) {
  if (const auto found = loaded_.find(source); found != loaded_.end()) return found->second;
  int major = 0, minor = 0;
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, gpu_.ordinal()),
        "describing a device");
  check(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, gpu_.ordinal()),
        "describing a device");
  const std::string code = code_for(source, 10 * major + minor);
  kernels made{};
  check(load_library(&made.library, code.data()), "loading a formula's kernels");
  cudaError_t status = find_kernel(&made.score, made.library, "score");
  if (status == cudaSuccess) status = find_kernel(&made.join, made.library, "join");
  if (status != cudaSuccess) (void)unload_library(made.library);
  check(status, "finding a formula's kernels");
  return loaded_[source] = made;
}

}  // namespace kullback::cuda
