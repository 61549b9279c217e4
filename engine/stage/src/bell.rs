//! How an origin that is sent its records says that some have come.

use std::sync::Arc;

use tokio::sync::Notify;

/// Ends the pause that the origin asked for, or the next one if it is reading now. Clones ring the same bell.
#[derive(Debug, Clone, Default)]
pub struct Bell(Arc<Notify>);

impl Bell {
    pub fn ring(&self) {
        self.0.notify_one();
    }

    pub async fn rung(&self) {
        self.0.notified().await;
    }
}
