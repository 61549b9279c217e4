//! The job list's filters. The address holds them under the names that the API gives them.

use leptos::prelude::*;
use millrace_protocol::{JobQuery, JobSort, JobStatus, JobTally, ListQuery, Role, Subject, TemplateQuery};

use crate::api::{self, Live, Remote};
use crate::jobs::status::STATUSES;
use crate::kit::format;
use crate::page::{Address, FilterSelect};
use crate::people::Me;

const STATUS: &str = "status";
const ATTENTION: &str = "attention";
const IDLE_DAYS: &str = "idle_days";
/// Those that are chosen from a list: the parameter, the control's name, and what it says while it is unset.
const SELECTS: [(&str, &str, &str); 6] = [
    ("tag", "Filter by tag", "Any tag"),
    ("label", "Filter by label", "Any label"),
    ("pipeline", "Filter by pipeline", "Any pipeline"),
    ("engine", "Filter by engine", "Any engine"),
    ("template", "Filter by template", "Any template"),
    (IDLE_DAYS, "Filter by idle time", "Idle or not"),
];
pub const ALL: &[&str] = &[STATUS, ATTENTION, "tag", "label", "pipeline", "engine", "template", IDLE_DAYS];

pub fn query(address: Address, ListQuery { search, offset, limit }: ListQuery) -> JobQuery {
    let (status, order) = (address.get(STATUS), address.order());
    let sort = order.as_ref().map(|order| match order.key.as_str() {
        "name" => JobSort::Name,
        "status" => JobSort::Status,
        "changed" => JobSort::Changed,
        _ => JobSort::Created,
    });
    JobQuery {
        search,
        status: STATUSES.iter().find(|(_, code, _)| Some(*code) == status.as_deref()).map(|(status, ..)| *status),
        attention: address.get(ATTENTION).and_then(|text| text.parse().ok()),
        tag: address.get("tag"),
        label: address.get("label"),
        pipeline: address.get("pipeline"),
        engine: address.get("engine"),
        template: address.get("template"),
        idle_days: address.get(IDLE_DAYS).and_then(|text| text.parse().ok()),
        sort,
        descending: order.map(|order| order.descending),
        offset,
        limit,
    }
}

/// How many jobs need attention, and how many have each status. Each count is a switch for that filter.
pub fn statuses(address: Address) -> AnyView {
    let live = Live::expect();
    let tally = Remote::new(move || {
        live.track(Subject::Job);
        api::jobs::tally()
    });
    let switch = move |(key, value, label, status): (&'static str, &'static str, &'static str, Option<JobStatus>)| {
        let count = move || tally.with(|tally| count_of(tally, status));
        let is_on = move || address.get(key).as_deref() == Some(value);
        let is_bad = matches!(status, None | Some(JobStatus::InactiveError));
        view! {
            <button
                type="button"
                class="status-switch"
                class:has-errors=move || is_bad && count().is_some_and(|count| count != 0)
                aria-pressed=move || is_on().to_string()
                on:click=move |_| address.narrow(&[(key, if is_on() { "" } else { value })])
            >
                {label} " " <strong>{move || count().map(format::count)}</strong>
            </button>
        }
    };
    let by_status = STATUSES.map(|(status, code, label)| (STATUS, code, label, Some(status)));
    let switches = [(ATTENTION, "true", "Needs attention", None)].into_iter().chain(by_status).map(switch);
    view! { <div class="row" role="group" aria-label="Filter by status">{switches.collect_view()}</div> }.into_any()
}

fn count_of(tally: &JobTally, status: Option<JobStatus>) -> u64 {
    match status {
        None => tally.attention,
        Some(JobStatus::Inactive) => tally.inactive,
        Some(JobStatus::InactiveError) => tally.inactive_error,
        Some(JobStatus::Activating) => tally.activating,
        Some(JobStatus::Active) => tally.active,
        Some(JobStatus::Deactivating) => tally.deactivating,
    }
}

/// A busy fleet changes all the time, and its filters' choices seldom. So they are read when the user comes to them,
/// and when jobs have come or gone.
pub fn selects(address: Address, total: Memo<u64>) -> AnyView {
    let me = Me::expect();
    let choices = Remote::new(move || {
        total.track();
        read_choices(me.has(Role::PipelineUser))
    });
    let selects = SELECTS.into_iter().enumerate().map(|(at, (name, label, any))| {
        let options = Memo::new(move |_| choices.with(|all| all[at].clone()).unwrap_or_default());
        view! { <FilterSelect address name label any options /> }
    });
    view! { <div class="job-filters" on:focusin=move |_| choices.reload()>{selects.collect_view()}</div> }.into_any()
}

/// In the order of [`SELECTS`].
async fn read_choices(sees_pipelines: bool) -> api::Result<[Vec<(String, String)>; SELECTS.len()]> {
    let plain = |names: Vec<String>| names.into_iter().map(|name| (name.clone(), name)).collect();
    let facets = api::jobs::facets().await?;
    let pipelines = if sees_pipelines { api::pipelines::published().await?.items } else { Vec::new() };
    let engines = api::engines::list().await?;
    let templates = api::templates::list(&TemplateQuery { limit: Some(500), ..TemplateQuery::default() }).await?.items;
    Ok([
        plain(facets.tags),
        plain(facets.labels),
        pipelines.into_iter().map(|pipeline| (pipeline.id, pipeline.name)).collect(),
        engines.into_iter().map(|engine| (engine.id, engine.profile.name)).collect(),
        templates.into_iter().map(|template| (template.id, template.name)).collect(),
        [1, 7, 30, 90, 365]
            .map(|days| (days.to_string(), format!("Idle for {}", format::plural(days, "day"))))
            .to_vec(),
    ])
}
