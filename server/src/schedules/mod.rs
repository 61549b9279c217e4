//! The scheduler. Every hub looks for schedules whose time has come, and one of them gets to fire each.
//!
//! What a trigger does, its line in the history and the schedule's next time are written in one transaction, in the
//! organization's turn and on the condition that the schedule is as it was read. So none is lost, and none fires twice.

mod arrears;
mod commands;
mod cron;
mod entities;
mod firing;
mod history;
mod routes;
mod target;
mod timetable;
mod views;

use millrace_protocol::Subject;
use sea_orm::{ActiveModelTrait, ColumnTrait, IntoActiveModel, QueryFilter};

pub use commands::forget_target as forget_job;
pub use commands::forget_target as forget_report;
pub use commands::forget_target as forget_sequence;
pub use commands::{create, delete, edit, set_paused};
pub use firing::fire_due;
pub use routes::routes;
pub use timetable::{instant, zone};
pub use views::{get, list, triggers};

use crate::error::{Error, Result};
use crate::events;
use crate::store::{Tx, decode};
use entities::schedule;
use timetable::Timetable;

async fn find(tx: &Tx, id: &str) -> Result<schedule::Model> {
    tx.get(schedule::Entity, id).await?.ok_or_else(|| Error::not_found("schedule"))
}

impl schedule::Model {
    /// It fails if this hub's machine lacks the time zone.
    fn timetable(&self) -> Result<Timetable> {
        Timetable::new(&decode(&self.timing)?)
    }

    /// Writes the row and announces `event`, provided that nothing else has written it since it was read.
    async fn save(&mut self, tx: &Tx, event: &'static str) -> Result<()> {
        let unchanged = schedule::Column::Revision.eq(self.revision);
        self.revision += 1;
        tx.swap(tx.update(&self.id, self.clone().into_active_model().reset_all()).filter(unchanged)).await?;
        events::append(tx, Subject::Schedule, &self.id, &self.name, event).await
    }
}
