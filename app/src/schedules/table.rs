//! A table of schedules, and the dialogs that its rows open.

use icondata_lu::{LuEllipsis, LuHistory, LuPause, LuPencil, LuPlay, LuTrash2};
use leptos::prelude::*;
use millrace_protocol::{Role, Schedule, ScheduleStatus, Subject};

use super::form::ScheduleDialog;
use super::history::HistoryDialog;
use super::{HISTORY, Purpose, trigger_pill};
use crate::api::{self, Live, Submission};
use crate::jobs::job_path;
use crate::kit::*;
use crate::page::{Address, ConfirmDialog, rows, table};
use crate::people::{Sharer, only_for};
use crate::reports::report_path;
use crate::sequences::sequence_path;

const COLUMNS: &[(&str, &str)] =
    &[("Name", ""), ("When", ""), ("Status", ""), ("Next", ""), ("Last", ""), ("Actions", "actions")];

#[derive(Clone)]
enum Task {
    Create(Purpose),
    Edit(Schedule),
    Delete(Schedule),
}

#[derive(Clone, Copy)]
pub struct Tasks {
    open: RwSignal<Option<Task>>,
    address: Address,
    live: Live,
    toasts: Toasts,
}

impl Tasks {
    pub fn new() -> Self {
        Self { open: RwSignal::new(None), address: Address::new(), live: Live::expect(), toasts: Toasts::expect() }
    }

    pub fn create(self, purpose: Purpose) {
        self.open.set(Some(Task::Create(purpose)));
    }

    pub fn table(self, items: Signal<Vec<Schedule>>) -> AnyView {
        table("Schedules", COLUMNS, rows(items, |schedule| &schedule.id, move |schedule| self.row(schedule)))
    }

    pub fn dialogs(self) -> AnyView {
        let on_close = Callback::new(move |()| self.open.set(None));
        let dialog = move |task| match task {
            Task::Create(purpose) => view! { <ScheduleDialog purpose edited=None on_close /> }.into_any(),
            Task::Edit(schedule) => {
                let purpose = (schedule.action, Some(schedule.target.clone()));
                view! { <ScheduleDialog purpose edited=Some(schedule) on_close /> }.into_any()
            }
            Task::Delete(Schedule { id, name, .. }) => view! {
                <ConfirmDialog
                    title=format!("Delete “{name}”?")
                    consequence="It fires no more, and its history is deleted. What it has started runs on."
                    action="Delete"
                    request=move || api::schedules::delete(&id)
                    on_done=move || self.live.refresh(Subject::Schedule)
                    on_close
                />
            }
            .into_any(),
        };
        let viewed = Memo::new(move |_| self.address.get(HISTORY));
        let history = move |id| view! { <HistoryDialog id on_close=move || self.address.set(&[(HISTORY, "")]) /> };
        (move || self.open.get().map(dialog), move || viewed.get().map(history)).into_any()
    }

    fn row(self, schedule: Memo<Schedule>) -> AnyView {
        let name = move || schedule.read().name.clone();
        let show_history = move || self.address.set(&[(HISTORY, &schedule.read().id)]);
        let open = move |task: fn(Schedule) -> Task| move || self.open.set(Some(task(schedule.get())));
        let deed = move || {
            let Schedule { action, target, .. } = schedule.get();
            let path = match action.subject() {
                Subject::Sequence => sequence_path(&target.id),
                Subject::Report => report_path(&target.id),
                _ => job_path(&target.id),
            };
            view! { {format!("{} {} ", action.verb(), action.subject().noun())} <a href=path>{target.name}</a> }
        };
        view! {
            <tr>
                <td class="name">
                    <button type="button" class="row-link" on:click=move |_| show_history()>{name}</button>
                    <div class="detail deed">{deed}</div>
                </td>
                {move || facts(schedule.get())}
                <td class="actions">
                    {only_for(Role::SchedulerOperator, move || self.pause_button(schedule))}
                    <Menu label="More actions" trigger=|| view! { <Icon icon=LuEllipsis /> }>
                        <MenuItem icon=LuHistory on_click=show_history>"History"</MenuItem>
                        {Sharer::menu_item(move || schedule.with(|it| (it.id.clone(), it.name.clone())))}
                        {only_for(Role::SchedulerOperator, move || view! {
                            <MenuItem icon=LuPencil on_click=open(Task::Edit)>"Edit"</MenuItem>
                            <MenuItem icon=LuTrash2 danger=true on_click=open(Task::Delete)>"Delete"</MenuItem>
                        })}
                    </Menu>
                </td>
            </tr>
        }
        .into_any()
    }

    fn pause_button(self, schedule: Memo<Schedule>) -> AnyView {
        let submission = Submission::default();
        Effect::new(move |_| submission.error.get().map(|error| self.toasts.error(error)));
        let is = move |status| schedule.read().status == status;
        let paused = Memo::new(move |_| is(ScheduleStatus::Paused));
        let press = move |_| {
            let action = if paused.get() { api::schedules::resume } else { api::schedules::pause };
            submission.run(action(&schedule.read().id), move |_| self.live.refresh(Subject::Schedule));
        };
        let face = move || {
            let (icon, label) = if paused.get() { (LuPlay, "Resume") } else { (LuPause, "Pause") };
            view! { <Icon icon />{label} }
        };
        view! {
            <button type="button" class="btn small pause-resume" disabled=move || is(ScheduleStatus::Ended) on:click=press>
                {face}
            </button>
        }
        .into_any()
    }
}

fn facts(Schedule { reading, timing, status, next, last, .. }: Schedule) -> AnyView {
    let (tone, status) = status_words(status);
    let next =
        next.map(|next| view! { <Countdown ms=next.at /><div class="detail" title=next.note>{next.local}</div> });
    let last = last.map(|last| {
        view! { <div title=last.message>{trigger_pill(last.outcome)}</div><div class="detail"><RelativeTime ms=last.at /></div> }
    });
    view! {
        <td class="prose">{reading}<div class="detail"><code>{timing.cron}</code> " · " {timing.time_zone}</div></td>
        <td><StatusPill tone>{status}</StatusPill></td>
        <td class="dash-if-empty">{next}</td>
        <td class="dash-if-empty">{last}</td>
    }
    .into_any()
}

pub fn status_words(status: ScheduleStatus) -> (Tone, &'static str) {
    match status {
        ScheduleStatus::Running => (Tone::Success, "Running"),
        ScheduleStatus::Paused => (Tone::Warning, "Paused"),
        ScheduleStatus::Ended => (Tone::Neutral, "Ended"),
    }
}
