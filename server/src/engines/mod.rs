//! Engines: which are registered and alive, the link that each opens, and the tickets that let a browser call one.
//!
//! An engine's presence, lease and settings change only in a transaction that has the organization's turn.

mod arrivals;
mod intake;
mod leases;
mod link;
mod presence;
mod registry;
mod renewals;
mod routes;
pub mod tickets;
mod watch;

pub use intake::Intake;
pub use link::routes as link_routes;
pub use registry::{
    add_load, configure_all, fleet, get, get_many, holders_of, id_for_token, just_back, list, origins, remove,
};
pub use routes::routes;
pub use watch::{AWAY_MILLIS, keep_watch};

mod engine {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "engines")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub token_id: String,
        /// The hash of what the engine calls its data folder.
        pub instance_hash: String,
        /// A [`millrace_protocol::EngineProfile`], as JSON.
        pub profile: String,
        /// The profile's, kept apart because each page load needs those of all engines.
        pub public_url: String,
        /// [`millrace_protocol::EngineSettings`], as JSON.
        pub settings: String,
        /// The latest [`millrace_protocol::Vitals`], as JSON.
        pub vitals: Option<String>,
        pub presence: Presence,
        /// The newest link. No other may speak for the engine.
        pub connection_id: String,
        /// Whether that link has said more than hello.
        pub has_reported: bool,
        /// When its lease was last renewed.
        pub last_seen_at: i64,
        /// When it last came back from being lost, or else 0.
        pub returned_at: i64,
        /// How many instances it holds. Each placement needs that of all engines, and counting them would be slow.
        pub active_jobs: i64,
    }

    /// How a [`millrace_protocol::Presence`] is stored.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, DeriveActiveEnum)]
    #[sea_orm(rs_type = "String", db_type = "String(StringLen::N(64))", rename_all = "snake_case")]
    pub enum Presence {
        Online,
        Away,
        Lost,
    }

    impl From<Presence> for millrace_protocol::Presence {
        fn from(stored: Presence) -> Self {
            match stored {
                Presence::Online => Self::Online,
                Presence::Away => Self::Away,
                Presence::Lost => Self::Lost,
            }
        }
    }

    crate::store::without_relations!();
}
