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

pub async fn round(_hub: &crate::Hub) -> Result<()> {
    Ok(())
}

/// For a topology that is being deleted.
pub async fn forget_topology(_tx: &Tx, _topology: &str) -> Result<()> {
    Ok(())
}

pub async fn breached_jobs(_tx: &Tx, _topology: &str) -> Result<std::collections::BTreeSet<String>> {
    Ok(Default::default())
}
