//! Runs and previews record pipelines.
