//! An organization's pipelines, fragments, jobs, templates and schedules as one document, for git. It has no tables.
//!
//! A plan is an apply that is rolled back, so the two cannot disagree. Each thing is changed through its own module,
//! with the caller's rights.

mod applying;
mod contents;
mod differences;
mod holdings;
mod jobs;
mod omissions;
mod outcome;
mod pipelines;
mod portable;
mod pruning;
mod publishing;
mod pull;
mod routes;
mod schedules;
mod strays;
mod versions;

pub use omissions::{left_out as left_out_places, supply as supply_secrets};
pub use routes::routes;
pub use strays::without_stray_secrets;
