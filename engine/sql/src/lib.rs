//! Set-based pipelines.
