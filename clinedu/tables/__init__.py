"""Reading the tables that people keep: columns, covariates, grades, dates and codes for missing."""
