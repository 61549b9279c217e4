//! Who is calling: organizations, users, passwords, sessions and tokens.

mod entities;
mod guard;
pub mod installation;
mod passwords;
mod routes;
mod sessions;
mod throttle;
pub mod tokens;
pub mod users;

pub use guard::{Audience, Caller, EngineCaller, Guard};
pub use installation::organization_ids;
pub use routes::{public_routes, routes};
pub use sessions::{layer as session_layer, prune as prune_sessions};
pub use throttle::Throttle;
