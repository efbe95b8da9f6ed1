# cmake -Dlibrary=FILE -P MoveAside.cmake: makes room for a DLL that a running host may have loaded.
# Windows lets such a file be renamed, but neither written nor deleted. A later build deletes it.

string(REGEX REPLACE "([][*?])" "[\\1]" pattern "${library}")
file(GLOB earlier "${pattern}.*.old")
file(REMOVE "${library}" ${earlier})
if(EXISTS "${library}")
  string(RANDOM LENGTH 8 tag)
  file(RENAME "${library}" "${library}.${tag}.old")
endif()
