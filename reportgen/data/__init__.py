"""Files to a typed cohort."""
