//! The scheduler's tables.

pub mod schedule {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, Default, DeriveEntityModel)]
    #[sea_orm(table_name = "schedules")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub name: String,
        pub folded_name: String,
        /// A [`millrace_protocol::ScheduleAction`], as JSON.
        pub action: String,
        pub target_id: String,
        /// A [`millrace_protocol::Timing`], as JSON.
        pub timing: String,
        /// A [`millrace_protocol::MissedPolicy`], as JSON.
        pub missed: String,
        /// The user who made or last edited it, and as whom it acts.
        pub user_id: String,
        pub paused: bool,
        /// The triggers until then that are still to be dealt with fell in a pause.
        pub resumed_at: i64,
        /// The first trigger that has not been dealt with, which a pause leaves behind. None once it has ended.
        pub next_at: Option<i64>,
        /// The last that has. No edit brings it back, even if the database's clock is set back.
        pub last_due_at: i64,
        pub last_trigger_id: Option<String>,
        pub trigger_count: i64,
        pub revision: i64,
    }

    crate::store::without_relations!();
}

pub mod trigger {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "schedule_triggers")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub schedule_id: String,
        /// Counts a schedule's triggers from 1.
        pub number: i64,
        pub due_at: i64,
        pub at: i64,
        /// A [`millrace_protocol::TriggerOutcome`], as JSON.
        pub outcome: String,
        pub needs_attention: bool,
        pub message: String,
    }

    crate::store::without_relations!();
}
