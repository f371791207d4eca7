# Compiles files into a target, from pairs of a name and a path:
#
#   fedling_embed(fedling_fedling page_html web/page.html page_js web/page.js)
#
# The code that uses one declares it:
#
#   namespace fedling::embedded { extern const std::string_view page_html; }
function(fedling_embed target first_name)
  set(pairs ${first_name} ${ARGN})
  set(code "#include <string_view>\nnamespace fedling::embedded {\n")
  while(pairs)
    list(POP_FRONT pairs name path)
    cmake_path(ABSOLUTE_PATH path)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} digits HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," letters "${digits}")
    string(APPEND code "constexpr char ${name}_bytes[] = {${letters}};\n"
      "extern const std::string_view ${name}{${name}_bytes, sizeof ${name}_bytes};\n")
  endwhile()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${first_name}.cpp)
  file(GENERATE OUTPUT ${source} CONTENT "${code}}\n")
  target_sources(${target} PRIVATE ${source})
endfunction()
