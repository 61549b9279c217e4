//! Adding labels to pipelines, and taking them off.

use futures_util::{FutureExt, TryFutureExt};
use indexmap::IndexMap;
use leptos::prelude::*;
use millrace_model::PipelineKind;
use millrace_protocol::{PipelineSummary, Relabel};

use super::subject;
use super::tasks::named;
use crate::api::{self, Remote};
use crate::engines::parse_labels;
use crate::kit::*;
use crate::page::BulkDialog;

const MAX_SUGGESTIONS: usize = 12;

#[component]
pub fn LabelDialog(
    kind: PipelineKind,
    items: Vec<PipelineSummary>,
    known: Remote<Vec<String>>,
    on_done: Callback<Vec<String>>,
    on_close: Callback<()>,
) -> impl IntoView {
    let (typed, removed, total) = (RwSignal::new(String::new()), RwSignal::new(Vec::<String>::new()), items.len());
    let mut bearers = IndexMap::<String, usize>::new();
    items.iter().flat_map(|item| &item.labels).for_each(|label| *bearers.entry(label.clone()).or_default() += 1);
    let bearers = StoredValue::new(bearers);

    let suggestion = move |label: String| {
        let text = label.clone();
        let add = move |_| typed.set([parse_labels(&typed.get()), vec![label.clone()]].concat().join(", "));
        view! { <button type="button" class="chip" on:click=add>{text}</button> }
    };
    let suggestions = move || {
        let added = parse_labels(&typed.read());
        let is_new = |label: &String| !added.contains(label) && bearers.read_value().get(label) != Some(&total);
        let fresh = known.value.get().into_iter().flatten().filter(is_new).filter(|label| !label.contains(','));
        fresh.take(MAX_SUGGESTIONS).map(suggestion).collect_view()
    };
    let present = move |(label, count): (String, usize)| {
        let (text, share) = (label.clone(), (total > 1).then(|| format!("on {count} of {total}")));
        let keep = move |event| {
            removed.write().retain(|other| *other != label);
            removed.write().extend((!event_target_checked(&event)).then(|| label.clone()));
        };
        view! {
            <label class="tick">
                <input type="checkbox" checked on:change=keep />
                <span class="truncate">{text}</span>
                <span class="detail">{share}</span>
            </label>
        }
    };
    let request = Callback::new(move |id: String| {
        let change = Relabel { add: parse_labels(&typed.get()), remove: removed.get() };
        api::pipelines::relabel(&id, &change).map_ok(|_| None).boxed_local()
    });
    let items: Vec<_> = items.iter().map(named).collect();
    let title = format!("Label {}", subject(&items, kind.noun()));
    view! {
        <BulkDialog title items action="Apply" done="Labelled" request on_done on_close>
            <div class="field">
                <TextField label="Add labels" value=typed hint="Separate them with commas." />
                <div class="badges" role="group" aria-label="Labels in use">{suggestions}</div>
            </div>
            <Show when=move || !bearers.read_value().is_empty()>
                <fieldset class="field">
                    <legend>"Keep these labels"</legend>
                    {bearers.get_value().into_iter().map(present).collect_view()}
                </fieldset>
            </Show>
        </BulkDialog>
    }
    .into_any()
}
