//! The Queue page: the instances that wait for an engine, in the order in which they are served.

use futures_util::{FutureExt, TryFutureExt};
use icondata_lu::LuListOrdered;
use leptos::prelude::*;
use millrace_protocol::{Page, QueueEntry, Subject};

use crate::api;
use crate::jobs::job_path;
use crate::kit::*;
use crate::page::{Listing, PageHeader, rows, table};

const COLUMNS: &[(&str, &str)] = &[
    ("Place", "number"),
    ("Job", ""),
    ("Instance", "number"),
    ("Priority", "number"),
    ("Waiting for", ""),
    ("Reason", ""),
];

/// An entry, after a key that stays as it moves up.
type Keyed = (String, QueueEntry);

#[component]
pub fn QueuePage() -> impl IntoView {
    let listing = Listing::new(Subject::Job, |query| {
        let keyed = |entry: QueueEntry| (format!("{} {}", entry.job.id, entry.instance), entry);
        let page = move |Page { items, total }| Page { items: items.into_iter().map(keyed).collect(), total };
        api::jobs::queue(query).map_ok(page).boxed_local()
    });
    // A reason follows the engines' load, of which the hub sends no word.
    let queue = listing.remote;
    queue.poll_while(move || queue.with(|(page, _)| page.total > 0) == Some(true));
    let empty = || {
        let text = "A job waits here while no engine has its labels, its libraries and room for it.";
        view! { <EmptyState icon=LuListOrdered title="Nothing is waiting" text /> }.into_any()
    };
    let list =
        listing.view("Search the queue", empty, |items| table("Queue", COLUMNS, rows(items, |(key, _)| key, row)));
    let text = "Higher priority first, then the earlier. A later job goes first only to an engine that those before it \
                cannot use.";
    view! { <div class="page"><PageHeader title="Queue" text />{list}</div> }.into_any()
}

fn row(entry: Memo<Keyed>) -> AnyView {
    let text = move |read: fn(&QueueEntry) -> String| move || read(&entry.read().1);
    view! {
        <tr>
            <td class="number place">{text(|entry| format::count(entry.position))}</td>
            <td class="name">
                <a class="row-link" href=job_path(&entry.read().1.job.id)>{text(|entry| entry.job.name.clone())}</a>
            </td>
            <td class="number">{text(|entry| entry.instance.to_string())}</td>
            <td class="number">{text(|entry| entry.priority.to_string())}</td>
            <td class="muted"><Age ms=Signal::derive(move || entry.read().1.since) /></td>
            <td class="prose">{text(|entry| entry.reason.clone())}</td>
        </tr>
    }
    .into_any()
}
