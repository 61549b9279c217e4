//! PLACEHOLDER

#[allow(unused_imports)]
use crate::error::{Error, Result};
use crate::http::Routes;
#[allow(unused_imports)]
use crate::store::Tx;

pub fn routes() -> Routes {
    Routes::new()
}

pub async fn name(_tx: &Tx, _id: &str) -> Result<String> {
    Err(Error::not_found("PLACEHOLDER"))
}

/// The ids of the jobs on its latest published version, or on its draft if it has none. It checks no permission.
pub async fn jobs_of(_tx: &Tx, _id: &str) -> Result<Vec<String>> {
    Err(Error::not_found("PLACEHOLDER"))
}
