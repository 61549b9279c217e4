//! Where a connection is used.

use leptos::prelude::*;
use millrace_protocol::{ConnectionUse, ConnectionUses, Named, Subject};

use crate::api::{self, Live, Remote};
use crate::jobs::job_path;
use crate::kit::format;
use crate::page::{loaded, table};
use crate::pipelines::path_of;

const COLUMNS: &[(&str, &str)] = &[("Pipeline or fragment", ""), ("Version", ""), ("Jobs", "")];

pub fn uses(id: String) -> AnyView {
    let live = Live::expect();
    let found = Remote::new(move || {
        live.track(Subject::Pipeline);
        api::connections::uses(&id)
    });
    let content = loaded(found, |found| (move || listed(found.get())).into_any());
    view! { <section class="card connection" aria-label="Used by"><h2>"Used by"</h2>{content}</section> }.into_any()
}

fn listed(ConnectionUses { documents, hidden }: ConnectionUses) -> AnyView {
    let note = match hidden {
        0 => documents
            .is_empty()
            .then(|| "No pipeline uses it. Choose it in the Connection setting of a stage or a pipeline.".to_owned()),
        _ => Some(format!("{} of pipelines that are not shared with you.", format::plural(hidden as usize, "version"))),
    };
    let row = |ConnectionUse { pipeline, kind, version, jobs }| {
        let job = |Named { id, name }| view! { <a href=job_path(&id)>{name}</a> };
        view! {
            <tr>
                <td class="name"><a href=path_of(kind, &pipeline.id)>{pipeline.name}</a></td>
                <td>{version.map_or("Draft".to_owned(), |number| format!("v{number}"))}</td>
                <td><div class="badges dash-if-empty">{jobs.into_iter().map(job).collect_view()}</div></td>
            </tr>
        }
    };
    let rows = (!documents.is_empty())
        .then(|| table("Uses", COLUMNS, documents.into_iter().map(row).collect_view().into_any()));
    (rows, note.map(|note| view! { <p class="muted">{note}</p> })).into_any()
}
