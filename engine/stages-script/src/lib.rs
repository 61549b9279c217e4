//! The stages that run JavaScript, Python and Groovy, and shell commands.
//!
//! Each language has a worker, written in that language, which holds the `sdc` objects and runs the user's scripts: on
//! a thread for JavaScript, and in a process for the others. All three talk alike, so one [`evaluator`] and one
//! [`origin`] drive them.

mod evaluator;
mod groovy;
mod group;
mod javascript;
mod journal;
mod offset;
mod origin;
mod program;
mod python;
mod settings;
mod shell;
mod source;
mod wire;
mod worker;

use millrace_stage::Entry;

/// In the order in which the stage library lists them.
pub fn stages() -> Vec<Entry> {
    vec![
        Entry::of::<javascript::JavaScriptOrigin>(),
        Entry::of::<python::PythonOrigin>(),
        Entry::of::<groovy::GroovyOrigin>(),
        Entry::of::<javascript::JavaScriptEvaluator>().self_contained(),
        Entry::of::<python::PythonEvaluator>(),
        Entry::of::<groovy::GroovyEvaluator>(),
        Entry::of::<shell::Shell>(),
    ]
}
