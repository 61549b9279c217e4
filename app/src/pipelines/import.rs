//! Importing files, chosen or dropped.

use leptos::prelude::*;
use leptos::task::spawn_local;
use millrace_protocol::{ImportReport, MAX_DOCUMENT_BYTES, Overview, WantedConnection};
use web_sys::File;

use super::overview::overview;
use super::report::{FileOutcome, FileReport};
use crate::api;
use crate::kit::*;

#[component]
pub fn ImportDialog(#[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let outcomes = RwSignal::new(Vec::<FileOutcome>::new());
    let pending = RwSignal::new(0);
    let import = move |files: Vec<File>| {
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
    let newest_first = move || outcomes.get().into_iter().enumerate().rev();
    let summary = move || {
        let outcomes = outcomes.read();
        let all: Vec<_> = outcomes.iter().flat_map(|outcome| &outcome.result).flat_map(|it| &it.pipelines).collect();
        (all.len() > 1).then(|| overview(Overview::of(all)))
    };
    let on_matched = Callback::new(move |(id, matched): (String, WantedConnection)| {
        let mut outcomes = outcomes.write();
        let all = outcomes.iter_mut().flat_map(|outcome| &mut outcome.result).flat_map(|it| &mut it.pipelines);
        all.filter(|it| it.id == id).for_each(|it| it.connections_needed.retain(|wanted| *wanted != matched));
    });
    let busy = move || pending.get() > 0;
    view! {
        <Dialog
            title="Import"
            description=crate::local::hub_or_engine(
                "Each pipeline or fragment becomes a draft, with a report of what it still needs.",
                "Each pipeline becomes a file of this engine, with a report of what it still needs.",
            )
            wide=true
            on_close
        >
            <DropZone
                title="Drop files here, or choose them"
                text="Exports of Millrace or StreamSets (JSON or zip), and pipelines as YAML"
                multiple=true
                compact=Signal::derive(move || !outcomes.read().is_empty())
                on_files=import
            />
            <Show when=busy><Loading label="Importing…" /></Show>
            {summary}
            <For
                each=newest_first
                key=|(index, _)| *index
                children=move |(_, outcome)| view! { <FileReport outcome on_matched /> }
            />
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
