"""SAPDiagnose."""
