INCLUDE lzgtop.
