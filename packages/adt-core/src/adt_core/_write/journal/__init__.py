"""What the write path puts into the journal, and how it keeps the entries true."""
