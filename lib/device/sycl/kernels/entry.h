// Makes a kernel of a plain function whose first parameter is a sycl::nd_item. Every candidate is compiled
// after this text, for the device alone.

// DPC++ 2025.3 crashes as it reads these two from a precompiled header. They only serve checks on the host's
// own kernels, which never run here.
#define __builtin_field_type(type, index) index
#define __builtin_base_type(type, index) index
#include <sycl/sycl.hpp>
#undef __builtin_field_type
#undef __builtin_base_type

#include <type_traits>

namespace kf_sycl {

// As in entry.cpp.
enum kind { other, integer, real, pointer, local_pointer, local_accessor };

// A kernel's name is all that the driver tells of it, so the name holds its signature: the entry's number,
// its dimensions, and for each parameter a kind, and the kind and size of the value or of what it points to.
template <int... Numbers>
struct entry;

template <typename T>
constexpr int kind_of = std::is_integral_v<T> || std::is_enum_v<T>                     ? integer
                        : std::is_floating_point_v<T> || std::is_same_v<T, sycl::half> ? real
                                                                                       : other;

template <int Kind, typename Element>
struct described {
  using element = std::conditional_t<std::is_void_v<Element>, char, std::remove_cv_t<Element>>;
  static constexpr int code = Kind + (8 * kind_of<element>)+(64 * int(sizeof(element)));
};

// How a parameter of type T reaches the kernel: as `passed`, from which `get` makes the argument.
template <typename T, bool IsLocal>
struct parameter : described<kind_of<T>, T> {
  using passed = T;
  static T get(const passed& value) { return value; }
};

template <typename T>
struct parameter<T*, false> : described<pointer, T> {
  using passed = T*;
  static T* get(passed address) { return address; }
};

template <typename T>
struct parameter<T*, true> : described<local_pointer, T> {
  using passed = sycl::ext::oneapi::experimental::work_group_memory<char>;
  static T* get(const passed& memory) { return reinterpret_cast<T*>(&memory); }
};

template <typename T, sycl::access::address_space Space, sycl::access::decorated Decorated, bool IsLocal>
struct parameter<sycl::multi_ptr<T, Space, Decorated>, IsLocal>
    : parameter<T*, Space == sycl::access::address_space::local_space> {
  using plain = parameter<T*, Space == sycl::access::address_space::local_space>;
  static sycl::multi_ptr<T, Space, Decorated> get(const typename plain::passed& value) {
    return sycl::address_space_cast<Space, Decorated>(plain::get(value));
  }
};

template <typename T, int Dimensions, bool IsLocal>
struct parameter<sycl::local_accessor<T, Dimensions>, IsLocal> : described<local_accessor, T> {
  static_assert(Dimensions == 1, "local(type[count]) has one dimension; take a sycl::local_accessor<T, 1>");
  using passed = sycl::local_accessor<T, 1>;
  static const passed& get(const passed& accessor) { return accessor; }
};

template <typename T, int Dimensions, sycl::access::mode Mode, sycl::access::target Target,
          sycl::access::placeholder Placeholder, typename Properties, bool IsLocal>
struct parameter<sycl::accessor<T, Dimensions, Mode, Target, Placeholder, Properties>, IsLocal> {
  static_assert(Dimensions < 0, "kf passes a buffer as a pointer, not as a sycl::accessor");
};

// What sycl::handler::parallel_for comes down to on the device. The handler itself takes seconds to compile.
template <typename Name, typename Body>
[[clang::sycl_kernel]] void parallel_for(const Body& body) {
  body();
}

template <auto Function, int Number, int SubGroupSize, int Dimensions, typename... Parameters>
void launch(typename Parameters::passed... arguments) {
  using name = entry<Number, Dimensions, Parameters::code...>;
  using sycl::ext::oneapi::this_work_item::get_nd_item;
  if constexpr (SubGroupSize == 0) {
    parallel_for<name>([=] {
      auto item = get_nd_item<Dimensions>();
      Function(item, Parameters::get(arguments)...);
    });
  } else {
    parallel_for<name>([=]() [[sycl::reqd_sub_group_size(SubGroupSize)]] {
      auto item = get_nd_item<Dimensions>();
      Function(item, Parameters::get(arguments)...);
    });
  }
}

template <typename Item>
constexpr int dimensions_of = 0;
template <int Dimensions>
constexpr int dimensions_of<sycl::nd_item<Dimensions>> = Dimensions;

template <auto Function, int Number, int SubGroupSize, std::size_t... Locals>
struct kernel {
  template <std::size_t Index>
  static constexpr bool is_local = ((Index == Locals) || ...);

  template <int Dimensions, typename... Types, std::size_t... Indices>
  static auto instantiate(std::index_sequence<Indices...>) {
    return &launch<Function, Number, SubGroupSize, Dimensions, parameter<Types, is_local<Indices>>...>;
  }

  template <typename Item, typename... Types>
  static auto of(void (*)(Item, Types...)) {
    constexpr int dimensions = dimensions_of<std::decay_t<Item>>;
    static_assert(dimensions > 0, "a kernel's first parameter must be a sycl::nd_item");
    if constexpr (dimensions > 0)
      return instantiate<dimensions, std::decay_t<Types>...>(std::index_sequence_for<Types...>());
    else
      return 0;
  }
};

inline void nothing(sycl::nd_item<1>) {}

}  // namespace kf_sycl
