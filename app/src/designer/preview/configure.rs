//! The Preview Configuration dialog.

use leptos::prelude::*;
use millrace_model::{Issue, Role};
use millrace_protocol::{MAX_PREVIEW_MILLIS, MAX_PREVIEW_RECORDS, SnapshotInfo};

use super::configuration::{Configuration, Source};
use super::running::Run;
use super::subject::Subject;
use super::{Previewer, snapshots};
use crate::api::Remote;
use crate::canvas::Face;
use crate::kit::{Banner, Dialog, DialogActions, SelectField, TextField, Tone, format, unique_id};

const ORIGIN: &str = "origin";
const TEST_ORIGIN: &str = "test_origin";

#[component]
pub fn ConfigurationDialog(#[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let previewer = Previewer::expect();
    let (editor, remembered) = (previewer.editor, previewer.configuration.get_untracked());
    let subject = Subject::new(editor.logic.get_untracked(), editor.catalog.get_untracked(), false);
    let snapshots = Remote::new(move || {
        let list = (!editor.is_set_based()).then(|| snapshots::list(previewer.pipeline_id.get_value()));
        async move { if let Some(list) = list { list.await } else { Ok(Vec::new()) } }
    });
    let offered = {
        let (fixed, remembered) = (own_sources(&subject), remembered.source.clone());
        Memo::new(move |_| [fixed.clone(), snapshot_sources(snapshots.value.get(), &remembered)].concat())
    };
    let chosen = RwSignal::new(key_of(&remembered.source).to_owned());
    let source = Memo::new(move |_| {
        let offered = offered.read();
        let found = offered.iter().find(|(source, _)| key_of(source) == *chosen.read()).or(offered.first());
        found.map_or(Source::Origin, |(source, _)| source.clone())
    });
    let options = Signal::derive(move || {
        offered.get().into_iter().map(|(own, label)| (key_of(&own).to_owned(), label)).collect()
    });
    let is_snapshot = move || matches!(*source.read(), Source::Snapshot { .. });

    let (size, seconds) = (remembered.records.to_string(), (remembered.time_limit_millis / 1000).to_string());
    let (size, seconds, writes) = (RwSignal::new(size), RwSignal::new(seconds), RwSignal::new(false));
    let records = Memo::new(move |_| up_to(MAX_PREVIEW_RECORDS, &size.read()));
    let limit = Memo::new(move |_| up_to(MAX_PREVIEW_MILLIS / 1000, &seconds.read()));
    let configuration = move || {
        let records = if is_snapshot() { records.get().unwrap_or(remembered.records) } else { records.get().ok()? };
        Some(Configuration { source: source.get(), records, time_limit_millis: limit.get().ok()? * 1000 })
    };
    let submit = move || {
        if let Some(configuration) = configuration() {
            previewer.configure(configuration, if writes.get() { Run::Writing } else { Run::Reading });
            on_close.run(());
        }
    };
    let edit_test_origin = move |_| {
        editor.reveal(Issue::new("", "").at_field(TEST_ORIGIN));
        on_close.run(());
    };
    let about_snapshots = move || match (snapshots.error.get(), snapshots.with(Vec::is_empty)) {
        (Some(error), _) => format!("Snapshots could not be listed. {error} "),
        (None, Some(true)) => "A snapshot of a test run can be the source too. ".to_owned(),
        (None, _) => String::new(),
    };
    let has_records = !editor.is_set_based();
    view! {
        <Dialog title="Preview Configuration" on_close on_submit=submit>
            {has_records.then(|| view! {
                <SelectField label="Source" value=chosen options>
                    {about_snapshots}
                    <button type="button" class="text-button" on:click=edit_test_origin>"Open the test origin's settings"</button>
                </SelectField>
            })}
            <div class="preview-limits">
                <Show when=move || !is_snapshot()>
                    <TextField
                        label="Batch size"
                        value=size
                        hint=if has_records { "The most records to read." } else { "The most rows to show of each stage." }
                        error=Signal::derive(move || records.get().err())
                    />
                </Show>
                <TextField
                    label="Time limit (seconds)"
                    value=seconds
                    hint="Then it shows what it has."
                    error=Signal::derive(move || limit.get().err())
                />
            </div>
            {has_records.then(|| view! { <WriteChoice subject writes /> })}
            <DialogActions on_cancel=on_close>
                <button type="submit" class="btn primary" class:danger=writes>
                    {move || if writes.get() { "Run Preview and Write" } else { "Run Preview" }}
                </button>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}

#[component]
fn WriteChoice(subject: Subject, writes: RwSignal<bool>) -> impl IntoView {
    let sinks = subject.flow().stages.iter().filter(|stage| subject.is_sink(stage));
    let sinks: Vec<_> = sinks.map(|stage| format!("“{}”", stage.title())).collect();
    let edited = match Previewer::expect().edits.read_untracked().count() {
        0 => String::new(),
        count => format!(" That includes the {} that you edited.", format::plural(count, "record")),
    };
    let warning = format!("This run really writes to {}, and it cannot be undone.{edited}", sinks.join(", "));
    let id = unique_id("write");
    let note_id = format!("{id}-note");
    view! {
        <div class="preview-write">
            <input id=id.clone() type="checkbox" disabled=sinks.is_empty() aria-describedby=note_id.clone() bind:checked=writes />
            <label for=id.clone()>"Write to Destinations"</label>
            <p id=note_id.clone() class="field-note">
                "Destinations write and executors act, in this run alone. No refresh ever writes."
            </p>
        </div>
        {move || writes.get().then(|| warning.clone()).map(|text| view! { <Banner tone=Tone::Danger><p>{text}</p></Banner> })}
    }
    .into_any()
}

/// The origin and the test origin, as far as the document has them.
fn own_sources(subject: &Subject) -> Vec<(Source, String)> {
    let (catalog, expanded) = (&subject.catalog, subject.document.expanded(&subject.catalog));
    let origin = expanded.stages.iter().find(|stage| catalog.role_of(stage) == Some(Role::Origin));
    let origin = origin.map(|origin| (Source::Origin, format!("Origin: {}", origin.title())));
    let kind = subject.document.test_origin.as_ref().map(|stage| Face::of(stage, catalog).label);
    let test_origin = (Source::TestOrigin, format!("Test origin: {}", kind.as_deref().unwrap_or("none yet")));
    origin.into_iter().chain((!subject.document.engine.is_set_based()).then_some(test_origin)).collect()
}

/// Until the engine has listed them, the one that is remembered stands for them.
fn snapshot_sources(listed: Option<Vec<SnapshotInfo>>, remembered: &Source) -> Vec<(Source, String)> {
    let offer = |SnapshotInfo { id, name, records, .. }| {
        let label = format!("Snapshot: {name} ({})", format::plural(records as usize, "record"));
        (Source::Snapshot { id, name }, label)
    };
    match (listed, remembered) {
        (Some(listed), _) => listed.into_iter().map(offer).collect(),
        (None, Source::Snapshot { name, .. }) => vec![(remembered.clone(), format!("Snapshot: {name}"))],
        (None, _) => Vec::new(),
    }
}

fn key_of(source: &Source) -> &str {
    match source {
        Source::Origin => ORIGIN,
        Source::TestOrigin => TEST_ORIGIN,
        Source::Snapshot { id, .. } => id,
    }
}

fn up_to(max: u32, text: &str) -> Result<u32, String> {
    let number = text.trim().parse().ok().filter(|number| (1..=max).contains(number));
    number.ok_or_else(|| format!("Write a whole number from 1 to {}.", format::count(max.into())))
}
