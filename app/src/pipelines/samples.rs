//! The Sample Pipelines page.

use futures_util::{FutureExt, TryFutureExt};
use icondata_lu::{LuSparkles, LuX};
use leptos::prelude::*;
use leptos::task::spawn_local;
use millrace_model::{EngineType, PipelineKind};
use millrace_protocol::{ListQuery, Page, Sample, Subject};

use super::new::NewDialog;
use super::sample_viewer::SampleViewer;
use super::{engine_type_named, engine_type_options, options};
use crate::api::{self, Live};
use crate::engines::{admit_new_engines, use_engines};
use crate::kit::*;
use crate::page::{Address, Columns, FilterSelect, Listing, Order, PageHeader, rows, sortable_table};

pub const SAMPLE_TYPES: &[(&str, &str)] = &[("system", "System samples"), ("user", "User-defined samples")];
const TYPE: &str = "type";
const ENGINE: &str = "engine";
/// The id of the sample that is being looked at.
const SHOWN: &str = "sample";
static COLUMNS: Columns = Columns {
    all: &[
        ("Name", "", "name"),
        ("Sample type", "", "type"),
        ("Engine type", "", ""),
        ("Stages", "number", "-stages"),
        ("Actions", "actions", ""),
    ],
    usual: "type",
};

#[component]
pub fn SamplesPage() -> impl IntoView {
    let (address, starting) = (Address::new(), RwSignal::new(None::<Sample>));
    admit_new_engines(use_engines(), move || starting.read().is_none());
    let listing = Listing::filtered(Subject::Pipeline, address, &[TYPE, ENGINE], move |query| {
        let (sample_type, engine_type) = (address.get(TYPE), engine_type_named(address.get(ENGINE)));
        let wanted = Wanted { query, sample_type, engine_type, order: address.order() };
        api::pipelines::samples().map_ok(move |all| wanted.page_of(all)).boxed_local()
    });
    let filters = move || {
        view! {
            <FilterSelect address name=TYPE label="Filter by sample type" any="All samples" options=options(SAMPLE_TYPES) />
            <FilterSelect address name=ENGINE label="Filter by engine type" any="Any engine type" options=engine_type_options() />
        }
        .into_any()
    };
    let text = "Start from a bundled sample, or offer your own: choose Use as Sample Pipeline on a published pipeline.";
    let empty = move || view! { <EmptyState icon=LuSparkles title="No samples" text /> }.into_any();
    let list = listing.view_with("Search samples", filters, empty, move |items| {
        let rows = rows(items, |sample| &sample.id, move |sample| row(sample, address, starting));
        sortable_table("Sample Pipelines", &COLUMNS, address, None, rows)
    });

    let shown = Memo::new(move |_| address.get(SHOWN));
    let viewer = move |id: String| {
        let on_close = Callback::new(move |()| address.set(&[(SHOWN, "")]));
        let on_start = Callback::new(move |sample| {
            on_close.run(());
            starting.set(Some(sample));
        });
        view! { <SampleViewer id on_start on_close /> }
    };
    let new = move |sample: Sample| {
        let on_close = Callback::new(move |()| starting.set(None));
        view! { <NewDialog kind=PipelineKind::Pipeline sample on_close /> }
    };
    view! {
        <div class="page"><PageHeader title="Sample Pipelines" text />{list}</div>
        {move || shown.get().map(viewer)}
        {move || starting.get().map(new)}
    }
    .into_any()
}

fn row(sample: Memo<Sample>, address: Address, starting: RwSignal<Option<Sample>>) -> AnyView {
    let mark = use_marking();
    let cells = move || {
        let item = sample.get();
        let remove = (!item.is_system).then(|| {
            let label = format!("Remove {} from Sample Pipelines", item.name);
            view! { <IconButton attr:data-needs="pipeline_editor" icon=LuX label on_click=move || mark(&sample.get().id, false) /> }
        });
        let (sample_type, tone) = (type_label(&item), if item.is_system { Tone::Neutral } else { Tone::Success });
        let start = format!("Create Pipeline from {}", item.name);
        view! {
            <td class="name wide">
                <button type="button" class="row-link" on:click=move |_| address.set(&[(SHOWN, &item.id)])>{item.name}</button>
                <div class="detail truncate">{item.description}</div>
            </td>
            <td><Badge tone>{sample_type}</Badge></td>
            <td class="muted">{item.engine_type.label()}</td>
            <td class="number">{item.stage_count}</td>
            <td class="actions">
                {remove}
                <button data-needs="pipeline_editor" type="button" class="btn small" aria-label=start on:click=move |_| starting.set(Some(sample.get()))>
                    "Create Pipeline"
                </button>
            </td>
        }
    };
    view! { <tr>{cells}</tr> }.into_any()
}

/// A function that offers the pipeline with an id as a sample, or stops doing so.
pub fn use_marking() -> impl Fn(&str, bool) + Copy + Send + Sync + 'static {
    let (toasts, live) = (Toasts::expect(), Live::expect());
    move |id, is_sample| {
        let request = api::pipelines::mark_sample(id, is_sample);
        spawn_local(async move {
            match request.await {
                Ok(pipeline) if is_sample => toasts.success(format!("“{}” is now a sample.", pipeline.name)),
                Ok(pipeline) => toasts.success(format!("“{}” is no longer a sample.", pipeline.name)),
                Err(error) => toasts.error(error),
            }
            live.refresh(Subject::Pipeline);
        });
    }
}

pub fn type_label(sample: &Sample) -> &'static str {
    if sample.is_system { "System" } else { "User-defined" }
}

/// `sample_type` is one of [`SAMPLE_TYPES`]; anything else keeps all.
pub fn is_of_type(sample: &Sample, sample_type: Option<&str>) -> bool {
    match sample_type {
        Some("system") => sample.is_system,
        Some("user") => !sample.is_system,
        _ => true,
    }
}

/// Samples are few, so the hub gives them all and the page chooses.
struct Wanted {
    query: ListQuery,
    sample_type: Option<String>,
    engine_type: Option<EngineType>,
    order: Option<Order>,
}

impl Wanted {
    fn page_of(self, mut all: Vec<Sample>) -> Page<Sample> {
        let search = self.query.search.unwrap_or_default().to_lowercase();
        all.retain(|sample| {
            is_of_type(sample, self.sample_type.as_deref())
                && self.engine_type.is_none_or(|wanted| wanted == sample.engine_type)
                && sample.name.to_lowercase().contains(&search)
        });
        if let Some(Order { key, descending }) = self.order {
            all.sort_by(|one, other| {
                let ordering = match key.as_str() {
                    "name" => one.name.to_lowercase().cmp(&other.name.to_lowercase()),
                    "stages" => one.stage_count.cmp(&other.stage_count),
                    _ => other.is_system.cmp(&one.is_system),
                };
                if descending { ordering.reverse() } else { ordering }
            });
        }
        let (offset, limit) = (self.query.offset.unwrap_or(0) as usize, self.query.limit.unwrap_or(u32::MAX) as usize);
        Page { total: all.len() as u64, items: all.into_iter().skip(offset).take(limit).collect() }
    }
}
