//! Calls into stages, which may block or panic, from async code.

use std::sync::{Arc, Mutex, PoisonError};

use crate::fault::Fault;

/// Runs on the shared pool of blocking threads. A panic becomes a fault of this run alone.
pub async fn blocking<R: Send + 'static>(work: impl FnOnce() -> Result<R, Fault> + Send + 'static) -> Result<R, Fault> {
    tokio::task::spawn_blocking(work).await?
}

/// A value that is only touched on blocking threads, one call at a time.
pub struct Blocking<T>(Arc<Mutex<T>>);

impl<T: Send + 'static> Blocking<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(Mutex::new(value)))
    }

    pub async fn call<R: Send + 'static>(
        &self,
        work: impl FnOnce(&mut T) -> Result<R, Fault> + Send + 'static,
    ) -> Result<R, Fault> {
        let value = self.0.clone();
        blocking(move || work(&mut value.lock().unwrap_or_else(PoisonError::into_inner))).await
    }
}

impl<T> Clone for Blocking<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
