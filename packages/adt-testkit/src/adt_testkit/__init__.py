"""A stand-in for SAP in offline tests of ADT clients."""
