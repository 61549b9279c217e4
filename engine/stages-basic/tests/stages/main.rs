//! Every stage in the registry, used as a pipeline would use it.

mod cases;
mod definitions;
mod directory;
mod disk;
mod examples;
mod formats;
mod harness;
mod local_fs;
mod origins;
mod reference;
