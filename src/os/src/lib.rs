//! Child processes, futexes and the places of our own files.
