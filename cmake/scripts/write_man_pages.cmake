# Runs at install time, with SEAR as the command and FOLDER as the place for the pages.
function(write_page name)
    execute_process(COMMAND ${SEAR} help --roff ${ARGN} OUTPUT_FILE ${FOLDER}/${name}.1
                    RESULT_VARIABLE failure)
    if(failure)
        message(FATAL_ERROR "cannot write the man page ${name}: ${failure}")
    endif()
endfunction()

file(REMOVE_RECURSE ${FOLDER})
file(MAKE_DIRECTORY ${FOLDER})
write_page(sear)
execute_process(COMMAND ${SEAR} --list-cmds OUTPUT_VARIABLE commands)
separate_arguments(commands UNIX_COMMAND "${commands}")
foreach(command ${commands})
    write_page(sear-${command} ${command})
endforeach()
