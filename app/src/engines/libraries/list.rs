//! The Libraries tab of an engine's page.

use leptos::prelude::*;
use millrace_protocol::{LibraryChange, StageLibrary};

use super::{Shelf, files, install};
use crate::api::Submission;
use crate::kit::*;
use crate::page::{ConfirmDialog, loaded, table};

const COLUMNS: [(&str, &str); 4] =
    [("Library", ""), ("State", ""), ("Stages", "library-stages"), ("Actions", "actions")];

#[derive(Clone, Copy)]
enum Task {
    Install,
    Uninstall,
    Files,
}

/// `engine` is an id.
pub fn libraries(engine: String) -> AnyView {
    let (shelf, uploading, open) = (Shelf::of(engine), Submission::default(), RwSignal::new(None));
    let upload = move |files| shelf.upload(uploading, files, |file| LibraryChange::Upload { file });
    let rows = move |listed: Memo<Vec<StageLibrary>>| {
        let rows = move || listed.get().into_iter().map(|library| row(library, shelf.may_change, open)).collect_view();
        table("Stage libraries", &COLUMNS, rows.into_any())
    };
    let text = "Drop its zip here, or choose it. Each version is installed beside the others.";
    view! {
        <div class="engine-libraries">
            <ErrorBanner message=uploading.message() />
            {move || match uploading.busy.get() {
                true => view! { <Loading label="Uploading" /> }.into_any(),
                false => shelf.may_change.then(|| view! { <DropZone title="Upload a custom library" text compact=true on_files=upload /> }).into_any(),
            }}
            {loaded(shelf.listed, rows)}
        </div>
        {move || open.get().map(|(task, library)| untrack(|| dialog(shelf, task, library, Callback::new(move |()| open.set(None)))))}
    }
    .into_any()
}

fn row(library: StageLibrary, may_change: bool, open: RwSignal<Option<(Task, String)>>) -> AnyView {
    let StageLibrary { name, is_custom, is_installed, obstacle, stages, external, files, .. } = library;
    let button = |task: Task, label: String| {
        let name = name.clone();
        view! { <button type="button" class="btn small" on:click=move |_| open.set(Some((task, name.clone())))>{label}</button> }
    };
    let files = (!external.is_empty()).then(|| button(Task::Files, format!("External libraries ({})", files.len())));
    let change = may_change.then(|| match is_installed || is_custom {
        true => button(Task::Uninstall, "Uninstall".to_owned()),
        false => button(Task::Install, "Install".to_owned()),
    });
    let (tone, state) = if is_installed { (Tone::Success, "Installed") } else { (Tone::Neutral, "Not installed") };
    view! {
        <tr>
            <td><strong>{name}</strong> " " {is_custom.then(|| view! { <Badge>"Custom"</Badge> })}</td>
            <td><Badge tone>{state}</Badge></td>
            <td class="library-stages">{stages.join(", ")} {obstacle.map(|text| view! { <p class="detail">{text}</p> })}</td>
            <td class="actions"><div class="row">{files} {change}</div></td>
        </tr>
    }
    .into_any()
}

fn dialog(shelf: Shelf, task: Task, library: String, on_close: Callback<()>) -> AnyView {
    match task {
        Task::Install => install::dialog(shelf, library, on_close),
        Task::Files => {
            let title = format!("External libraries of “{library}”");
            view! { <Dialog title on_close wide=true>{files::files(shelf, library)} <DialogDone on_close /></Dialog> }
                .into_any()
        }
        Task::Uninstall => {
            let title = format!("Uninstall “{library}”?");
            let consequence =
                "This engine then takes no job that uses its stages. A custom library is deleted from it.";
            let request = move || shelf.change(LibraryChange::Uninstall { library: library.clone() }, None);
            view! { <ConfirmDialog title consequence action="Uninstall" request on_done=|| () on_close /> }.into_any()
        }
    }
}
