"""SAPSearch and SearchSource."""
