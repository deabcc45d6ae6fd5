"""SAPManage."""
