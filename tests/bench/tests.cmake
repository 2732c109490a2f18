# That the benchmark runs, and reads files of shapes as people save them. Nothing here is timed.

set(shapes ${CMAKE_CURRENT_BINARY_DIR}/shapes)
string(ASCII 239 187 191 byte_order_mark)
file(WRITE ${shapes}.csv
     "${byte_order_mark}name,element_bytes,extents,permutation\r\n\r\n\"a, b\", 4 ,33x65x9,3x1x2\r\nodd,3,501x77,2x1\r\n")
file(WRITE ${shapes}-bad.csv "a,8,4x4,2x1\nb,8,4x4,2x2\n")
fundal_test(bench ON host emulated GPU COMMAND fundal-bench --shapes ${shapes}.csv --csv /dev/stdout
            PRINTS "^shapes,\"a, b\",GB/s," "^  odd .* GB/s")
file(WRITE ${shapes}.tsv "Note\tPERMUTATION\tName\tExtents\tElement_Bytes\n\t2x1\ta,b\t40x30\t8\n")
file(WRITE ${shapes}-semicolons.csv "extents;name;permutation;element_bytes;ratio\n40x30;a,b;2x1;8;0,9\n")
file(WRITE ${shapes}-titled.csv "Our shapes, May,,\n,,,\nName,Element Bytes,Extents,Permutation\n\"a,b\",8.0,40x30,2x1\n")
foreach(file IN ITEMS .tsv -semicolons.csv -titled.csv)
  fundal_test(bench.columns${file} COMMAND fundal-bench --shapes ${shapes}${file} PRINTS "^  a,b .* GB/s")
endforeach()
fundal_test(bench.bad_shapes COMMAND fundal-bench --shapes ${shapes}-bad.csv ENDS fails PRINTS "line 2 .*2x2 is not a permutation")
file(WRITE ${shapes}-fraction.csv "A title\nname,element bytes,extents,permutation\na,8.5,4x4,2x1\n")
fundal_test(bench.fraction_in_shapes COMMAND fundal-bench --shapes ${shapes}-fraction.csv ENDS fails
            PRINTS "line 3 .*8.5. is not a positive whole number")

if(TARGET fundal-bench-mpi)
  fundal_test(bench.mpi RANKS 2 COMMAND fundal-bench-mpi --only profiles PRINTS "^  512 planes .* us" "!^halo")
  fundal_test(bench.mpi.bad_group RANKS 2 COMMAND fundal-bench-mpi --only halos ENDS fails PRINTS "1:no group is called halos")
endif()
