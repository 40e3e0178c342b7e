set(KF_SANITIZE "" CACHE STRING "Sanitizers for everything that is built, such as thread or address,undefined")

# An instrumented kf-worker cannot run in its sandbox, so give such a build's programs an ordinary one as
# worker_path.
if(KF_SANITIZE)
  add_compile_options(-fsanitize=${KF_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${KF_SANITIZE})
endif()
