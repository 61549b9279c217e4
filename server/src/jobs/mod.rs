//! The job runner. Users say what they want, engines report what is, and steering closes the gap.
//!
//! [`course`] decides, and the rest reads and writes for it. Whatever changes a job first takes its organization's
//! turn, so each decision is made on the jobs and the fleet as they are.

mod actions;
mod assignments;
mod course;
mod draft_runs;
mod editing;
mod entities;
mod history;
mod instances;
mod lists;
mod loaded;
mod marks;
mod offsets;
mod plan;
mod reports;
mod routes;
mod runs;
mod steering;
mod views;

pub use actions::{act, balance_engine, stop_for_sequence};
pub use assignments::{Duty, assignments, document_of_run, duties};
pub use draft_runs::remove_draft_run;
pub use editing::{
    checked_settings, create, create_attached, delete, detach, edit, follow_template, redefine, set_version,
};
pub use history::{prune_runs, run, runs};
pub use lists::{any_under_lease, dependents, existing, list, matching, queue, queue_length, tally, users_of};
pub use offsets::{offsets, upload_offset};
pub use plan::Plan;
pub use reports::{Advance, Stored, store_reports};
pub use routes::routes;
pub use steering::{steer_all, steer_held_by};
pub use views::{get, get_many, metrics};
