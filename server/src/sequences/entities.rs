//! The tables of sequences.

pub mod sequence {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, Default, DeriveEntityModel)]
    #[sea_orm(table_name = "sequences")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub name: String,
        pub folded_name: String,
        /// [`millrace_protocol::NewStep`]s, as JSON.
        pub steps: String,
        pub limit_minutes: Option<i64>,
        pub run_count: i64,
        /// The current run, or else the last.
        pub run_id: Option<String>,
    }

    crate::store::without_relations!();
}

/// Says that a job is in some step of a sequence.
pub mod member {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "sequence_jobs")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub sequence_id: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub job_id: String,
        pub organization_id: String,
    }

    crate::store::without_relations!();
}

pub mod run {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "sequence_runs")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub sequence_id: String,
        pub number: i64,
        /// Who started it. Every step's jobs are started as that user.
        pub user_id: String,
        /// The name that the schedule which started it had then.
        pub schedule: Option<String>,
        pub started_at: i64,
        pub ended_at: Option<i64>,
        /// A [`crate::sequences::progress::Progress`], as JSON.
        pub progress: String,
        pub revision: i64,
    }

    crate::store::without_relations!();
}
