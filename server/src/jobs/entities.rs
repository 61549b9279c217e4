//! The tables of the job runner. Lists, maps and the protocol's types are stored as JSON.

pub mod job {
    use sea_orm::entity::prelude::*;

    use crate::jobs::phase::Phase;

    #[derive(Clone, Debug, DeriveEntityModel)]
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
        pub labels: String,
        /// The stage libraries that its version needs.
        pub libraries: String,
        /// Its overrides, with references in place of secrets.
        pub parameters: String,
        pub created_at: i64,
        /// Rises with each write, for compare-and-set.
        pub revision: i64,
        pub phase: Phase,
        pub status_since: i64,
        pub problem: Option<String>,
        /// The current run, or else the last.
        pub run_id: Option<String>,
        pub run_count: i64,
        /// The engine that the current run is assigned to.
        pub engine_id: Option<String>,
        /// The engine that it was last assigned to, with its name.
        pub last_engine: Option<String>,
        /// While the job has a checkpoint: the engine that held it last, where its files may be.
        pub home_engine_id: Option<String>,
        pub generation: i64,
        pub epoch: i64,
    }

    crate::store::without_relations!();
}

pub mod run {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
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
        /// With its name, since a run's history outlives its engine.
        pub engine: Option<String>,
        pub counts: String,
        pub ended_at: Option<i64>,
        pub outcome: Option<String>,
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

pub mod checkpoint {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "job_checkpoints")]
    pub struct Model {
        /// That of its job.
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub generation: i64,
        pub epoch: i64,
        pub sequence: i64,
        pub body: String,
    }

    crate::store::without_relations!();
}
