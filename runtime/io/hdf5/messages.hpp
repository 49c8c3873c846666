// What the library and the HDF5 server, which runs libhdf5 in a process of its own, say to each
// other over a socket. The server first sends a NUL, and then one reply for each request.
#pragma once

#include <sys/socket.h>

#include <cstring>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "jit/support/integers.hpp"
#include "runtime/io/file.hpp"

namespace ingot::io::hdf5 {

/// Each with its arguments and its result.
enum class Command : std::uint8_t {
  open,       // -> nothing
  list,       // -> names
  describe,   // name -> Datasets, none or one
  attribute,  // name, key -> Datasets, none or one, with all elements in `fill`
  locate,     // name, first chunk, count -> ChunkPlaces
  convert,    // name, chunk -> its bytes
  create,     // names, Datasets -> their offsets
  add_chunk,  // name, chunk, its bytes -> nothing
  finish      // -> the file's size
};

/// How a reply starts. A refusal is followed by its cause.
enum class Status : std::uint8_t { done, refused };

enum class Layout : std::uint8_t {
  /// Every element is `fill`.
  unwritten,
  /// From byte `offset` of the file.
  contiguous,
  /// In chunks that the library reads itself.
  chunked,
  /// In chunks that it gets from the server, since only libhdf5 knows their type or filters.
  converted
};

struct Dataset {
  DType dtype{};
  /// Whether its byte order is the opposite of this machine's.
  bool swapped = false;
  std::vector<dim_t> extents;
  Layout layout{};
  dim_t offset = 0;
  std::vector<dim_t> chunk;
  /// Their numbers, in the order in which they were applied.
  std::vector<dim_t> filters;
  /// One element.
  std::string fill;

  auto fields() { return std::tie(dtype, swapped, extents, layout, offset, chunk, filters, fill); }
};

struct ChunkPlace {
  dim_t offset = 0;
  /// 0 if it was never written.
  dim_t bytes = 0;
  /// A bit for each filter that was left out.
  std::uint32_t skipped = 0;

  auto fields() { return std::tie(offset, bytes, skipped); }
};

/// Numbers, strings, vectors and the structs above, taken out in the order in which they were put.
class Message {
 public:
  template <class... Values>
  static Message of(const Values&... values) {
    Message message;
    (message.put(values), ...);
    return message;
  }

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_scalar_v<T>) {
      const auto word = static_cast<dim_t>(value);
      bytes_.append(reinterpret_cast<const char*>(&word), sizeof word);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      put(value.size());
      bytes_ += value;
    } else if constexpr (requires { value.size(); }) {
      put(value.size());
      for (const auto& item : value) put(item);
    } else {
      T copy = value;
      std::apply([&](const auto&... field) { (put(field), ...); }, copy.fields());
    }
  }

  template <class T>
  T take() {
    T value{};
    if constexpr (std::is_scalar_v<T>) {
      dim_t word = 0;
      std::memcpy(&word, take_bytes(sizeof word).data(), sizeof word);
      value = static_cast<T>(word);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      value = take_bytes(take<std::size_t>());
    } else if constexpr (requires { value.size(); }) {
      for (auto left = take<std::size_t>(); left > 0; --left)
        value.push_back(take<typename T::value_type>());
    } else {
      std::apply([&]<class... Field>(Field&... field) { ((field = take<Field>()), ...); },
                 value.fields());
    }
    return value;
  }

  /// These give false if the other end is gone. Sending is safe in a signal handler.
  bool send(int socket) const {
    const std::size_t size = bytes_.size();
    return send_all(socket, &size, sizeof size) && send_all(socket, bytes_.data(), size);
  }
  bool receive(int socket) {
    std::size_t size = 0;
    if (!receive_all(socket, &size, sizeof size)) return false;
    bytes_.resize(size);
    return receive_all(socket, bytes_.data(), size);
  }

 private:
  std::string_view take_bytes(std::size_t count) {
    if (count > bytes_.size() - taken_) throw FileProblem("it is damaged: libhdf5 gave nonsense");
    return std::string_view(bytes_).substr(std::exchange(taken_, taken_ + count), count);
  }

  template <class Move>
  static bool move_all(std::size_t size, Move move) {
    for (std::size_t done = 0; done < size;) {
      const dim_t count = uninterrupted([&] { return move(done); });
      if (count <= 0) return false;
      done += as_size(count);
    }
    return true;
  }
  static bool send_all(int socket, const void* bytes, std::size_t size) {
    return move_all(size, [&](std::size_t done) {
      return ::send(socket, static_cast<const char*>(bytes) + done, size - done, MSG_NOSIGNAL);
    });
  }
  static bool receive_all(int socket, void* bytes, std::size_t size) {
    return move_all(size, [&](std::size_t done) {
      return recv(socket, static_cast<char*>(bytes) + done, size - done, 0);
    });
  }

  std::string bytes_;
  std::size_t taken_ = 0;
};

/// Each request starts with this: the file's descriptor, and a number that is unique to its
/// opening.
class FileHandover {
 public:
  FileHandover() = default;
  FileHandover(const FileHandover&) = delete;
  FileHandover& operator=(const FileHandover&) = delete;

  bool send(int socket, int file, dim_t serial) {
    serial_ = serial;
    cmsghdr& rights = *CMSG_FIRSTHDR(&header_);
    rights.cmsg_len = CMSG_LEN(sizeof file);
    rights.cmsg_level = SOL_SOCKET;
    rights.cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(&rights), &file, sizeof file);
    return uninterrupted([&] { return sendmsg(socket, &header_, MSG_NOSIGNAL); }) > 0;
  }

  /// The caller owns the descriptor.
  bool receive(int socket, int& file, dim_t& serial) {
    if (uninterrupted([&] { return recvmsg(socket, &header_, MSG_WAITALL); }) <= 0 ||
        header_.msg_controllen == 0)
      return false;
    std::memcpy(&file, CMSG_DATA(CMSG_FIRSTHDR(&header_)), sizeof file);
    serial = serial_;
    return true;
  }

 private:
  dim_t serial_ = 0;
  iovec data_{&serial_, sizeof serial_};
  alignas(cmsghdr) char control_[CMSG_SPACE(sizeof(int))]{};
  msghdr header_{.msg_iov = &data_,
                 .msg_iovlen = 1,
                 .msg_control = control_,
                 .msg_controllen = sizeof control_};
};

}  // namespace ingot::io::hdf5
