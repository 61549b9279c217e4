//! Confirming that a built-in library is to be installed.

use leptos::prelude::*;
use millrace_protocol::{LibraryChange, StageLibrary};

use super::Shelf;
use crate::api::Submission;
use crate::kit::*;
use crate::page::loaded;

/// `engine` is an id.
pub fn install_dialog(engine: String, library: String, on_close: Callback<()>) -> AnyView {
    dialog(Shelf::of(engine), library, on_close)
}

pub(super) fn dialog(shelf: Shelf, library: String, on_close: Callback<()>) -> AnyView {
    let (title, library) = (format!("Install the library “{library}”?"), StoredValue::new(library));
    let found = Memo::new(move |_| shelf.listed.value.get()?.into_iter().find(|it| it.name == *library.read_value()));
    let can_install = move || shelf.may_change && found.read().as_ref().is_some_and(|it| it.obstacle.is_none());
    let (installing, toasts) = (Submission::default(), Toasts::expect());
    let install = move || {
        installing.run(shelf.change(LibraryChange::Install { library: library.get_value() }, None), move |()| {
            toasts.success(format!("“{}” is installed.", library.read_value()));
            on_close.run(());
        });
    };
    let explain = move |StageLibrary { stages, is_unconfined, obstacle, .. }| {
        let unconfined = "Its stages run programs as the engine's own user. Whoever may run a pipeline there can then \
                          read all that the engine can, other pipelines' secrets and records included.";
        let lacks_role = (!shelf.may_change).then_some("Ask an engine administrator to install it.");
        let warning = obstacle.or(lacks_role.or(is_unconfined.then_some(unconfined)).map(str::to_owned));
        view! {
            <p>"It has " {stages.join(", ")} "."</p>
            <p class="muted">"It is installed on this engine only, at once. A job goes only to engines that have its libraries."</p>
            {warning.map(|warning| view! { <Banner tone=Tone::Warning><p>{warning}</p></Banner> })}
        }
    };
    view! {
        <Dialog title on_close on_submit=install>
            {loaded(shelf.listed, move |_| (move || found.get().map(explain)).into_any())}
            <ErrorBanner message=installing.message() />
            <DialogActions on_cancel=on_close>
                <SubmitButton busy=installing.busy disabled=Signal::derive(move || !can_install())>"Install"</SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}
