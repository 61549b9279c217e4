//! The tables of the job runner. Lists, maps and the protocol's types are stored as JSON.

pub mod job {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, Default, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "jobs")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub name: String,
        pub folded_name: String,
        pub pipeline_id: String,
        /// None in a draft run.
        pub version_id: Option<String>,
        /// In a draft run, the pipeline's id once more. It is unique, so that a pipeline has only one.
        pub draft_of: Option<String>,
        /// The template that it is attached to.
        pub template_id: Option<String>,
        pub settings: String,
        /// Its overrides, with references in place of secrets.
        pub parameters: String,
        pub created_at: i64,
        /// The current run, or else the last.
        pub run_id: Option<String>,
        pub run_count: i64,
        /// Its state machine. The columns after this one repeat what queries need of it.
        pub course: String,
        pub status: String,
        pub status_since: i64,
        pub has_problem: bool,
        pub is_waiting: bool,
        pub next_deadline: Option<i64>,
    }

    impl Model {
        /// Whether it has run, and is no draft run.
        pub fn has_published_run(&self) -> bool {
            self.draft_of.is_none() && self.run_id.is_some()
        }
    }

    crate::store::without_relations!();
}

pub mod mark {
    use sea_orm::entity::prelude::*;

    /// A tag or a label, repeated from a job's settings so that lists can be filtered by it.
    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "job_marks")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub job_id: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub kind: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub mark: String,
        pub organization_id: String,
    }

    crate::store::without_relations!();
}

pub mod instance {
    use sea_orm::entity::prelude::*;

    /// All that an ordinary report reads and writes. It outlasts a lower instance count, and so does its offset.
    #[derive(Clone, Debug, Default, DeriveEntityModel)]
    #[sea_orm(table_name = "job_instances")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub job_id: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub number: i64,
        pub organization_id: String,
        /// These three repeat the job's course, while an engine holds the instance.
        pub engine_id: Option<String>,
        pub bound_for: Option<String>,
        pub duty: Option<String>,
        /// When it was last given to an engine.
        pub given_at: Option<i64>,
        pub generation: i64,
        pub checkpoint_epoch: i64,
        pub checkpoint_sequence: i64,
        /// The checkpoint's body.
        pub checkpoint: Option<String>,
        /// Of the current run, or else the last. The totals are repeated as numbers.
        pub counts: String,
        pub input: i64,
        pub output: i64,
        pub error: i64,
        pub reported_at: Option<i64>,
    }

    crate::store::without_relations!();
}

pub mod run {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, Default, DeriveEntityModel)]
    #[sea_orm(table_name = "job_runs")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub job_id: String,
        pub number: i64,
        pub started_at: i64,
        pub started_by: String,
        /// With its number, since a run's history outlives its version.
        pub version: String,
        /// The value of every parameter, with references in place of secrets.
        pub parameters: String,
        /// The id and title of each stage, with fragments expanded.
        pub stages: String,
        /// With their names, since a run's history outlives its engines.
        pub engines: String,
        pub events: String,
        /// This and the columns after it are written as the run ends.
        pub ended_at: Option<i64>,
        pub outcome: Option<String>,
        pub records: Option<String>,
        pub instances: Option<String>,
        pub offsets: Option<String>,
    }

    crate::store::without_relations!();
}

pub mod document {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "job_run_documents")]
    pub struct Model {
        /// That of its run.
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub body: String,
    }

    crate::store::without_relations!();
}
