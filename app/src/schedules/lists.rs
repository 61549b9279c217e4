//! The Schedules page, and the schedules of one job, sequence or report on its own page.

use icondata_lu::{LuCalendarClock, LuPlus};
use leptos::prelude::*;
use millrace_protocol::{Job, Named, Role, ScheduleAction, ScheduleQuery, ScheduleStatus, Subject};

use super::table::{Tasks, status_words};
use crate::api::{self, Live, Remote};
use crate::kit::*;
use crate::page::{Address, FilterSelect, Listing, PageHeader, loaded};
use crate::people::only_for;
use crate::sequences::sequence_path;

const STATUSES: [ScheduleStatus; 3] = [ScheduleStatus::Running, ScheduleStatus::Paused, ScheduleStatus::Ended];

#[component]
pub fn SchedulesPage() -> impl IntoView {
    let (address, tasks) = (Address::new(), Tasks::new());
    let key = |status| status_words(status).1.to_lowercase();
    let listing = Listing::filtered(Subject::Schedule, address, &["status"], move |page| {
        let status = STATUSES.into_iter().find(|status| address.get("status") == Some(key(*status)));
        let (search, offset, limit) = (page.search, page.offset, page.limit);
        api::schedules::list(&ScheduleQuery { search, status, offset, limit, ..ScheduleQuery::default() })
    });
    let new_button = move || {
        let create = move || tasks.create((ScheduleAction::StartJob, None));
        only_for(
            Role::SchedulerOperator,
            move || view! { <Button icon=LuPlus label="New schedule" primary=true on_click=create /> },
        )
    };
    let empty = move || {
        let text = "A schedule starts, stops or upgrades a job, runs a sequence or generates a report, at the times that you choose.";
        view! { <EmptyState icon=LuCalendarClock title="No schedules yet" text>{new_button()}</EmptyState> }.into_any()
    };
    let filter = move || {
        let options = STATUSES.map(|status| (key(status), status_words(status).1.to_owned())).to_vec();
        view! { <FilterSelect address name="status" label="Status" any="Any status" options /> }.into_any()
    };
    view! {
        <div class="page">
            <PageHeader title="Schedules" text="What happens to your jobs by itself, with the next to fire first.">
                {new_button()}
            </PageHeader>
            {listing.view_with("Search schedules", filter, empty, move |items| tasks.table(items))}
        </div>
        {tasks.dialogs()}
    }
    .into_any()
}

/// The job page's tab.
#[component]
pub fn JobSchedules(job: Signal<Job>) -> impl IntoView {
    let (live, Job { id, name, .. }) = (Live::expect(), job.get_untracked());
    let target = Named { id: id.clone(), name };
    let sequences = Remote::new(move || {
        live.track(Subject::Sequence);
        api::sequences::with_job(&id)
    });
    let names = Memo::new(move |_| {
        let all = sequences.value.get().map(|page| page.items).unwrap_or_default();
        all.into_iter().map(|sequence| Named { id: sequence.id, name: sequence.name }).collect::<Vec<_>>()
    });
    let links = move || {
        let link = |Named { id, name }| view! { <a href=sequence_path(&id)>{name}</a> };
        let all = Some(names.get()).filter(|all| !all.is_empty())?;
        Some(
            view! { <p class="row in-sequences">"Sequences that start it:" {all.into_iter().map(link).collect_view()}</p> },
        )
    };
    view! {
        <SchedulesOf target start=ScheduleAction::StartJob />
        {links}
        <ErrorBanner message=sequences.message() on_retry=move || sequences.reload() />
    }
    .into_any()
}

/// `start` is the action that starts the `target`, and so says what kind of thing that is.
#[component]
pub fn SchedulesOf(target: Named, start: ScheduleAction) -> impl IntoView {
    let (live, tasks) = (Live::expect(), Tasks::new());
    let query = ScheduleQuery { target: Some(target.id.clone()), limit: Some(u32::MAX), ..ScheduleQuery::default() };
    let schedules = Remote::new(move || {
        live.track(Subject::Schedule);
        let page = api::schedules::list(&query);
        // In the shape that a `Listing` has, so that the two share their code.
        async move { Ok((page.await?, true)) }
    });
    let list = loaded(schedules, move |answer| {
        let is_empty = Memo::new(move |_| answer.read().0.total == 0);
        let content = move || match is_empty.get() {
            true => view! { <p class="none-yet muted">"Nothing is scheduled."</p> }.into_any(),
            false => untrack(|| tasks.table(Signal::derive(move || answer.read().0.items.clone()))),
        };
        content.into_any()
    });
    let create = Callback::new(move |()| tasks.create((start, Some(target.clone()))));
    view! {
        <div class="card-header">
            <h2>"Schedules"</h2>
            {only_for(Role::SchedulerOperator, move || view! { <Button icon=LuPlus label="New schedule" on_click=create /> })}
        </div>
        {list}
        {tasks.dialogs()}
    }
    .into_any()
}
