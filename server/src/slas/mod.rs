//! Data SLAs. Each keeps a [gauge](gauge::Gauge) for each of its jobs, in its own row, which any hub may advance.
//!
//! They read the jobs' own counts, so they need no history and work alike with InfluxDB and without.

mod commands;
mod gauge;
mod measuring;
mod routes;
mod views;

use std::collections::BTreeMap;

use millrace_protocol::NewSla;
use sea_orm::{ActiveModelTrait, ColumnTrait, IntoActiveModel, QueryFilter, QueryOrder};

pub use commands::forget_topology;
pub use measuring::round;
pub use routes::routes;
pub use views::{breached_jobs, name};

use self::gauge::Gauge;
use crate::error::{Error, Result};
use crate::store::{Tx, decode};

mod sla {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, Default, DeriveEntityModel)]
    #[sea_orm(table_name = "slas")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub topology_id: String,
        pub label: String,
        /// A [`millrace_protocol::NewSla`], as JSON.
        pub definition: String,
        /// The gauges of the jobs that are being watched, by their ids, as JSON.
        pub gauges: String,
        pub revision: i64,
        /// When it is next measured. None while it is disabled.
        pub next_at: Option<i64>,
    }

    crate::store::without_relations!();
}

/// An SLA in memory.
struct Loaded {
    row: sla::Model,
    definition: NewSla,
    gauges: BTreeMap<String, Gauge>,
}

impl Loaded {
    fn from_row(row: sla::Model) -> Result<Self> {
        Ok(Self { definition: decode(&row.definition)?, gauges: decode(&row.gauges)?, row })
    }

    async fn find(tx: &Tx, id: &str) -> Result<Self> {
        Self::from_row(tx.get(sla::Entity, id).await?.ok_or_else(|| Error::not_found("data SLA"))?)
    }

    async fn of_topology(tx: &Tx, topology: &str) -> Result<Vec<Self>> {
        let rows = tx.find(sla::Entity).filter(sla::Column::TopologyId.eq(topology)).order_by_asc(sla::Column::Id);
        rows.all(tx).await?.into_iter().map(Self::from_row).collect()
    }

    /// Loses a race if the row has changed since it was read.
    async fn save(&self, tx: &Tx) -> Result<()> {
        let row = sla::Model {
            label: self.definition.label.clone(),
            definition: tx.encode(&self.definition)?,
            gauges: tx.encode(&self.gauges)?,
            revision: self.row.revision + 1,
            ..self.row.clone()
        };
        let update = tx.update(&self.row.id, row.into_active_model().reset_all());
        tx.swap(update.filter(sla::Column::Revision.eq(self.row.revision))).await
    }
}
