"""Taking journalled changes back."""
