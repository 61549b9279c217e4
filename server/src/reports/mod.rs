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

pub async fn prune(_hub: &crate::Hub, _now: i64) -> Result<()> {
    Ok(())
}

pub async fn forget_target(_tx: &Tx, _id: &str) -> Result<()> {
    Ok(())
}
