//! Engines, hubs, links and databases that fail under running jobs.
//!
//! These mostly wait for leases, so each file's scenarios run side by side.

mod control;
mod engines;
mod hubs;
mod offsets;
mod postgres;
mod proxy;

use crate::site;

/// Runs each on a thread of its name, and fails once all have ended if any did.
macro_rules! side_by_side {
    ($($scenario:ident),+ $(,)?) => {
        std::thread::scope(|scope| {
            $(std::thread::Builder::new().name(stringify!($scenario).into()).spawn_scoped(scope, $scenario).unwrap();)+
        })
    };
}
use side_by_side;
