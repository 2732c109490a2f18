# usage: cmake -DHEADERS=<list> -DOUTPUT=<file> -P BackendVersion.cmake
# A plugin and the core share C++ types, so each must have been compiled from the same headers as the other.
set(digests "")
foreach(header IN LISTS HEADERS)
  file(SHA256 ${header} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 digest "${digests}")
string(SUBSTRING ${digest} 0 7 version)
file(WRITE ${OUTPUT} "#pragma once\nnamespace fundal {\nconstexpr int kBackendVersion = 0x${version};\n}\n")
