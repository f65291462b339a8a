"""The compiler, from Yarn source to a checked program. See `program.compile_program`."""
