//! Engines: which are registered and alive, the link that each opens, and the tickets that let a browser call one.

mod leases;
mod link;
mod registry;
mod routes;
pub mod tickets;

pub use leases::{doubt_all, expire_leases};
pub use link::routes as link_routes;
pub use registry::{fleet, get, id_for_token, origins};
pub use routes::routes;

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
        /// The newest link. No other may speak for the engine.
        pub connection_id: String,
        /// Whether that link is believed to be open.
        pub connected: bool,
        /// When its lease was last renewed.
        pub last_seen_at: i64,
    }

    crate::store::without_relations!();
}
