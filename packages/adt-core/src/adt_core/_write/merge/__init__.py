"""Finding the text that an edit was made from, and merging the edit into SAP's newest."""
