//! What the stages of one run hold in common, such as the requests that an origin has taken and a destination answers.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

/// Holds one value of each type. A retry starts with none.
#[derive(Clone, Default)]
pub struct Shared(Arc<Mutex<Vec<Arc<dyn Any + Send + Sync>>>>);

impl Shared {
    /// The first stage to ask makes it.
    pub fn get<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut values = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        values.iter().find_map(|value| value.clone().downcast().ok()).unwrap_or_else(|| {
            let made = Arc::<T>::default();
            values.push(made.clone());
            made
        })
    }
}
