//! Who is calling, and in which roles: organizations, users, groups, passwords, sessions and tokens.

mod caller;
pub mod directory;
mod entities;
mod groups;
mod guard;
pub mod installation;
mod links;
mod members;
pub mod organizations;
mod passwords;
mod rights;
mod routes;
pub mod sessions;
mod sso;
mod throttle;
pub mod tokens;
pub mod users;

pub use caller::{Caller, EngineCaller, Pass};
pub use guard::{Audience, Guard};
pub use rights::Rights;
pub use routes::{public_routes, routes};
pub use throttle::Throttle;
