//! Every stage in the registry, used as a pipeline would use it.

mod archives;
mod binary_formats;
mod cases;
mod deduplicator;
mod directory;
mod disk;
mod examples;
mod failover;
mod file_tail;
mod flow;
mod formats;
mod harness;
mod local_fs;
mod origins;
mod replacing;
mod reshaping;
mod uploaded_offsets;

#[test]
fn every_definition_makes_a_form_that_works() {
    millrace_trials::definitions::check(millrace_stages_basic::stages());
}
