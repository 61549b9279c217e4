//! A topology's jobs and its versions, as tables.

use leptos::prelude::*;
use millrace_protocol::{JobHealth, TopologyVersion};

use super::health::per_second;
use super::sheet::Sheet;
use super::topology_path;
use crate::api::{self, Remote};
use crate::jobs::{ProblemLine, job_path, total_cells};
use crate::kit::*;
use crate::page::{Window, rows, table};

const JOB_COLUMNS: &[(&str, &str)] =
    &[("Job", ""), ("Health", ""), ("Rate", "number"), ("In", "number"), ("Out", "number"), ("Errors", "number")];
const VERSION_COLUMNS: &[(&str, &str)] =
    &[("Version", ""), ("Message", ""), ("Jobs", "number"), ("Published", ""), ("By", "")];

/// Those that the user may read, upstream ones first.
pub fn jobs(sheet: Sheet) -> AnyView {
    let health = sheet.health;
    let row = move |own: Memo<JobHealth>| {
        let (job, id) = (Signal::derive(move || own.read().job.clone()), own.read().job.id.clone());
        view! {
            <tr>
                <td class="name wide">
                    <a class="row-link" href=job_path(&id)>{move || job.read().name.clone()}</a>
                    <div class="detail truncate">{move || job.with(|job| format!("{} v{}", job.pipeline.name, job.version.name))}</div>
                </td>
                <td class="prose">{health.marks(id.clone())}<ProblemLine job /></td>
                <td class="number dash-if-empty">{move || health.rate(&id, &|counts| counts.records.input).map(per_second)}</td>
                {move || job.with(|job| total_cells(job.records, job.engine_type))}
            </tr>
        }
        .into_any()
    };
    let all = Signal::derive(move || health.jobs.value.get().unwrap_or_default());
    let none =
        move || (health.jobs.with(Vec::is_empty) == Some(true)).then(|| none_yet("It has no job that you can see."));
    (table("Jobs", JOB_COLUMNS, rows(all, |one| &one.job.id, row)), none).into_any()
}

pub fn history(sheet: Sheet) -> AnyView {
    let (window, latest) = (Window::default(), Memo::new(move |_| sheet.topology.read().summary.latest));
    let versions = Remote::new(move || {
        latest.track();
        api::topologies::versions(&sheet.id(), window.size())
    });
    let row = move |TopologyVersion { number, message, jobs, published_at, published_by }| {
        let path = format!("{}?version={number}", topology_path(&sheet.id()));
        view! {
            <tr>
                <td class="name"><a class="row-link" href=path>{format!("Version {number}")}</a></td>
                <td class="prose">{message}</td>
                <td class="number">{jobs}</td>
                <td><time>{format::date_time(published_at)}</time></td>
                <td class="prose">{published_by}</td>
            </tr>
        }
    };
    let content = move || match versions.with(|page| page.items.clone()) {
        None => versions.error.read().is_none().then(|| view! { <Loading /> }).into_any(),
        Some(items) if items.is_empty() => none_yet("It has not been published yet."),
        Some(items) => table("Versions", VERSION_COLUMNS, items.into_iter().map(row).collect_view().into_any()),
    };
    view! {
        <ErrorBanner message=versions.message() on_retry=move || versions.reload() />
        {content}
        {window.more(Signal::derive(move || versions.with(|page| page.total).unwrap_or(0)))}
    }
    .into_any()
}

pub fn none_yet(text: &'static str) -> AnyView {
    view! { <p class="none-yet muted">{text}</p> }.into_any()
}
