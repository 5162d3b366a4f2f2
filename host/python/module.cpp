#include "advgpu/context.hpp"
#include "advgpu/errors.hpp"
#include "binding.hpp"
#include "spelling.hpp"

namespace advgpu::python {
namespace {

/// Later types are tried first, so a base is bound before the types that derive from it.
template <typename Exception>
nb::object bind_error(nb::module_& module, const char* name, const nb::tuple& bases) {
  const std::string full_name = nb::cast<std::string>(module.attr("__name__")) + "." + name;
  auto type = nb::steal(PyErr_NewException(full_name.c_str(), bases.ptr(), nullptr));
  module.attr(name) = type;
  const auto translate = [](const std::exception_ptr& raised, void* python_type) {
    try {
      std::rethrow_exception(raised);
    } catch (const Exception& error) {
      // A message can quote a file's bytes.
      const nb::handle raised_type(static_cast<PyObject*>(python_type));
      const nb::object instance =
          raised_type(to_text(error.message(as_argument), "backslashreplace"));
      nb::list keywords;
      for (const std::string& option : error.options()) keywords.append(python_keyword(option));
      instance.attr("options") = nb::tuple(keywords);
      PyErr_SetObject(raised_type.ptr(), instance.ptr());
    }
  };
  nb::register_exception_translator(translate, type.ptr());
  return type;
}

void bind_errors(nb::module_& module) {
  const auto error =
      bind_error<Error>(module, "Error", nb::make_tuple(nb::handle(PyExc_Exception)));
  error.attr("options") = nb::make_tuple();  // The package's own errors list none.
  const auto also = [&](PyObject* builtin) { return nb::make_tuple(error, nb::handle(builtin)); };
  const auto input = bind_error<InputError>(module, "InputError", also(PyExc_ValueError));
  bind_error<OptionError>(module, "OptionError", nb::make_tuple(input));
  bind_error<OutputError>(module, "OutputError", also(PyExc_OSError));
  const auto memory = bind_error<OutOfMemory>(module, "OutOfMemory", also(PyExc_MemoryError));
  const auto translate_bad_alloc = [](const std::exception_ptr& raised, void* python_type) {
    try {
      std::rethrow_exception(raised);
    } catch (const std::bad_alloc&) {
      PyErr_SetString(static_cast<PyObject*>(python_type), "there is not enough host memory");
    }
  };
  nb::register_exception_translator(translate_bad_alloc, memory.ptr());
  bind_error<DeviceError>(module, "DeviceError", also(PyExc_RuntimeError));
  bind_error<TrainingError>(module, "TrainingError", also(PyExc_RuntimeError));
}

void bind_module(nb::module_& module) {
  nb::set_leak_warnings(false);  // What a daemon thread holds at exit is no leak.
  module.attr("version") = ADVGPU_VERSION;
  bind_errors(module);
  nb::class_<CudaInfo>(module, "CudaInfo")
      .def_ro("build", &CudaInfo::build)
      .def_ro("driver", &CudaInfo::driver)
      .def_ro("devices", &CudaInfo::devices)
      .def_ro("problem", &CudaInfo::problem);
  module.def("cuda_info", &cuda_info, nb::arg("device_index") = 0,
             "Describes this build's CUDA, the driver and the GPUs. `problem` is empty if a GPU is "
             "usable.");
  bind_graphs(module);
  bind_device_graphs(module);
  bind_columns(module);
  bind_encoder(module);
  bind_training(module);
  bind_checkpoint(module);
  bind_queries(module);
  bind_evaluation(module);
  bind_links(module);
  bind_kernel_functions(module);
  bind_kernel_plans(module);
}

}  // namespace
}  // namespace advgpu::python

NB_MODULE(_core, module) { advgpu::python::bind_module(module); }
