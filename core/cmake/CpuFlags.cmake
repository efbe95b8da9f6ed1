# From the CPU flags of a variant, named as in /proc/cpuinfo, to compiler options. Deriving the one from the
# other means that a variant cannot be compiled for more than its manifest asks of the CPU.

# Sets `out` to the options, or to nothing if the variant is for another architecture.
function(_lazyplug_cpu_options out manifest)
  set(x86 sse2 pni=sse3 ssse3 sse4_1=sse4.1 sse4_2=sse4.2 popcnt aes pclmulqdq=pclmul movbe abm=lzcnt bmi1=bmi bmi2
          adx sha_ni=sha avx f16c fma avx2 avx_vnni=avxvnni gfni vaes vpclmulqdq avx512f avx512cd avx512dq avx512bw
          avx512vl avx512ifma avx512vbmi avx512_vbmi2=avx512vbmi2 avx512_vnni=avx512vnni avx512_bitalg=avx512bitalg
          avx512_vpopcntdq=avx512vpopcntdq avx512_bf16=avx512bf16 avx512_fp16=avx512fp16
          amx_tile=amx-tile amx_int8=amx-int8)
  set(arm asimd=simd aes sha2 sha3 crc32=crc atomics=lse fphp=fp16 asimdhp=fp16 asimdrdm=rdma asimddp=dotprod
          asimdfhm=fp16fml i8mm bf16 sve sve2)
  set(native "")
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    set(native ${x86})
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
    set(native ${arm})
  endif()

  set(${out} "" PARENT_SCOPE)
  set(features "")
  foreach(flag IN LISTS ARGN)
    if(flag IN_LIST native)
      list(APPEND features ${flag})
    elseif(";${native};" MATCHES ";${flag}=([^;]+);")
      list(APPEND features "${CMAKE_MATCH_1}")
    elseif(";${x86};${arm};" MATCHES ";${flag}[=;]")
      return()
    else()
      message(FATAL_ERROR "${manifest}: unknown CPU flag '${flag}'. Spell it as /proc/cpuinfo does.")
    endif()
  endforeach()

  if(MSVC AND NOT "${CMAKE_C_COMPILER_ID}${CMAKE_CXX_COMPILER_ID}" MATCHES Clang)
    # It has levels in place of features, and allows any intrinsic at any level.
    set(option /nologo)
    foreach(level "AVX avx" "AVX2 avx2 fma" "AVX512 avx512f avx512cd avx512bw avx512dq avx512vl")
      separate_arguments(level)
      list(POP_FRONT level name)
      list(REMOVE_ITEM level ${features})
      if(NOT level)
        set(option /arch:${name})
      endif()
    endforeach()
    set(${out} ${option} PARENT_SCOPE)
  elseif(native STREQUAL x86)
    list(TRANSFORM features PREPEND -m)
    # On Windows, GCC spills wide vectors to a stack that it has not aligned for them (GCC bug 54412).
    if(MINGW AND "${CMAKE_C_COMPILER_ID}${CMAKE_CXX_COMPILER_ID}" MATCHES GNU)
      list(APPEND features -Wa,-muse-unaligned-vector-move)
    endif()
    set(${out} ${features} PARENT_SCOPE)
  else()
    # The assembler takes these extensions only on top of Armv8.2, which every CPU with one of them has.
    set(base armv8-a)
    if(features MATCHES "fp16|dotprod|i8mm|bf16|sve|sha3")
      set(base armv8.2-a)
    endif()
    list(JOIN features + features)
    set(${out} -march=${base}+${features} PARENT_SCOPE)
  endif()
endfunction()
