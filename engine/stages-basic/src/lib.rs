//! The stages that need no heavy dependency.
