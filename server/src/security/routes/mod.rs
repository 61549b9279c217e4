//! The security application over HTTP.

mod account;
mod organizations;
mod people;

pub use account::public_routes;

use crate::http::Routes;

pub fn routes() -> Routes {
    account::routes().merge(people::routes()).merge(organizations::routes())
}
