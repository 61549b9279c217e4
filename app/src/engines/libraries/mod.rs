//! An engine's stage libraries, which the browser asks of the engine itself.

mod files;
mod install;
mod list;

pub use files::external_files;
use futures_util::{FutureExt, TryFutureExt};
pub use install::install_dialog;
use leptos::prelude::*;
pub use list::libraries;
use millrace_protocol::{LibraryChange, MAX_UPLOAD_BYTES, Role, StageLibrary};
use web_sys::File;

use crate::api::{self, Call, Error, Remote, Submission};
use crate::people::Me;

/// The libraries of one engine, as of the last change made here.
#[derive(Clone, Copy)]
struct Shelf {
    engine: StoredValue<String>,
    listed: Remote<Vec<StageLibrary>>,
    may_change: bool,
}

impl Shelf {
    fn of(engine: String) -> Self {
        let engine = StoredValue::new(engine);
        let listed = Remote::new(move || api::engine::libraries(&engine.read_value()));
        Self { engine, listed, may_change: untrack(|| Me::expect().has(Role::EngineAdministrator)) }
    }

    fn change(self, change: LibraryChange, file: Option<File>) -> Call<()> {
        let request = api::engine::change_libraries(&self.engine.read_value(), change, file);
        request.map_ok(move |listed| drop(self.listed.value.try_set(Some(listed)))).boxed_local()
    }

    /// One after another, until one is refused. `change` is given a file's name.
    fn upload(self, submission: Submission, files: Vec<File>, change: impl Fn(String) -> LibraryChange + 'static) {
        let each = async move {
            for file in files.into_iter().take_while(|_| !self.engine.is_disposed()) {
                if file.size() > MAX_UPLOAD_BYTES as f64 {
                    let (name, limit) = (file.name(), MAX_UPLOAD_BYTES >> 20);
                    return Err(Error::Unreachable(format!("{name} is over the {limit} MiB that an engine takes.")));
                }
                self.change(change(file.name()), Some(file)).await?;
            }
            Ok(())
        };
        submission.run(each, drop);
    }
}
