# `cpack` makes one .deb that holds all that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The cltune authors")
set(CPACK_PACKAGE_VENDOR "The cltune authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "OpenCL autotuner")
set(CPACK_PACKAGE_DESCRIPTION "cltune finds the fastest correct configuration of an OpenCL kernel, and
stores it for applications to load. This package holds the program, the
runtime and tuner libraries with their headers, and example search spaces.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                                WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)  # This also makes dpkg run ldconfig.
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# Tuning needs a driver, but a look-up by name does not, and vendors' drivers often come in no package.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ocl-icd-opencl-dev, opencl-clhpp-headers, python3-pyopencl")
include(CPack)
