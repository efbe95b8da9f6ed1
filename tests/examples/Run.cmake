# Runs `command`, which must succeed and print something that matches `pattern`.
string(ASCII 97 13 10 26 255 input)  # bytes that a stream in text mode would change, or stop at
execute_process(COMMAND "${CMAKE_COMMAND}" -E echo_append "${input}" COMMAND ${command}
                OUTPUT_VARIABLE output RESULT_VARIABLE status)
if(NOT status EQUAL 0 OR NOT output MATCHES "${pattern}")
  message(FATAL_ERROR "The status is ${status}, and the output should match ${pattern}:\n${output}")
endif()
