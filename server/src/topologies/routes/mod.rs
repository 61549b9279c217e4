//! Topologies over HTTP.

mod estate;
mod operating;
mod topologies;

use crate::http::Routes;

pub fn routes() -> Routes {
    topologies::routes().merge(operating::routes()).merge(estate::routes())
}
