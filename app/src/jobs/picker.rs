//! Finding one job among thousands.

use leptos::prelude::*;
use millrace_protocol::{Job, JobQuery, JobSort, Named};
use web_sys::KeyboardEvent;

use super::StatusBadge;
use crate::api::{self, Remote};
use crate::kit::{ErrorBanner, SearchField, format};
use crate::page::rows;

const SHOWN: u32 = 20;

/// A search, and a button for each job that it finds. The caller shows what was picked.
#[component]
pub fn JobPicker(
    label: &'static str,
    #[prop(into)] on_pick: Callback<Named>,
    /// The ids of jobs that are not to be offered.
    #[prop(into, optional)]
    except: Signal<Vec<String>>,
) -> impl IntoView {
    let search = RwSignal::new(String::new());
    let found = Remote::new(move || {
        api::jobs::list(&JobQuery {
            search: Some(search.read().trim().to_owned()).filter(|text| !text.is_empty()),
            sort: Some(JobSort::Name),
            descending: Some(false),
            limit: Some(SHOWN + except.read().len() as u32),
            ..JobQuery::default()
        })
    });
    let offered = Memo::new(move |_| {
        let mut jobs = found.with(|page| page.items.clone()).unwrap_or_default();
        jobs.retain(|job| !except.read().contains(&job.id));
        jobs
    });
    let option = move |job: Memo<Job>| {
        let Job { id, name, pipeline, .. } = job.get();
        let picked = Named { id, name: name.clone() };
        view! {
            <li>
                <button type="button" class="truncate" on:click=move |_| on_pick.run(picked.clone())>{name}</button>
                <span class="detail truncate">{pipeline.name}</span>
                <StatusBadge job />
            </li>
        }
        .into_any()
    };
    let note = move || match found.with(|page| page.total.saturating_sub(page.items.len() as u64)) {
        None => found.error.read().is_none().then(|| "Looking…".to_owned()),
        Some(0) => offered.read().is_empty().then(|| "No job to choose.".to_owned()),
        Some(more) => Some(format!("{} more. Type part of a name to find them.", format::count(more))),
    };
    // Enter in the search must not submit the form around it.
    let on_key = |event: KeyboardEvent| {
        if event.key() == "Enter" && event_target::<web_sys::Element>(&event).tag_name() == "INPUT" {
            event.prevent_default();
        }
    };
    view! {
        <div class="field job-picker" on:keydown=on_key>
            <SearchField label value=search />
            <ul class="item-list" aria-label="Jobs found">{rows(offered, |job| &job.id, option)}</ul>
            <p class="field-note" role="status">{note}</p>
            <ErrorBanner message=found.message() on_retry=move || found.reload() />
        </div>
    }
    .into_any()
}
