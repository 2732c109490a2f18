# usage: cmake -DHEADERS=<list> -DTEMPLATE=<file> -DOUTPUT=<file> -P Digest.cmake
# Libraries that share C++ types must have been compiled from the same headers. This fills in @digest@ for those.
set(digests "")
foreach(header IN LISTS HEADERS)
  file(SHA256 ${header} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 digest "${digests}")
string(SUBSTRING ${digest} 0 7 digest)
file(READ ${TEMPLATE} template)
string(CONFIGURE "${template}" text @ONLY)
file(WRITE ${OUTPUT} "${text}")
