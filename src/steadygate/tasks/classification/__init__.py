"""Binary, multiclass and ordinal classification."""
