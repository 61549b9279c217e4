//! The security application over HTTP.

mod account;
mod organizations;
mod people;

use super::sso;
use crate::http::Routes;

pub fn public_routes() -> Routes {
    account::public_routes().merge(sso::public_routes())
}

pub fn routes() -> Routes {
    account::routes().merge(people::routes()).merge(organizations::routes()).merge(sso::routes())
}
