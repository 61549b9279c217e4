//! Importing files, chosen or dropped.

use icondata_lu::LuFileUp;
use leptos::prelude::*;
use leptos::task::spawn_local;
use millrace_protocol::{ImportReport, MAX_DOCUMENT_BYTES};
use web_sys::{DragEvent, Event, File, FileList, HtmlInputElement};

use super::report::{FileOutcome, FileReport};
use crate::api;
use crate::kit::*;

#[component]
pub fn ImportDialog(#[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let outcomes = RwSignal::new(Vec::<FileOutcome>::new());
    let (pending, hovering) = (RwSignal::new(0), RwSignal::new(false));
    let import = move |list: Option<FileList>| {
        let files: Vec<File> = list.iter().flat_map(|list| (0..list.length()).filter_map(|at| list.get(at))).collect();
        *pending.write() += files.len();
        // The files are imported even if the dialog is closed meanwhile.
        spawn_local(async move {
            for file in files {
                let outcome = FileOutcome { name: file.name(), result: upload(&file).await };
                outcomes.try_update(|outcomes| outcomes.push(outcome));
                pending.try_update(|pending| *pending -= 1);
            }
        });
    };
    let on_change = move |event: Event| {
        let input = event_target::<HtmlInputElement>(&event);
        import(input.files());
        // Or choosing the same file again would be no change.
        input.set_value("");
    };
    let hover = move |event: &DragEvent, over: bool| {
        event.prevent_default();
        hovering.set(over);
    };
    let on_drop = move |event: DragEvent| {
        hover(&event, false);
        import(event.data_transfer().and_then(|transfer| transfer.files()));
    };
    let newest_first = move || outcomes.get().into_iter().enumerate().rev();
    let busy = move || pending.get() > 0;
    view! {
        <Dialog
            title="Import"
            description="Each pipeline or fragment becomes a draft, with a report of what it still needs."
            wide=true
            on_close
        >
            <label
                class="drop-zone"
                class:hovering=hovering
                class:compact=move || !outcomes.read().is_empty()
                on:dragover=move |event| hover(&event, true)
                on:dragleave=move |event| hover(&event, false)
                on:drop=on_drop
            >
                <Icon icon=LuFileUp />
                <strong>"Drop files here, or choose them"</strong>
                <span class="muted">"Exports of Millrace or StreamSets (JSON or zip), and pipelines as YAML"</span>
                <input class="sr-only" type="file" multiple on:change=on_change />
            </label>
            <Show when=busy><Loading label="Importing…" /></Show>
            <For each=newest_first key=|(index, _)| *index children=|(_, outcome)| view! { <FileReport outcome /> } />
            <DialogDone on_close />
        </Dialog>
    }
    .into_any()
}

async fn upload(file: &File) -> Result<ImportReport, String> {
    if file.size() > MAX_DOCUMENT_BYTES as f64 {
        return Err(format!("It is larger than {} MiB. Export fewer pipelines at a time.", MAX_DOCUMENT_BYTES >> 20));
    }
    // Sending a folder or a vanished file fails like a hub that is down, so find that out first.
    if wasm_bindgen_futures::JsFuture::from(file.array_buffer()).await.is_err() {
        return Err("The browser cannot read it. If it is a folder, choose the files inside or zip it.".to_owned());
    }
    api::pipelines::import(file).await.map_err(|error| error.to_string())
}
