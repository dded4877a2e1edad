#pragma once

#include <CL/cl_icd.h>

#include <initializer_list>

namespace clsan::interceptors {

// Each puts the hooks of one API family into the layer's table.
void install_arguments(cl_icd_dispatch& table);
void install_buffers(cl_icd_dispatch& table);
void install_builds(cl_icd_dispatch& table);
void install_command_buffers(cl_icd_dispatch& table);
void install_contexts(cl_icd_dispatch& table);
void install_devices(cl_icd_dispatch& table);
void install_events(cl_icd_dispatch& table);
void install_extensions(cl_icd_dispatch& table);
void install_fences(cl_icd_dispatch& table);
void install_images(cl_icd_dispatch& table);
void install_kernels(cl_icd_dispatch& table);
void install_launches(cl_icd_dispatch& table);
void install_maps(cl_icd_dispatch& table);
void install_native_kernels(cl_icd_dispatch& table);
void install_program_variables(cl_icd_dispatch& table);
void install_programs(cl_icd_dispatch& table);
void install_recorded_commands(cl_icd_dispatch& table);
void install_svm(cl_icd_dispatch& table);
void install_transfers(cl_icd_dispatch& table);
void install_usm(cl_icd_dispatch& table);

/// Starts the checks that the options ask for.
void install_checks();

inline void install(cl_icd_dispatch& table) {
  for (const auto family : {install_arguments,
                            install_buffers,
                            install_builds,
                            install_command_buffers,
                            install_contexts,
                            install_devices,
                            install_events,
                            install_extensions,
                            install_fences,
                            install_images,
                            install_kernels,
                            install_launches,
                            install_maps,
                            install_native_kernels,
                            install_program_variables,
                            install_programs,
                            install_recorded_commands,
                            install_svm,
                            install_transfers,
                            install_usm}) {
    family(table);
  }
}

}  // namespace clsan::interceptors
