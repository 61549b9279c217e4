//! The state of a form's or a button's request.

use leptos::prelude::*;
use leptos::task::spawn_local;

use super::{Error, Result};
use crate::kit::FieldError;

#[derive(Clone, Copy, Default)]
pub struct Submission {
    pub busy: RwSignal<bool>,
    pub error: RwSignal<Option<Error>>,
    /// The fields that show their own errors.
    fields: StoredValue<Vec<&'static str>>,
}

impl Submission {
    /// Sends `request` unless one is under way. `done` runs if it succeeds and the view is still there.
    pub fn run<T>(self, request: impl Future<Output = Result<T>> + 'static, done: impl FnOnce(T) + 'static) {
        if self.busy.get_untracked() {
            return;
        }
        self.busy.set(true);
        self.error.set(None);
        spawn_local(async move {
            let answer = request.await;
            if self.busy.is_disposed() {
                return;
            }
            self.busy.set(false);
            match answer {
                Ok(value) => done(value),
                Err(error) => self.error.set(Some(error)),
            }
        });
    }

    /// The error that is about the request's member `field`.
    pub fn field_error(self, field: &'static str) -> FieldError {
        self.fields.write_value().push(field);
        let on_edit = Some(Callback::new(move |()| self.error.set(None)));
        FieldError { message: self.error_if(move |at| at == Some(field)), on_edit }
    }

    /// The error that no field shows.
    pub fn message(self) -> Signal<Option<String>> {
        self.error_if(move |at| at.is_none_or(|field| !self.fields.read_value().contains(&field)))
    }

    fn error_if(self, wanted: impl Fn(Option<&str>) -> bool + Send + Sync + 'static) -> Signal<Option<String>> {
        Signal::derive(move || self.error.read().as_ref().filter(|error| wanted(error.field())).map(Error::to_string))
    }
}
