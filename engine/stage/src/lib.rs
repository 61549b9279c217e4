//! What a stage is: its traits, its settings and the registry.
