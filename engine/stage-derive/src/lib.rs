//! Derives a stage's form and its reader from its settings struct.
