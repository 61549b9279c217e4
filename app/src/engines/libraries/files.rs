//! The files that are uploaded for one library's stages.

use icondata_lu::LuTrash2;
use leptos::prelude::*;
use millrace_protocol::{ChartUnit, ExternalFile, LibraryChange};

use super::Shelf;
use crate::api::Submission;
use crate::charts::level;
use crate::kit::*;
use crate::page::{ConfirmDialog, loaded, table};

const COLUMNS: [(&str, &str); 4] = [("File", ""), ("Size", ""), ("Uploaded", ""), ("Actions", "actions")];

/// `engine` is an id.
pub fn external_files(engine: String, library: String) -> AnyView {
    files(Shelf::of(engine), library)
}

pub(super) fn files(shelf: Shelf, library: String) -> AnyView {
    let (library, doomed) = (StoredValue::new(library), RwSignal::new(None::<String>));
    let uploading = Submission::default();
    let upload = move |files| {
        let library = library.get_value();
        shelf.upload(uploading, files, move |file| LibraryChange::AddFile { library: library.clone(), file });
    };
    let row = move |ExternalFile { name, bytes, uploaded_at }| {
        let (label, file) = (format!("Delete {name}"), name.clone());
        let delete = move || doomed.set(Some(file.clone()));
        view! {
            <tr>
                <td>{name}</td>
                <td>{level(ChartUnit::Bytes, bytes as f64)}</td>
                <td><RelativeTime ms=uploaded_at /></td>
                <td class="actions">{shelf.may_change.then(|| view! { <IconButton icon=LuTrash2 label on_click=delete /> })}</td>
            </tr>
        }
    };
    let listing = move || {
        let found = shelf.listed.value.get()?.into_iter().find(|it| it.name == *library.read_value())?;
        let files = match found.files.is_empty() {
            true => view! { <p class="muted">"This engine has none yet."</p> }.into_any(),
            false => table("External libraries", &COLUMNS, found.files.into_iter().map(row).collect_view().into_any()),
        };
        Some(view! { <p>{found.external}</p> {files} })
    };
    let confirm = move |file: String| {
        let title = format!("Delete “{file}”?");
        let change = LibraryChange::RemoveFile { library: library.get_value(), file };
        view! {
            <ConfirmDialog
                title
                consequence="Pipelines that need it will fail at their next start on this engine."
                action="Delete"
                request=move || shelf.change(change.clone(), None)
                on_done=|| ()
                on_close=move || doomed.set(None)
            />
        }
    };
    let text = "Drop files here, or choose them. They go to this engine only, and hold from a pipeline's next start.";
    view! {
        <div class="external-files">
            {loaded(shelf.listed, move |_| listing.into_any())}
            <ErrorBanner message=uploading.message() />
            {move || match (shelf.may_change, uploading.busy.get()) {
                (false, _) => view! { <p class="muted">"An engine administrator can upload more."</p> }.into_any(),
                (true, true) => view! { <Loading label="Uploading" /> }.into_any(),
                (true, false) => view! { <DropZone title="Upload External Library" text multiple=true compact=true on_files=upload /> }.into_any(),
            }}
        </div>
        {move || doomed.get().map(|file| untrack(|| confirm(file)))}
    }
    .into_any()
}
