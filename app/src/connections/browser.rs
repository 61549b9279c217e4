//! What a connection reaches, and the first records of one of those things.

use icondata_lu::LuRefreshCw;
use leptos::prelude::*;
use millrace_protocol::{Contents, MAX_CONTENTS, Preview, PreviewContent, RecordView};
use serde_json::Value;

use super::page::Work;
use crate::api::{self, Submission};
use crate::kit::*;
use crate::people::Me;

const SHOWN: usize = 200;
const CELL_CHARACTERS: usize = 120;

/// `title` is what its type has, as in `Tables`.
pub fn browser(work: Work, title: Signal<String>) -> AnyView {
    let (listing, previewing, me) = (Submission::default(), Submission::default(), Me::expect());
    let (contents, shown, search) =
        (RwSignal::new(None::<Contents>), RwSignal::new(None), RwSignal::new(String::new()));
    let list = move |_| {
        shown.set(None);
        previewing.error.set(None);
        listing.run(api::engine::connection_contents(&work.engine.read(), &work.tried()), move |found| {
            contents.set(Some(found))
        });
    };
    let is_off = move || !me.0.read().preview.include(work.engine_type());
    let entry = move |item: Vec<String>| {
        let name = item.join(".");
        let title = name.clone();
        let preview = move |_| {
            let (request, title) = (PreviewContent { connection: work.tried(), item: item.clone() }, title.clone());
            shown.set(None);
            previewing.run(api::engine::preview_content(&work.engine.read(), &request), move |preview| {
                shown.set(Some((title, preview)))
            });
        };
        view! { <button type="button" class="btn ghost small" disabled=is_off on:click=preview>{name}</button> }
    };
    let entries = move || {
        let wanted = search.read().to_lowercase();
        let Contents { mut items, has_more } = contents.get()?;
        items.retain(|item| item.join(".").to_lowercase().contains(&wanted));
        let note = match items.len() {
            0 => "None were found.".to_owned(),
            count if count > SHOWN => format!("{SHOWN} of {count} are shown. Search for others."),
            _ if has_more => format!("Only the first {MAX_CONTENTS} are listed."),
            _ if is_off() => "Your organization has turned data preview off.".to_owned(),
            _ => "Choose one to see its first records.".to_owned(),
        };
        Some(
            view! { <div class="contents">{items.into_iter().take(SHOWN).map(entry).collect_view()}</div><p class="muted">{note}</p> },
        )
    };
    view! {
        <section class="card connection" aria-label=title>
            <div class="spread">
                <h2>{title}</h2>
                <div class="row">
                    <Show when=move || contents.read().is_some()><SearchField label="Search" value=search /></Show>
                    <button type="button" class="btn" disabled=move || listing.busy.get() || work.engine.read().is_empty() on:click=list>
                        <Icon icon=LuRefreshCw />
                        "List"
                    </button>
                </div>
            </div>
            <ErrorBanner message=listing.message() />
            {entries}
            <ErrorBanner message=previewing.message() />
            {move || shown.get().map(|(title, preview)| records(title, preview))}
        </section>
    }
    .into_any()
}

fn records(title: String, Preview { stages, failure, timed_out }: Preview) -> AnyView {
    let read = stages.into_values().next().unwrap_or_default();
    let records: Vec<_> =
        read.outputs.into_iter().flatten().chain(read.errors.into_iter().map(|error| error.record)).collect();
    let Some(first) = records.first().and_then(|first| first.value.as_object()) else {
        let reason = if timed_out { "gave no record in time" } else { "has no records" };
        return view! { <p class="muted">{failure.map_or_else(|| format!("{title} {reason}."), |it| it.message)}</p> }
            .into_any();
    };
    let headings = first.keys().map(|name| view! { <th scope="col">{name.clone()}</th> }).collect_view();
    let row =
        |record: &RecordView| view! { <tr>{cells(record).map(|text| view! { <td>{text}</td> }).collect_view()}</tr> };
    view! {
        <div class="table-scroll">
            <table class="table mono" aria-label=title>
                <thead><tr>{headings}</tr></thead>
                <tbody>{records.iter().map(row).collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}

/// The types come in the order of the fields, after that of the root.
fn cells(record: &RecordView) -> impl Iterator<Item = String> {
    let fields = record.value.as_object().into_iter().flat_map(|fields| fields.values());
    fields.zip(record.types.values().skip(1)).map(|(value, field_type)| match (value, value.as_i64()) {
        (_, Some(millis)) if matches!(field_type.as_str(), "DATE" | "TIME" | "DATETIME") => {
            js_sys::Date::new(&(millis as f64).into()).to_iso_string().into()
        }
        (Value::String(text), _) => text.chars().take(CELL_CHARACTERS).collect(),
        (other, _) => other.to_string(),
    })
}
