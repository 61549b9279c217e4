//! The pipeline document, stage definitions, expression syntax and implicit validation.
