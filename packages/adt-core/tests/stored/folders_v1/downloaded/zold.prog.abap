REPORT zold.
WRITE 'a'.

WRITE 'b'.
