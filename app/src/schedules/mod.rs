//! Schedules: what starts, stops and upgrades jobs and sequences, and when.

mod form;
mod history;
mod lists;
mod table;
mod target;
mod timing;
mod zone;

pub use form::choice;
pub use history::trigger_pill;
pub use lists::{JobSchedules, SchedulesOf, SchedulesPage};
use millrace_protocol::{Named, ScheduleAction};
pub use target::target_field;
pub use zone::{zone_field, zone_of};

/// The parameter of the address that names the schedule whose history is open.
const HISTORY: &str = "history";

pub fn schedule_path(id: &str) -> String {
    format!("/schedules?{HISTORY}={id}")
}

/// What a new schedule is for, if that is known before its form opens.
type Purpose = (ScheduleAction, Option<Named>);
