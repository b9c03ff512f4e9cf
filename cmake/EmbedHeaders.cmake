# A script. It writes OUTPUT, a source with the text of the header FIRST under ROOT and of all that
# it includes, for NVRTC; and OUTPUT.d, which lists them.
cmake_minimum_required(VERSION 3.25)
set(waiting ${FIRST})
while(waiting)
  list(POP_FRONT waiting name)
  if(name IN_LIST done)
    continue()
  endif()
  list(APPEND done ${name})
  string(REGEX REPLACE "^kullback/" "include/kullback/" path ${name})
  file(READ ${ROOT}/${path} text)
  string(APPEND entries "{\"${name}\", R\"header(${text})header\"},\n")
  string(REPLACE " " "\\ " escaped "${ROOT}/${path}")
  string(APPEND paths " ${escaped}")
  string(REGEX MATCHALL "#include \"[^\"]+" included "${text}")
  list(TRANSFORM included REPLACE "#include \"" "")
  list(APPEND waiting ${included})
endwhile()

file(WRITE ${OUTPUT} "#include \"kernels/cuda/formulas/compiler.hpp\"
std::span<const kullback::cuda::embedded_header> kullback::cuda::embedded_headers() {
static constexpr embedded_header all[] = {\n${entries}};\nreturn all;\n}\n")
string(REPLACE " " "\\ " escaped "${OUTPUT}")
file(WRITE ${OUTPUT}.d "${escaped}:${paths}\n")
