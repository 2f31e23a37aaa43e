"""Reading the tables that people keep: columns, covariates and dates."""
