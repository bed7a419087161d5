#!/bin/sh
# Stands in for a C compiler where Rust is only type-checked: each object file comes out empty.
case " $* " in
*" -c "*)
    while [ $# -gt 1 ] && [ "$1" != -o ]; do shift; done
    exec cc -c -x c /dev/null -o "$2"
    ;;
*" -E "*) exec cc "$@" ;;
esac
