//! A snapshot's records, one stage at a time, for where there is no designer to show them.

use std::sync::Arc;

use leptos::prelude::*;
use millrace_model::{Catalog, MAIN_OUTPUT};
use millrace_protocol::{RecordView, Snapshot, StagePreview};

use super::title_of;
use crate::designer::RecordCard;
use crate::kit::*;

const RECORDS_AT_ONCE: usize = 20;

#[component]
pub fn SnapshotDialog(
    snapshot: Snapshot,
    catalog: Arc<Catalog>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let Snapshot { info, document, preview } = snapshot;
    let document = document.expanded(&catalog);
    let options: Vec<_> = preview.stages.keys().map(|id| (id.clone(), title_of(&document, id))).collect();
    let stage = RwSignal::new(options.first().map(|(id, _)| id.clone()).unwrap_or_default());
    let records = move |id: String| {
        let StagePreview { outputs, errors, .. } = preview.stages.get(&id)?.clone();
        let stage = document.stage(&id)?;
        let names = document.outputs_of(&catalog, stage);
        let mut input = Vec::new();
        for port in &stage.inputs {
            let at = document
                .outputs_of(&catalog, document.stage(&port.stage)?)
                .iter()
                .position(|name| *name == port.output);
            input.extend(
                at.and_then(|at| preview.stages.get(&port.stage)?.outputs.get(at)).into_iter().flatten().cloned(),
            );
        }
        let plain = |records: Vec<RecordView>| records.into_iter().map(|record| (None, record)).collect();
        let mut groups = Vec::new();
        groups.extend((!stage.inputs.is_empty()).then(|| group("Input".to_owned(), plain(input))));
        for (name, records) in names.iter().zip(outputs) {
            let heading = if name == MAIN_OUTPUT { "Output".to_owned() } else { format!("Output “{name}”") };
            groups.push(group(heading, plain(records)));
        }
        let errors: Vec<_> = errors
            .into_iter()
            .map(|error| (Some(format!("{} ({})", error.message, error.code)), error.record))
            .collect();
        groups.extend((!errors.is_empty()).then(|| group("Errors".to_owned(), errors)));
        // The box is made anew for each stage, so that it is scrolled to the top.
        Some(
            view! { <div class="snapshot-groups" role="group" aria-label="Records" tabindex="0">{groups}</div> }
                .into_any(),
        )
    };
    let description =
        format!("Captured {} for {}.", format::date_time(info.captured_at.unwrap_or(info.requested_at)), info.user);
    view! {
        <Dialog title=info.name description wide=true on_close>
            <SelectField label="Stage" value=stage options />
            <For each=move || [stage.get()] key=Clone::clone children=records />
            <DialogDone on_close />
        </Dialog>
    }
    .into_any()
}

/// Records under a heading, each with the reason that it went to error, if it did.
fn group(heading: String, records: Vec<(Option<String>, RecordView)>) -> AnyView {
    let (total, limit, records) = (records.len(), RwSignal::new(RECORDS_AT_ONCE), StoredValue::new(records));
    let card = move |at: usize| {
        let (reason, record) = records.read_value()[at].clone();
        view! { <div>{reason.map(|reason| view! { <p class="has-errors">{reason}</p> })}<RecordCard record /></div> }
    };
    view! {
        <section aria-label=heading.clone()>
            <h3>{heading.clone()} " " <span class="muted">{format::plural(total, "record")}</span></h3>
            <For each=move || 0..limit.get().min(total) key=|at| *at children=card />
            <Show when=move || limit.get() < total>
                <button type="button" class="btn small" on:click=move |_| *limit.write() += RECORDS_AT_ONCE>
                    "Show more records"
                </button>
            </Show>
        </section>
    }
    .into_any()
}
