foreach(area refusal session)
  belay_test(arrayfire_${area} SOURCES ${area}_test.c LIBRARIES afcpu ascendcl)
endforeach()
