//! Choosing the thing that a schedule or a report is about.

use futures_util::{FutureExt, TryFutureExt};
use leptos::prelude::*;
use millrace_protocol::{ListQuery, Named, Page, Subject};

use crate::api::{self, Call, Remote};
use crate::jobs::JobPicker;
use crate::kit::*;

/// For a job, a sequence, a topology or a report.
pub fn target_field(subject: Subject, chosen: RwSignal<Option<Named>>) -> AnyView {
    match subject {
        Subject::Sequence => list_field("Sequence", "Sequences", chosen, |all| {
            named(api::sequences::list(all), |one| (one.id, one.name))
        }),
        Subject::Topology => list_field("Topology", "Topologies", chosen, |all| {
            named(api::topologies::list(all), |one| (one.id, one.name))
        }),
        Subject::Report => {
            list_field("Report", "Reports", chosen, |all| named(api::reports::list(all), |one| (one.id, one.name)))
        }
        _ => job_field(chosen),
    }
}

/// Ids with their names.
type Options = Vec<(String, String)>;

fn named<T: 'static>(page: Call<Page<T>>, option: fn(T) -> (String, String)) -> Call<Options> {
    page.map_ok(move |page| page.items.into_iter().map(option).collect()).boxed_local()
}

fn job_field(job: RwSignal<Option<Named>>) -> AnyView {
    let area = NodeRef::<leptos::html::Div>::new();
    let set = move |chosen| {
        job.set(chosen);
        focus_within(area, "input, button");
    };
    let content = move || match job.get() {
        Some(Named { name, .. }) => view! {
            <div class="spread chosen-job">
                <strong class="truncate">{name}</strong>
                <button type="button" class="btn small" on:click=move |_| set(None)>"Change job"</button>
            </div>
        }
        .into_any(),
        None => view! { <JobPicker label="Find the job" on_pick=move |picked| set(Some(picked)) /> }.into_any(),
    };
    view! { <div node_ref=area role="group" aria-label="Job">{content}</div> }.into_any()
}

/// `page` is where such things are created.
fn list_field(
    label: &'static str,
    page: &'static str,
    chosen: RwSignal<Option<Named>>,
    list: fn(&ListQuery) -> Call<Options>,
) -> AnyView {
    let all = Remote::new(move || list(&ListQuery { limit: Some(u32::MAX), ..ListQuery::default() }));
    let value = RwSignal::new(chosen.get_untracked().map(|chosen| chosen.id).unwrap_or_default());
    let options = Signal::derive(move || {
        [vec![(String::new(), "Choose one".to_owned())], all.value.get().unwrap_or_default()].concat()
    });
    Effect::new(move |_| {
        let (id, name) = options.get().into_iter().find(|(id, _)| *value.read() == *id)?;
        chosen.set((!id.is_empty()).then_some(Named { id, name }));
        Some(())
    });
    view! {
        <SelectField label value options>
            {move || (all.with(Vec::is_empty) == Some(true)).then(|| format!("There is none yet. Create one under {page}."))}
        </SelectField>
        <ErrorBanner message=all.message() on_retry=move || all.reload() />
    }
    .into_any()
}
