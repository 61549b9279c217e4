//! Every stage in the registry, used as a pipeline would use it.

mod cases;
mod definitions;
mod examples;
mod harness;
mod origins;
mod reference;
