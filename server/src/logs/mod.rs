//! The logs of jobs and engines, and jobs' queries. Engines send them over their links, and the hub keeps the newest.

mod intake;
mod queries;
mod reading;
mod retention;
mod routes;

use millrace_protocol::{LOG_LINES_PER_ENGINE, LOG_LINES_PER_JOB};
use sea_orm::{ColumnTrait, QueryFilter};

pub use intake::Intake;
pub use retention::prune;
pub use routes::routes;

use crate::error::Result;
use crate::store::Tx;

mod line {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "log_lines")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub organization_id: String,
        /// The job or, for an engine's own line, the engine.
        #[sea_orm(primary_key, auto_increment = false)]
        pub owner_id: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub at: i64,
        /// An index into [`millrace_protocol::LogLevel::ALL`].
        pub level: i64,
        pub run_id: Option<String>,
        pub instance: Option<i64>,
        pub stage: Option<String>,
        pub message: String,
        pub folded_message: String,
    }

    crate::store::without_relations!();
}

/// Whose log it is.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Owner {
    Job(String),
    Engine(String),
}

impl Owner {
    fn id(&self) -> &str {
        match self {
            Self::Job(id) | Self::Engine(id) => id,
        }
    }

    fn lines_kept(&self) -> u64 {
        match self {
            Self::Job(_) => LOG_LINES_PER_JOB,
            Self::Engine(_) => LOG_LINES_PER_ENGINE,
        }
    }
}

pub async fn forget_job(tx: &Tx, job: &str) -> Result<()> {
    queries::forget(tx, job).await?;
    forget(tx, job).await
}

/// What its runs logged stays with their jobs.
pub async fn forget_engine(tx: &Tx, engine: &str) -> Result<()> {
    forget(tx, engine).await
}

async fn forget(tx: &Tx, owner: &str) -> Result<()> {
    tx.delete_all(line::Entity).filter(line::Column::OwnerId.eq(owner)).exec(tx).await?;
    Ok(())
}
